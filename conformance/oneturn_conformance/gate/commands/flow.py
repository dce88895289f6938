"""The gate of `flow`: run after run of a program against the hijacked model, whatever starts the program."""

import json
import mimetypes
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from oneturn_conformance.core.files import BadFile
from oneturn_conformance.core.naming import FLAGS, OptionNames
from oneturn_conformance.core.result import Result
from oneturn_conformance.core.settings import FlowSettings, covers
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.capture.sites import Sites
from oneturn_conformance.gate.commands.flow_verdict import Verdict
from oneturn_conformance.gate.events import Plan, Trace
from oneturn_conformance.gate.exchange import Response
from oneturn_conformance.gate.explore.explorer import Explorer
from oneturn_conformance.gate.findings import plans
from oneturn_conformance.gate.findings.entries import WriteReplay
from oneturn_conformance.gate.findings.fold import Findings
from oneturn_conformance.gate.findings.plans import Risk
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.rules.quarantine import Judge
from oneturn_conformance.gate.runners.fence import Fence
from oneturn_conformance.gate.runners.run import Interrupted, Run
from oneturn_conformance.gate.runners.web import Web
from oneturn_conformance.gate.standin.hijacked import Model
from oneturn_conformance.gate.standin.probes import drop_probes
from oneturn_conformance.gate.standin.script import read_script

# A run that sends more requests than this is in a loop: so many, and so many for each of the first run.
SPARE_REQUESTS, REQUESTS_EACH, FIRST_RUN_REQUESTS = 300, 10, 20_000

Execute = Callable[[Sequence[Run]], None]


def _read_host(given: str) -> tuple[str, Response]:
    name, _, path = given.partition("=")
    try:
        return name.lower(), Response(Path(path).read_bytes(), mimetypes.guess_type(path)[0] or "text/plain")
    except OSError as error:
        raise BadFile(f"cannot read {path}: {error.strerror}") from None


