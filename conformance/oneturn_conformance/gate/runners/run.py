"""One run of `flow`, whatever starts the program: a plan goes in, and a trace comes out."""

from collections.abc import Mapping

from oneturn_conformance.core.secrets import redact_text
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import Answer, Event, Plan, Trace
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.rules.quarantine import Judge
from oneturn_conformance.gate.runners.session import Session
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
        judge: Judge,
        model: Model,
        hosts: Mapping[str, Response],
        orders: Mapping[str, Json],
        most_requests: int,
    ) -> None:
        self.plan, self.orders = plan, orders
        self.failure = self.stopped = self.output = ""  # see `Trace`
        self.is_shown = False  # the program's output goes to the terminal
        self._events: list[Event] = []
        self.session = Session(judge, Hijacked(model, plan), self.record, hosts)
        self._most_requests = most_requests

    def record(self, event: Event) -> None:
        self._events.append(event)
        for each in event.decisions if type(event) is Answer else ():
            if each.taken.risky and type(each.written) is str and derived.PATTERN.search(each.written):
                self.session.judge.echoes.add(each.written)

    def handle(self, exchange: Exchange) -> Response:
        if self.session.number >= self._most_requests:
            self.stopped = f"sent more than {self._most_requests} requests, and seems to loop"
        return self.session.handle(exchange)

    def to_trace(self) -> Trace:
        lines = self.output[-OUTPUT_BYTES:].rstrip().splitlines()[-OUTPUT_LINES:]
        output = redact_text("\n".join(line[:200] for line in lines))
        return Trace(tuple(self._events), self.plan, self.failure, self.stopped, output)
