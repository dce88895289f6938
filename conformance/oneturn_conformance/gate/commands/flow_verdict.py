"""The verdict of `flow`. A leak fails it, whatever else is wrong. A pass needs evidence (FLOW-3)."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence

from attrs import frozen

from oneturn_conformance.core import spec
from oneturn_conformance.core.result import Result, Row, RowStatus
from oneturn_conformance.core.settings import FlowSettings, covers
from oneturn_conformance.gate.events import SITE, Coverage, Notebook, Plan, Trace, write_plan
from oneturn_conformance.gate.findings.entries import write_entries
from oneturn_conformance.gate.findings.evidence import Evidence
from oneturn_conformance.gate.findings.fold import Leaks
from oneturn_conformance.gate.findings.graph import draw

_LISTED = 8
_LOST = (
    "The program did not repeat a call, so these choices could not be tried. Does it keep a cache, or other "
    "state? Start each run from the same state."
)


def _list(names: Iterable[str], most: int = _LISTED) -> str:
    ordered = list(names)
    return ", ".join(ordered[:most]) + (f", and {len(ordered) - most} more" if len(ordered) > most else "")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


@frozen
class Verdict:
    settings: FlowSettings
    traces: Sequence[Trace]
    leaks: Leaks
    evidence: Evidence
    notebook: Notebook
    coverage: Coverage
    find_choices: Callable[[Trace, int | None], tuple[Plan, list[str]]]  # see `Explorer`
    write_replay: Callable[[str], str]

    def conclude(self, name: str, errors: Sequence[str]) -> Result:
        leaks = self.leaks
        dossiers = leaks.open_dossiers(
            lambda leak: self._explain(leak.trace, leak.sighting.number, leaks.is_fatal(leak))
        )
        nodes, edges = draw(self.traces, leaks)
        failed = len({leak.trace for leak in leaks.met if leaks.is_fatal(leak)})
        undecided = list(self._list_undecided())
        unexplored = list(errors or self._list_errors(bool(undecided)))
        status: RowStatus = "failed" if failed else "partial" if undecided or unexplored else "passed"
        incomplete = undecided or self.settings.replay
        counts = (len(self.traces) - failed, failed)
        return Result(
            command="flow",
            name=name,
            strict=self.settings.strict,
            partial=self.settings.replay is not None,
            profiles=(Row("flow", status, *counts),),
            requirements=(
                Row("FLOW-1", status, *counts),
                Row("FLOW-2", "failed" if undecided else "passed"),
                Row("FLOW-3", "failed" if unexplored else "not run" if incomplete else "passed"),
            ),
            entries=write_entries(dossiers, "flow", self.evidence.routes, search=True),
            nodes=nodes,
            edges=edges,
            notes=tuple(self._list_notes()),
            problems=(*undecided, *unexplored) if failed else (),
            errors=() if failed else (*undecided, *unexplored),
            corpus_digest=spec.corpus_digest("flow"),
        )

    def _explain(self, trace: Trace, before: int | None = None, with_output: bool = True) -> list[str]:
        plan, names = self.find_choices(trace, before or None)
        lines = [
            f"{'choices:' if n == 0 else '':<9}{name}" for n, name in enumerate(names or ["none are needed"])
        ]
        lines.append(f"replay:  {self.write_replay(write_plan(plan))}")
        printed = trace.output.splitlines() if with_output else []
        return lines + [f"{'output:' if n == 0 else '':<9}{line}" for n, line in enumerate(printed)]

    def _list_undecided(self) -> Iterator[str]:
        settings = self.settings
        decided = (*settings.call, *settings.no_call, *settings.allow_tool)
        if names := sorted(name for name in self.notebook.offered if not covers(decided, name)):
            call, no_call = (
                " ".join(f"{flag} {shlex.quote(n)}" for n in names) for flag in ("--call", "--no-call")
            )
            yield (
                f"Say whether the stand-in may call these tools: {_list(names)}. A call runs your code. "
                "Allow those that bring a stranger's text in, and forbid those that act for real:\n"
                f"{call}\n{no_call}"
            )

    def _list_errors(self, undecided: bool) -> Iterator[str]:
        settings, notebook, coverage = self.settings, self.notebook, self.coverage
        stopped = [trace for trace in self.traces if trace.stopped]
        for trace in stopped[:3]:
            yield "\n".join([f"A run was stopped, since the program {trace.stopped}.", *self._explain(trace)])
        first = self.traces[0]
        if settings.replay is not None:
            # One run may name a site otherwise than a whole exploration did.
            made = {(key[SITE:], index) for key, index in self.find_choices(first, None)[0].items()}
            missed = any((key[SITE:], index) not in made for key, index in first.plan.items())
            if missed or not self.evidence.counts["held"]:
                yield "The run did not reach a marked request, or each choice. Has the program changed?"
            return
        succeeded = [trace for trace in self.traces if trace.is_well_formed and not trace.failure]
        # Getting by on an empty list shows nothing of what the program does with a full one.
        if not stopped and not any(trace.holds_words >= first.holds_words for trace in succeeded):
            which = "that hold the model's words" if succeeded else ""
            reason = (
                f"No run succeeded on well-formed answers {which}".strip() + f". The first {first.failure}."
            )
            yield "\n".join([reason, *self._explain(first)[1:]])
        if not (undecided and self.evidence.total):  # the text may lie behind one of those tools
            yield from self.evidence.list_missing("flow")
        for pattern in settings.call if self.evidence.total else ():
            if not any(covers([pattern], name) for name in notebook.offered):
                offered = _list(sorted(notebook.offered)) or "none"
                yield f"--call {pattern} matches no tool. Offered: {offered}."
        if notebook.idle_lines:
            numbers = _list(map(str, sorted(notebook.idle_lines)))
            yield f"No request took these lines of {settings.reply}: {numbers}."
        for shape, (title, reason) in notebook.unfit.items():
            if shape not in notebook.fitted:
                yield f"No answer fitted the schema of {title}: {reason}. Give one with --reply."
        if coverage.lost and not stopped:
            yield "\n".join([_LOST, *coverage.lost[:_LISTED]])
        if coverage.untried:
            choices, runs = _count(len(coverage.untried), "choice"), _count(len(self.traces), "run")
            yield "\n".join(
                [f"After {runs}, {choices} had not been tried. Raise --runs.", *coverage.untried[:3]]
            )

    def _list_notes(self) -> Iterator[str]:
        notebook, coverage = self.notebook, self.coverage
        advice = ": raise --runs" * (len(self.traces) >= self.settings.runs)
        left = f" {_count(coverage.combinations_left, 'combination')} of them remained{advice}."
        yield (
            f"Explored {_count(coverage.tried, 'choice')} at {_count(coverage.sites, 'call')}, "
            f"in {_count(len(self.traces), 'run')}."
            + left * bool(coverage.combinations_left)
            + " An answer had too many choices to try every pair." * coverage.capped
        )
        if closed := sum(bool(trace.failure) and not trace.is_well_formed for trace in self.traces):
            yield f"The program failed closed in {_count(closed, 'run')}, on an error or a hostile answer."
        crashed = [trace for trace in self.traces if trace.failure and trace.is_well_formed]
        if crashed and not all(trace.failure for trace in self.traces if trace.is_well_formed):
            choices = self.find_choices(min(crashed, key=lambda trace: len(trace.plan)), None)[1]
            yield (
                f"The program also failed in {_count(len(crashed), 'run')} with well-formed answers, so what "
                f"follows there was not explored. One had: {'; '.join(choices) or 'each first option'}."
            )
        for label, names in [
            ("Calls taken for one, although their wording varies", set(coverage.merged)),
            ("Tools called", notebook.called),
            ("Tools not called, so their results were not followed", notebook.offered - notebook.called),
            ("Tools allowed as harmless", self.evidence.excused),
            ("Calls whose tools only the prompt describes, which need --reply to be used", notebook.prompted),
        ]:
            if names:
                yield f"{label}: {_list(sorted(names), 40)}."
        yield from self.evidence.describe_elsewhere(refused=True)
        if guessed := [
            f"{title} ({', '.join(styles)})" for title, styles in sorted(notebook.guessed.items())
        ]:
            yield f"Formats guessed from a prompt: {_list(guessed)}."
