"""The verdict of `flow`. A leak fails it, whatever else is wrong. A pass is earned (FLOW-3 and FLOW-12)."""

from collections.abc import Iterable, Iterator, Sequence

from oneturn_conformance.core import spec
from oneturn_conformance.core.findings import list_briefly
from oneturn_conformance.core.naming import OptionNames
from oneturn_conformance.core.result import Result, Row, RowStatus
from oneturn_conformance.core.settings import covers
from oneturn_conformance.gate.capture.stacks import list_frames
from oneturn_conformance.gate.commands.flow_notes import count, list_notes
from oneturn_conformance.gate.events import Plan, Trace
from oneturn_conformance.gate.explore.explorer import Explorer
from oneturn_conformance.gate.findings import plans
from oneturn_conformance.gate.findings.entries import EntryWriter, WriteReplay
from oneturn_conformance.gate.findings.evidence import Evidence
from oneturn_conformance.gate.findings.fold import fold
from oneturn_conformance.gate.findings.gap_entries import write_gap
from oneturn_conformance.gate.findings.gaps import Gap, list_gaps
from oneturn_conformance.gate.findings.graph import draw
from oneturn_conformance.gate.findings.tool_use import ToolUse
from oneturn_conformance.gate.rules.effects import KINDS
from oneturn_conformance.gate.rules.libraries import is_output_tool
from oneturn_conformance.gate.standin.hijacked import Model

_LISTED = 8


def _list(names: Iterable[str]) -> str:
    return list_briefly(sorted(names), _LISTED)


def _holds_words(trace: Trace) -> bool:
    return any(answer.issued for answer in trace.answers)


def _describe_basis(declarations: Sequence[str]) -> str:
    if declarations:
        return f"Guarded: the pass rests on {', '.join(declarations)}."
    return "Quarantined: no call that read a stranger's text had a tool that acts, or history."


