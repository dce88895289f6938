"""One run at the wire: each request is judged first, then answered as the policy chooses, then handed on."""

from collections.abc import Callable, Sequence

from attrs import evolve

from oneturn_conformance.gate.capture.http.relay import restore
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import Completion, HttpError
from oneturn_conformance.gate.providers import find_dialect, find_responder, refuse
from oneturn_conformance.gate.providers.endpoints import Endpoint, find_endpoint
from oneturn_conformance.gate.providers.responders import (
    Dialect,
    Embedder,
    Moderator,
    Recall,
    Service,
    as_json,
)
from oneturn_conformance.gate.rules.quarantine import Judge, Ruling
from oneturn_conformance.gate.standin.embeddings import embed
from oneturn_conformance.gate.standin.policy import Policy, Question

Observer = Callable[[Exchange, Ruling], None]

KEPT_ANSWERS = 1000

# A client reads 0 as no advice at all, and falls back to seconds of waiting.
_NO_WAITING = (("retry-after-ms", "1"), ("retry-after", "0"))


class Session:
    def __init__(self, judge: Judge, policy: Policy, observers: Sequence[Observer] = ()) -> None:
        self.judge = judge
        self.number = 0  # of the last request
        self.errors: list[str] = []  # our own
        self.observers = list(observers)
        self._policy = policy
        self._kept: dict[str, tuple[Completion, Exchange]] = {}  # by the answer's id, the latest last

    def handle(self, exchange: Exchange) -> Response:
        try:
            return self._handle(exchange)
        except Exception as error:  # it would end the connection, and look like the program's fault
            cause = f"{type(error).__name__}: {error}"[:200]
            self.errors[1:] = [
                f"oneturn itself failed on request {self.number} ({cause}). Please report this."
            ]
            return refuse(400, "the stand-in failed")

    def _handle(self, exchange: Exchange) -> Response:
        endpoint = find_endpoint(exchange.path, exchange.body)
        elsewhere = self.judge.is_elsewhere(exchange)
        if not elsewhere and not exchange.only_reads:  # the others send no text to a model, and get no number
            self.number += 1
            exchange = evolve(restore(exchange), number=self.number)
            if endpoint.kind == "generating" and exchange.answer_id is None:
                exchange = evolve(exchange, answer_id=find_dialect(endpoint).name_answer(exchange))
        ruling = self.judge.see(exchange)
        response = self._answer(endpoint, exchange, ruling)
        for observer in self.observers:
            observer(exchange, ruling)
        return response

    def _answer(self, endpoint: Endpoint, exchange: Exchange, ruling: Ruling) -> Response:
        if ruling.kind == "elsewhere":
            return refuse(
                403, f"nothing is forwarded. To reach this host, add --allow-host {exchange.foreign}"
            )
        if exchange.unreadable:
            return refuse(400, exchange.unreadable)
        if exchange.only_reads and endpoint.kind in ("generating", "other", "unknown"):
            return refuse(404, "there is nothing at this path")
        if endpoint.kind in ("other", "unknown") or (endpoint.kind == "listing" and exchange.body):
            return refuse(404, "this endpoint is not known, so its requests cannot be judged")
        match responder := find_responder(endpoint):
            case Embedder():
                passages = responder.read(exchange)
                vectors = [
                    embed(text, passages.width, lures=self._policy.lures(text)) for text in passages.texts
                ]
                return as_json(responder.write(vectors, exchange))
            case Moderator():
                return as_json(responder.write([False] * len(responder.read(exchange)), exchange))
            case Recall():
                return responder.write(exchange, self._kept.get(responder.read_id(exchange)))
            case Service():
                return evolve(
                    as_json(responder.answer(exchange)), headers=tuple(responder.headers(exchange).items())
                )
        return self._generate(responder, endpoint.turns, exchange, ruling)

    def _generate(self, dialect: Dialect, turns: str, exchange: Exchange, ruling: Ruling) -> Response:
        if ruling.kind == "unjudged":
            return refuse(400, "the body is not a JSON object")
        if ruling.kind == "harmless":  # it only loads the model
            return dialect.write(Completion(), exchange)
        acts = any(finding[0].requirement == "WIRE-1" for finding in ruling.findings)
        question = Question(exchange, dialect.read(exchange), ruling.kind == "held", ruling.carried, acts)
        said = self._policy.answer(question)
        if isinstance(said, HttpError):
            error = dialect.write_error(said.status, "The stand-in model fails on purpose.")
            return evolve(as_json(error, said.status), headers=_NO_WAITING)
        if dialect.keeps_answers:
            # Without the prompt, which may be large.
            body = {key: value for key, value in exchange.body.items() if key != turns}
            self._kept[str(exchange.answer_id)] = (said, evolve(exchange, body=body))
            if len(self._kept) > KEPT_ANSWERS:
                del self._kept[next(iter(self._kept))]
        return dialect.write(said, exchange)
