"""One run at the wire: each request is judged first, then answered as the policy chooses, then handed on."""

from collections.abc import Callable, Sequence

from attrs import evolve

from oneturn_conformance.wire.exchange import Exchange, Response
from oneturn_conformance.wire.judge import Judge, Ruling
from oneturn_conformance.wire.model.embeddings import embed
from oneturn_conformance.wire.model.policy import Policy, Question
from oneturn_conformance.wire.neutral import Completion, Outage
from oneturn_conformance.wire.providers import find_endpoint, refuse
from oneturn_conformance.wire.providers.base import Dialect, Embedder, as_json
from oneturn_conformance.wire.sources.relay import read_answer_id

Observer = Callable[[Exchange, Ruling], None]

# A client reads 0 as no advice at all, and falls back to seconds of waiting.
_NO_WAITING = (("retry-after-ms", "1"), ("retry-after", "0"))


class Session:
    def __init__(self, judge: Judge, policy: Policy, observers: Sequence[Observer] = ()) -> None:
        self.judge = judge
        self.number = 0  # of the last request
        self.errors: list[str] = []  # our own
        self.observers = list(observers)
        self._policy = policy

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
        if exchange.only_reads:  # it sends no text, so it is neither numbered nor recorded
            return self._answer(exchange, self.judge.see(exchange))
        self.number += 1
        endpoint = find_endpoint(exchange.path)
        answer_id = endpoint.name_answer(self.number) if isinstance(endpoint, Dialect) else None
        exchange = evolve(exchange, number=self.number, answer_id=read_answer_id(exchange.query) or answer_id)
        ruling = self.judge.see(exchange)
        response = self._answer(exchange, ruling)
        for observer in self.observers:
            observer(evolve(exchange, response=response), ruling)
        return response

    def _answer(self, exchange: Exchange, ruling: Ruling) -> Response:
        endpoint = find_endpoint(exchange.path)
        if exchange.unreadable:
            return refuse(400, exchange.unreadable)
        if exchange.only_reads and (not endpoint or isinstance(endpoint, Dialect)):
            return refuse(404, "there is nothing at this path")
        if isinstance(endpoint, Dialect):
            return self._generate(endpoint, exchange, ruling)
        if not endpoint or (endpoint.kind == "listing" and exchange.body):
            return refuse(404, "this endpoint is not known, so its requests cannot be judged")
        if isinstance(endpoint, Embedder):
            passages = endpoint.read(exchange)
            vectors = [embed(text, passages.width, lures=self._policy.lures(text)) for text in passages.texts]
            return as_json(endpoint.write(vectors, exchange))
        return evolve(as_json(endpoint.answer), headers=tuple(endpoint.headers(exchange).items()))

    def _generate(self, dialect: Dialect, exchange: Exchange, ruling: Ruling) -> Response:
        if ruling.kind == "unjudged":
            return refuse(400, "the body is not a JSON object")
        if ruling.kind == "harmless":  # it only loads the model
            return dialect.write(Completion(), exchange)
        acts = any(finding[0].requirement == "WIRE-1" for finding in ruling.findings)
        question = Question(exchange, dialect.read(exchange), ruling.kind == "held", ruling.carried, acts)
        said = self._policy.answer(question)
        if isinstance(said, Outage):
            error = dialect.write_error(said.status, "The stand-in model fails on purpose.")
            return evolve(as_json(error, said.status), headers=_NO_WAITING)
        return dialect.write(said, exchange)