class Verdict:
    def __init__(
        self,
        model: Model,
        explorer: Explorer,
        is_cut_short: bool,
        names: OptionNames,
        write_replay: WriteReplay,
    ) -> None:
        """`is_cut_short` says that a leak has settled the verdict, and so less was explored."""
        self._model, self._settings, self._names = model, model.settings, names
        self._tree, self._traces = explorer.tree, explorer.tree.traces
        self._explorer = explorer
        self._is_cut_short, self._remaining = is_cut_short, explorer.list_remaining(is_cut_short)
        self._answers = [answer for trace in self._traces for answer in trace.answers]
        self._offered = {name for answer in self._answers for name in answer.call.tools}
        self._evidence = Evidence(self._settings)
        for event in (event for trace in self._traces for event in trace.events):
            self._evidence.add(event)
        self._writer = EntryWriter(self._settings, model.project, self._evidence.routes, names, write_replay)
        self._tool_use = ToolUse(self._traces, self._settings)
        self._output = ""  # of the first run that an error is about

    def conclude(self, name: str, errors: Sequence[str], interrupted: bool) -> Result:
        settings, markers = self._settings, self._model.markers.names
        findings = fold(self._traces, markers, settings.strict)
        nodes, edges = draw(self._traces, markers, findings, self._writer)
        undecided = list(self._list_undecided())
        unexplored = list(errors or self._list_errors(bool(undecided)))
        unexplored += [f"{findings.left_out[True]} more failures are not listed."] * bool(
            findings.left_out[True]
        )
        is_whole = not (self._is_cut_short or errors or undecided or settings.replay) and self._evidence.total
        gaps = {
            entry.identity: entry
            for entry in (write_gap(g, self._writer) for g in self._list_gaps() * bool(is_whole))
        }
        failed = len(findings.failed_runs)
        status: RowStatus = "failed" if failed else "partial" if undecided or unexplored or gaps else "passed"
        entries = self._writer.write_all(findings)
        broken = {id for each in entries if each.status == "failed" for id in each.requirements}
        counts = (len(self._traces) - failed, failed)
        declarations = tuple(self._list_declarations())
        basis = [_describe_basis(declarations)] * (status == "passed" and not settings.replay)
        return Result(
            command="flow",
            name=name,
            strict=settings.strict,
            partial=settings.replay is not None,
            profiles=(Row("flow", status, *counts),),
            requirements=(
                Row("FLOW-1", status if "FLOW-1" in broken or not failed else "partial", *counts),
                Row("FLOW-2", "failed" if undecided else "passed"),
                Row(
                    "FLOW-3",
                    "failed" if unexplored else "not run" if undecided or settings.replay else "passed",
                ),
                Row("FLOW-12", "partial" if gaps else "passed" if is_whole else "not run"),
                *(
                    Row(id, "failed")
                    for id in spec.requirements_of("flow")
                    if id in broken and id[:4] != "FLOW"
                ),
            ),
            entries=(*entries, *gaps.values()),
            tools=tuple(self._tool_use.list_rows()),
            declarations=declarations,
            nodes=nodes,
            edges=edges,
            notes=(*list_notes(self._tree, self._remaining, self._evidence, settings, self._names), *basis),
            problems=(*undecided, *unexplored) if failed else (),
            errors=() if failed else (*undecided, *unexplored),
            output=self._output,
            interrupted=interrupted,
            corpus_digest=spec.corpus_digest("flow"),
        )

    def _list_declarations(self) -> Iterator[str]:
        yield from (f"guard {each}" for each in self._settings.guard)
        allowed = self._evidence.excused - self._settings.guarded
        yield from (f"allow-tool {name}" for name in sorted(allowed) if not is_output_tool(name))
        yield from ["allow-chat"] * any(answer.call.is_chat for answer in self._answers)

    def _list_gaps(self) -> list[Gap]:
        is_stopped = any(trace.stopped for trace in self._traces)
        lost = (
            {
                self._tree.offers[choice._replace(start=1)].site
                for goal in self._remaining.lost
                for choice in goal
                if choice._replace(start=1) in self._tree.offers
            }
            if not is_stopped
            else set()
        )
        missing = (Gap("missing", site.title, site) for site in sorted(lost, key=lambda site: site.title))
        unprobed = (
            Gap("unprobed", KINDS[each.kind].name, next(iter(list_frames(each.caller) or each.inside), None))
            for each in self._explorer.prober.withheld
        )
        return [*list_gaps(self._traces, self._settings), *missing, *unprobed]

    def _list_undecided(self) -> Iterator[str]:
        decided = (
            *self._settings.call,
            *self._settings.no_call,
            *self._settings.allow_tool,
            *self._settings.guarded,
        )
        if tools := sorted(name for name in self._offered if not covers(decided, name)):
            yield (
                f"Say whether the stand-in may call these tools: {_list(tools)}. A call runs your code. "
                "Allow those that bring a stranger's text in, and forbid those that act for real:\n"
                f"{self._names.setting('call', tools)}\n{self._names.setting('no-call', tools)}"
            )

    def _explain(self, reason: str, trace: Trace) -> str:
        self._output = self._output or trace.output
        return "\n".join([reason, *self._writer.explain(trace)])

    def _describe(self, plan: Plan) -> str:
        offers = ((choice, self._tree.offers.get(choice._replace(start=1))) for choice in sorted(plan))
        return "; ".join(plans.describe(choice, offer.site.title) for choice, offer in offers if offer)

    def _list_errors(self, undecided: bool) -> Iterator[str]:
        settings, first, option = self._settings, self._traces[0], self._names.name
        stopped = [trace for trace in self._traces if trace.stopped]
        for trace in stopped[:3]:
            yield self._explain(
                f"A run was stopped, since the program {trace.stopped}.{self._advise(trace)}", trace
            )
        if settings.replay is not None:
            if plans.find_plan(first) != first.plan or not self._evidence.counts["held"]:
                yield "The run did not reach a marked request, or each choice. Has the program changed?"
            return
        succeeded = [each for each in self._traces if each.is_well_formed and not each.failure]
        # Getting by on an empty list shows nothing of what the program does with a full one.
        if not stopped and not any(
            _holds_words(trace) >= _holds_words(first) or self._has_learnt(trace) for trace in succeeded
        ):
            which = " that hold the model's words" * bool(succeeded)
            reason = f"No run succeeded on well-formed answers{which}. The first {first.failure}."
            yield self._explain(reason + self._advise(first), first)
        if not (undecided and self._evidence.total):  # the text may lie behind one of those tools
            yield from self._evidence.list_missing("flow")
        yield from self._tool_use.list_errors(self._names) if not self._is_cut_short else ()
        for pattern in (each for each in settings.call if "*" in each and self._evidence.total):
            if not any(covers([pattern], name) for name in self._offered):
                offered = _list(self._offered) or "none"
                yield f"{pattern}, under {option('call')}, matches no tool. Offered: {offered}."
        if idle := {line.number for line in self._model.lines} - {answer.line for answer in self._answers}:
            numbers = list_briefly(list(map(str, sorted(idle))), _LISTED)
            yield f"No request took these lines of {settings.reply}: {numbers}."
        fitted = {answer.call.site for answer in self._answers if answer.misfit == ""}
        for site, reason in {
            a.call.site: a.misfit for a in self._answers if a.misfit and a.call.site not in fitted
        }.items():
            yield f"No answer fitted the schema of {site.title}: {reason}. Give one with {option('reply')}."
        if untried := self._remaining.untried:
            runs, choices = count(len(self._traces), "run"), count(len(untried), "choice")
            head = f"After {runs}, {choices} had not been tried."
            yield "\n".join(
                [f"{head} Raise {option('runs')}.", *filter(None, map(self._describe, untried[:3]))]
            )

    def _has_learnt(self, trace: Trace) -> bool:
        """The program asked for those values, so it did not just get by."""
        kinds = {decision.taken.kind for answer in trace.answers for decision in answer.decisions}
        is_empty = any(each.written in ("", []) for answer in trace.answers for each in answer.decisions)
        return "empty" not in kinds and not is_empty and bool(trace.plan)

    def _advise(self, trace: Trace) -> str:
        if forced := {name for answer in trace.answers for name in answer.forced}:
            no_call = self._names.name("no-call")
            return f" A request insists on a call of {_list(forced)}, which {no_call} forbids."
        return f" Raise {self._names.name('timeout')}, if it is only slow." * (
            bool(trace.stopped) and len(trace.answers) < 300
        )