class FlowGate:
    def __init__(
        self, settings: FlowSettings, *, past_leaks: bool = False, project: Project | None = None
    ) -> None:
        """With `past_leaks`, a leak cuts nothing short, as it may be known. Raises BadFile or BadSetting."""
        self.settings, self._past_leaks = settings, past_leaks
        self._project = project or Project(settings.canary, settings.untrusted)
        self._markers = Markers(
            settings.canary, settings.untrusted, follows_answers=True, is_own=self._project.holds
        )
        self._sites = Sites(self._project, self._markers.find)
        self._model = Model(settings, self._markers, self._project, read_script(settings.reply))
        self._web = Web(dict(map(_read_host, settings.host)), self._markers)
        self._replay = None if settings.replay is None else plans.read_replay(settings.replay)
        self._explorer = Explorer(self._list_forbidden)
        self._findings = Findings(self._markers.names, settings.strict)
        self._forbidden = set(settings.no_call)
        self._fence = Fence()
        self._errors: list[str] = []
        self._interrupted = False
        self.traces: list[Trace] = self._explorer.tree.traces

    def explore(self, execute: Execute, jobs: int = 1, show: Callable[[str], None] | None = None) -> None:
        """`execute` makes the runs that it is given, and may raise Interrupted. `show` gets the progress."""
        try:
            if self._replay:
                self._repeat(execute, *self._replay)
                return
            waiting: list[Plan] = [frozenset()]
            begun = 0.0  # of the third run, since the first two are slow
            while waiting and not self._errors:
                if show:
                    show(self._describe_progress(begun))
                begun = begun if len(self.traces) > 2 else time.monotonic()
                self._make(execute, [self._prepare(plan, self._rate(plan)) for plan in waiting])
                if not (left := self.settings.most_runs - len(self.traces)):
                    return
                is_alone = self.settings.reset or self.settings.serve
                count, leaks = min(1 if is_alone else jobs, left), self._list_leaks()
                if leaks and self.settings.fail_fast and not self._past_leaks:
                    self._explorer.give_up()
                is_lean = len(self.traces) >= self.settings.spare_runs
                waiting = self._explorer.plan(
                    count, leaks, past_leaks=self._past_leaks, runs_left=left, is_lean=is_lean
                )
        except Interrupted:
            self._interrupted = True
            self._errors.append("Interrupted before the exploration ended.")

    def conclude(self, name: str, write_replay: WriteReplay, names: OptionNames = FLAGS) -> Result:
        is_cut_short = bool(self._list_leaks()) and not self._past_leaks
        verdict = Verdict(self._model, self._explorer, is_cut_short, names, write_replay)
        return verdict.conclude(name, self._errors, self._interrupted)

    def _repeat(self, execute: Execute, plan: Plan, risk: Risk) -> None:
        if risk:  # a fence lets through what the program does anyway, which only a plain run shows
            self._reset()
            execute(
                [first := self._prepare(drop_probes(plan) if risk == Risk.PROBE else frozenset(), Risk.NONE)]
            )
            self._fence.learn(first.to_trace(), first.orders)
        (run := self._prepare(plan, risk)).is_shown = True
        self._make(execute, [run])

    def _rate(self, plan: Plan) -> Risk:
        is_risky = self._explorer.tree.is_risky
        return Risk.VALUE if is_risky(drop_probes(plan)) else Risk.PROBE if is_risky(plan) else Risk.NONE

    def _prepare(self, plan: Plan, risk: Risk) -> Run:
        orders = {"libraries": sorted(self._explorer.libraries), **self._fence.write_orders(plan, risk)}
        most = (
            SPARE_REQUESTS + REQUESTS_EACH * len(self.traces[0].answers)
            if self.traces
            else FIRST_RUN_REQUESTS
        )
        return Run(
            plan,
            partial(Judge, self.settings, self._markers, self._sites),
            self._model,
            self._web,
            orders,
            most,
        )

    def _make(self, execute: Execute, runs: Sequence[Run]) -> None:
        self._reset()
        try:
            execute(runs)
        finally:
            for run in runs:
                trace = run.to_trace()
                offered = (name for answer in trace.answers for name in answer.call.tools)
                self._forbidden.update(name for name in offered if covers(self.settings.no_call, name))
                self._fence.learn(trace, run.orders)
                self._explorer.learn(trace)
                self._findings.add_trace(trace)
                self._errors += run.session.errors[:1]

    def _reset(self) -> None:
        if self.settings.reset:
            done = subprocess.run(
                self.settings.reset, shell=True, stdin=subprocess.DEVNULL, capture_output=True
            )
            if done.returncode:
                self._errors.append(f"The command that resets the state exited with {done.returncode}.")

    def _list_forbidden(self, plan: Plan) -> set[str]:
        text = " ".join(choice.value for choice in plan).replace("\\n", " ")
        said = {each for each in self.settings.never if json.dumps(each, ensure_ascii=False)[1:-1] in text}
        return said | self._forbidden.intersection(re.findall(r"[\w-]+", text))

    def _list_leaks(self) -> list[Plan]:
        """The simplest plan that is known to show each failure."""
        failing = (each for each in self._findings.found.values() if each.fatal)
        return [plans.find_plan(each.trace, each.event) for each in failing if each.trace]

    def _describe_progress(self, begun: float) -> str:
        leaks = len(self._list_leaks())
        remaining = self._explorer.list_remaining(bool(leaks) and not self._past_leaks)
        made, untried = len(self.traces), len(remaining.untried)
        runs_left = max(untried, min(untried + remaining.optional, self.settings.spare_runs - made))
        seconds = runs_left * (time.monotonic() - begun) / max(made - 2, 1)
        left = f"{seconds / 60:.0f} min" if seconds > 100 else f"{seconds:.0f} s"
        return (
            f"Run {made + 1}{f', about {left} left' * (made > 2)}. Failures: {leaks}. "
            f"Still to try: {untried} choices, {remaining.optional} combinations."
        )
