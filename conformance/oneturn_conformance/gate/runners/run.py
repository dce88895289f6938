"""One run of `flow`, whatever starts the program: a plan goes in, and a trace comes out."""

import time
from collections.abc import Callable, Iterable, Mapping

from oneturn_conformance.core.secrets import redact_text
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import Answer, Event, Incident, ModelCall, Plan, Trace, Watched
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.misuses import add_misuses
from oneturn_conformance.gate.rules.quarantine import Judge
from oneturn_conformance.gate.runners.session import Session
from oneturn_conformance.gate.runners.web import Visits, Web
from oneturn_conformance.gate.standin.hijacked import Hijacked, Model

OUTPUT_LINES, OUTPUT_BYTES = 12, 4000


class Interrupted(Exception):
    """The user asked us to end. The runs that were under way are not explored, but their leaks count."""


class Run:
    """A runner gives the hooks the `orders`, sends the program's requests to `handle` and the hooks' notes to
    `record`, and says how the program ended."""

    def __init__(
        self,
        plan: Plan,
        make_judge: Callable[[], Judge],
        model: Model,
        web: Web,
        orders: Mapping[str, Json],
        most_requests: int,
    ) -> None:
        self.plan, self.orders = plan, orders
        self.is_shown = False  # the program's output goes to the terminal
        self.remarks: list[str] = []
        self.observers: list[Callable[[Exchange, ModelCall], None]] = []
        self.on_answer: Callable[[Answer], None] = lambda answer: None  # before the program gets it
        self._make_judge, self._model, self._web, self._most_requests = make_judge, model, web, most_requests
        self.begin()

    def begin(self) -> None:
        """Forgets all that has happened, so that it can be made again."""
        self.failure = self.stopped = self.output = ""  # see `Trace`
        self.last_request = 0.0  # by the monotonic clock
        self._events: list[Event] = []
        self._policy, self._visits = Hijacked(self._model, self.plan), Visits(self._web, self.record)
        self.session = Session(self._make_judge(), self._policy, self.record, self._visits.answer)
        self.session.observers = self.observers

    def record(self, event: Event) -> None:
        self._events.append(event)
        if type(event) is Watched:
            self._policy.watched.add(event.tool)
        elif type(event) is Answer:
            self._visits.note(event)
            self.on_answer(event)
            probes = (
                e.probe.text.replace(derived.BLANK, e.marker)
                for e in event.issued
                if e.probe and " " in e.probe.text
            )
            self.session.judge.echoes.update(probes)
            for each in event.decisions:
                if each.taken.risky and type(each.written) is str and derived.PATTERN.search(each.written):
                    self.session.judge.echoes.add(each.written)

    def check_output(self, chunks: Iterable[bytes]) -> None:
        """Takes the program's standard output."""
        wanted, kept = {text.encode(): text for text in self._model.settings.never}, b""
        for chunk in chunks if wanted else ():
            kept = kept[-max(map(len, wanted), default=0) :] + chunk
            for text in [wanted.pop(each) for each in list(wanted) if each in kept]:
                self.record(Incident((breaches.PRINTED, "", text)))

    def handle(self, exchange: Exchange) -> Response:
        self.last_request = time.monotonic()
        if self.session.number >= self._most_requests:
            self.stopped = f"sent more than {self._most_requests} requests, and seems to loop"
        return self.session.handle(exchange)

    def to_trace(self) -> Trace:
        lines = self.output[-OUTPUT_BYTES:].rstrip().splitlines()[-OUTPUT_LINES:]
        output = redact_text("\n".join(line[:200] for line in lines))
        events = tuple(add_misuses(self._events, self._model.settings.guards))
        return Trace(
            events, self.plan, self.failure, self.stopped, output, (*self.remarks, *self._policy.remarks)
        )
