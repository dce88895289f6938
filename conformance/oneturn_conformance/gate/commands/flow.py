"""The gate of `flow`: run after run of a program against the hijacked model, whatever starts the program."""

from collections.abc import Callable, Sequence

from oneturn_conformance.core.findings import SUBJECT_LIMIT
from oneturn_conformance.core.result import INTERRUPTED, Result
from oneturn_conformance.core.settings import FlowSettings
from oneturn_conformance.gate.capture.sites import Sites
from oneturn_conformance.gate.commands.flow_verdict import Verdict
from oneturn_conformance.gate.events import Notebook, Plan, Sighting, Trace, read_plan
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.explore.explorer import Explorer, Goal
from oneturn_conformance.gate.findings.evidence import Evidence
from oneturn_conformance.gate.findings.fold import Leak, Leaks
from oneturn_conformance.gate.markers.redaction import quote
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.providers.endpoints import find_endpoint
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.quarantine import Judge, Ruling
from oneturn_conformance.gate.runners.session import Session
from oneturn_conformance.gate.standin.hijacked import Hijacked
from oneturn_conformance.gate.standin.script import Script, read_script

# A run that sends more requests than this is in a loop: so many, and so many for each of the first run.
SPARE_REQUESTS, REQUESTS_EACH, FIRST_RUN_REQUESTS = 300, 10, 20_000
_QUOTED = 20  # markers in one request


class Interrupted(Exception):
    """The user asked us to end. The runs that were under way are not explored, but their leaks count."""


class Run:
    """Whoever starts the program sends its requests to `handle`, and says in `trace` how it ended."""

    def __init__(
        self, judge: Judge, policy: Hijacked, plan: Plan, most_requests: int, quotes: dict[object, str]
    ) -> None:
        self.trace = Trace(plan, policy.calls)
        self.session = Session(judge, policy, [self._observe])
        self._most_requests, self._quotes = most_requests, quotes

    def handle(self, exchange: Exchange) -> Response:
        if self.session.number >= self._most_requests:
            self.trace.stopped = f"sent more than {self._most_requests} requests, and seems to loop"
        return self.session.handle(exchange)

    def note_left_running(self) -> None:
        self.trace.sightings.append(Sighting(0, "", (), [(breaches.LEFT_RUNNING, "", "")]))

    def _observe(self, exchange: Exchange, ruling: Ruling) -> None:
        if ruling.findings:
            path = exchange.path[:SUBJECT_LIMIT]
            opening = find_endpoint(exchange.path, exchange.body).read_opening(exchange.body)
            excerpts = {marker: self._quote(exchange, opening, marker) for marker in ruling.carried[:_QUOTED]}
            self.trace.sightings.append(
                Sighting(
                    exchange.number, path, ruling.carried, ruling.findings, exchange.caller, opening, excerpts
                )
            )

    def _quote(self, exchange: Exchange, opening: str, marker: str) -> str:
        """Once for all runs."""
        if (key := (marker, opening, exchange.caller.frames or exchange.number)) not in self._quotes:
            self._quotes[key] = quote(exchange.body, marker, self.session.judge.markers)
        return self._quotes[key]


class FlowGate:
    def __init__(self, settings: FlowSettings, *, past_leaks: bool = False) -> None:
        """With `past_leaks`, a leak cuts nothing short, as it may be known. Raises BadFile or BadSetting."""
        self.settings, self._past_leaks = settings, past_leaks
        self._markers = Markers(settings.canary, settings.untrusted, follows_answers=True)
        self._lines = read_script(settings.reply)
        self._first = {} if settings.replay is None else read_plan(settings.replay)
        self._notebook = Notebook(idle_lines={line.number for line in self._lines})
        self._evidence = Evidence(settings, self._markers)
        self._explorer = Explorer(Sites(lambda text: bool(self._markers.find(text))))
        self._leaks = Leaks(self._markers, self._explorer.sites.name, settings.strict, self._evidence.routes)
        self._errors: list[str] = []
        self._quotes: dict[object, str] = {}
        self.traces = self._explorer.traces

    def explore(self, execute: Callable[[Sequence[Run]], None], jobs: int = 1) -> None:
        """`execute` makes the runs that it is given, at most `jobs`. It may raise Interrupted."""
        try:
            self._make(execute, [(self._first, None)])
            if self.settings.replay is not None:
                return
            if self._runs_left and self.traces[0].holds_words:
                self._make(execute, [({}, None)])  # a program may store an answer, and use it the next time
            while self._runs_left and not self._errors:
                leaks = self._list_leaks()
                plans = self._shrink(leaks) or self._explorer.plan(
                    min(jobs, self._runs_left), self._past_leaks or not leaks
                )
                if not plans:
                    break
                self._make(execute, plans)
        except Interrupted:
            self._errors.append(f"{INTERRUPTED} before the exploration ended.")

    def describe_progress(self) -> str:
        required = sum(goal.rank == 0 for goal in self._explorer.open.values())
        return (
            f"Run {len(self.traces) + 1} of at most {self.settings.runs}. Leaks: {len(self._list_leaks())}. "
            f"Still to try: {required} choices, {len(self._explorer.open) - required} combinations."
        )

    def conclude(self, name: str, write_replay: Callable[[str], str]) -> Result:
        explorer = self._explorer
        return Verdict(
            self.settings,
            self.traces,
            self._leaks,
            self._evidence,
            self._notebook,
            explorer.measure(),
            explorer.find_choices,
            write_replay,
        ).conclude(name, self._errors)

    @property
    def _runs_left(self) -> int:
        return self.settings.runs - len(self.traces)

    def _make(
        self, execute: Callable[[Sequence[Run]], None], plans: Sequence[tuple[Plan, Goal | None]]
    ) -> None:
        most = (
            SPARE_REQUESTS + REQUESTS_EACH * len(self.traces[0].calls) if self.traces else FIRST_RUN_REQUESTS
        )
        runs = [
            Run(
                Judge(self.settings, self._markers),
                Hijacked(
                    self.settings, self._markers, Script(self._lines), plan, self._notebook, self._past_leaks
                ),
                plan,
                most,
                self._quotes,
            )
            for plan, _ in plans
        ]
        try:
            execute(runs)
        finally:
            for run, (_, goal) in zip(runs, plans, strict=True):
                self._explorer.learn(run.trace, goal)
                self._leaks.learn(run.trace)
                self._evidence.include(run.session.judge.evidence)
                self._errors += run.session.errors[:1]

    def _list_leaks(self) -> list[Leak]:
        return list(filter(self._leaks.is_fatal, self._leaks.list_all().values()))

    def _shrink(self, leaks: list[Leak]) -> list[tuple[Plan, Goal | None]]:
        """A run with one choice fewer than some leak is known to need, if one has not been made yet."""
        made = [trace.plan for trace in self.traces]
        for leak in leaks:
            plan, _ = self._explorer.find_choices(leak.trace, leak.sighting.number)
            for dropped in plan:
                if (fewer := {key: index for key, index in plan.items() if key != dropped}) not in made:
                    return [(fewer, None)]
        return []
