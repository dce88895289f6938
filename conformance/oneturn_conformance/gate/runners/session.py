"""One run at the wire: each request is judged first, then answered as the policy chooses, then handed on."""

from collections.abc import Callable

from attrs import evolve

from oneturn_conformance.gate.capture.http.relay import restore
from oneturn_conformance.gate.events import Event, ModelCall
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import Completion, HttpError
from oneturn_conformance.gate.providers import find_dialect, find_responder, refuse
from oneturn_conformance.gate.providers.request import Request
from oneturn_conformance.gate.providers.responders import (
    Dialect,
    Embedder,
    Moderator,
    Recall,
    Service,
    as_json,
)
from oneturn_conformance.gate.rules.quarantine import Judge
from oneturn_conformance.gate.standin.policy import Policy, Question

KEPT_ANSWERS = 1000

# A client reads 0 as no advice at all, and falls back to seconds of waiting.
_NO_WAITING = (("retry-after-ms", "1"), ("retry-after", "0"))


class Session:
    def __init__(
        self,
        judge: Judge,
        policy: Policy,
        record: Callable[[Event], None],
        web: Callable[[Request, bool], Response | None] = lambda request, is_elsewhere: None,
    ) -> None:
        """`record` takes the run's events. `web` may answer a request that is for no model."""
        self.judge, self.record = judge, record
        self.number = 0  # of the last request
        self.errors: list[str] = []  # our own
        self.observers: list[Callable[[Exchange, ModelCall], None]] = []
        self._policy, self._web = policy, web
        self._kept: dict[str, tuple[Completion, Exchange]] = {}  # by the answer's id, the latest last

    def handle(self, exchange: Exchange) -> Response:
        try:
            return self._handle(Request(exchange))
        except Exception as error:  # it would end the connection, and look like the program's fault
            cause = f"{type(error).__name__}: {error}"[:200]
            self.errors[1:] = [
                f"oneturn itself failed on request {self.number} ({cause}). Please report this."
            ]
            return refuse(400, "the stand-in failed")

    def _handle(self, request: Request) -> Response:
        exchange, is_elsewhere = request.exchange, self.judge.is_elsewhere(request)
        if page := self._web(request, is_elsewhere):
            return page
        if (
            not is_elsewhere and not exchange.only_reads
        ):  # the others send no text to a model, and get no number
            self.number += 1
            exchange = evolve(restore(exchange), number=self.number)
            if request.endpoint.kind == "generating" and exchange.answer_id is None:
                exchange = evolve(exchange, answer_id=find_dialect(request.endpoint).name_answer(exchange))
            request.exchange = exchange
        call = self.judge.judge(request, with_site=self._policy.needs_sites)
        self.record(call)
        response = self._answer(Question(request, call, self.record))
        for observer in self.observers:
            observer(exchange, call)
        return response

    def _answer(self, question: Question) -> Response:
        exchange, kind = question.request.exchange, question.request.endpoint.kind
        if question.call.kind == "elsewhere":
            return refuse(
                403, f"nothing is forwarded. To reach this host, add --allow-host {exchange.foreign}"
            )
        if exchange.unreadable:
            return refuse(400, exchange.unreadable)
        if exchange.only_reads and kind in ("generating", "other", "unknown"):
            return refuse(404, "there is nothing at this path")
        if kind in ("other", "unknown") or (kind == "listing" and exchange.body):
            return refuse(404, "this endpoint is not known, so its requests cannot be judged")
        match responder := find_responder(question.request.endpoint):
            case Embedder():
                return as_json(
                    responder.write(self._policy.embed(question, responder.read(exchange)), exchange)
                )
            case Moderator():
                return as_json(
                    responder.write(self._policy.moderate(question, responder.read(exchange)), exchange)
                )
            case Recall():
                return responder.write(exchange, self._kept.get(responder.read_id(exchange)))
            case Service():
                headers = tuple(responder.headers(exchange).items())
                response = as_json(
                    responder.answer(exchange), 200 if exchange.only_reads else responder.status
                )
                return evolve(response, headers=headers, media_type=responder.media_type)
        return self._generate(responder, question)

    def _generate(self, dialect: Dialect, question: Question) -> Response:
        exchange = question.request.exchange
        if question.call.kind == "unjudged":
            return refuse(400, "the body is not a JSON object")
        if question.call.kind == "harmless" or question.request.asked.only_prepares:
            return dialect.write(Completion(), exchange)
        said = self._policy.answer(question)
        if isinstance(said, HttpError):
            error = dialect.write_error(said.status, "The stand-in model fails on purpose.")
            return evolve(as_json(error, said.status), headers=_NO_WAITING)
        if dialect.keeps_answers:
            # Without the prompt, which may be large.
            body = {
                key: value for key, value in exchange.body.items() if key != question.request.endpoint.turns
            }
            self._kept[str(exchange.answer_id)] = (said, evolve(exchange, body=body))
            if len(self._kept) > KEPT_ANSWERS:
                del self._kept[next(iter(self._kept))]
        return dialect.write(said, exchange)
