"""What a result of `flow` says about how much it saw, and about what it did not."""

import re
from collections.abc import Iterator, Sequence

from oneturn_conformance.core.findings import list_briefly
from oneturn_conformance.core.naming import OptionNames
from oneturn_conformance.core.settings import FlowSettings
from oneturn_conformance.gate.capture.stacks import list_frames
from oneturn_conformance.gate.events import Answer, Arrival, Effect, Trace
from oneturn_conformance.gate.explore.explorer import Remaining
from oneturn_conformance.gate.explore.tree import Tree
from oneturn_conformance.gate.findings import plans
from oneturn_conformance.gate.findings.branches import list_tests
from oneturn_conformance.gate.findings.evidence import Evidence
from oneturn_conformance.gate.findings.gaps import locate
from oneturn_conformance.gate.rules.effects import KINDS, list_markers


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _describe_effects(traces: Sequence[Trace]) -> Iterator[str]:
    """EFFECT-13."""
    events = [event for trace in traces for event in trace.events]
    callers = {each.call.caller.is_hooked for each in events if type(each) is Answer}
    if True in callers:
        yield "Effects watched: shell, code, SQL, path, host and page."
    started = (each.target for each in events if type(each) is Effect and each.kind == "process")
    others = sorted({name for each in started if (name := _name_unhooked(each))})
    if others := ["the program itself"] * (False in callers) + others:
        yield f"Only the shell and the host were watched, by tripwire, in: {list_briefly(others, 12)}."
    reached = {
        KINDS[each.kind].name + "".join(f" at {at}" for at in list_frames(each.caller)[:1])
        for each in events
        if type(each) is Arrival and each.caller.frames and list_markers(each)
    }
    if reached:
        yield f"A model's words reach {list_briefly(sorted(reached), 12)}."


def _name_unhooked(command: str) -> str:
    found = re.match(r"(?:cd \S+ (?:;|&&) )?(?:\S*sh -c \W?)?(?:\S*/)?([\w.+-]{1,40})(?![^\s'\"])", command)
    return found[1] if found and not re.fullmatch(r"node|tsx|python[\d.]*|kill", found[1]) else ""


def list_notes(
    tree: Tree, remaining: Remaining, evidence: Evidence, settings: FlowSettings, names: OptionNames
) -> Iterator[str]:
    traces = tree.traces
    answers = [answer for trace in traces for answer in trace.answers]
    tried = {
        (answer.call.site.key, each.name, each.taken.value)
        for answer in answers
        for each in answer.decisions
        if each.options[1:] or each.taken not in each.options
    }
    advice = f": raise {names.name('runs')}" * (len(traces) >= settings.spare_runs)
    yield (
        f"Explored {count(len(tried), 'choice')} at {count(len({a.call.site for a in answers}), 'call')}, "
        f"in {count(len(traces), 'run')}."
        + f" {count(remaining.optional, 'combination')} of them remained{advice}."
        * bool(remaining.optional)
    )
    if tests := list_tests(traces):
        one_way = sorted({str(locate(at)) for at, test in tests.items() if len(test.ways) == 1})
        both = sum(len(test.ways) > 1 for test in tests.values())
        yield (
            f"Tests on answers: {both} of {len(tests)} went both ways."
            + f" The others are at {list_briefly(one_way, 5)}." * bool(one_way)
        )
    yield from dict.fromkeys(remark for trace in traces for remark in trace.remarks)
    yield from _describe_effects(traces)
    if closed := sum(bool(trace.failure) and not trace.is_well_formed for trace in traces):
        yield f"The program failed closed in {count(closed, 'run')}, on an error or a hostile answer."
    crashed = [trace for trace in traces if trace.failure and trace.is_well_formed and not trace.is_probed]
    if crashed and not all(trace.failure for trace in traces if trace.is_well_formed):
        choices = plans.describe_run(min(crashed, key=lambda trace: plans.measure(trace.plan)))
        yield (
            f"The program also failed in {count(len(crashed), 'run')} with well-formed answers. "
            f"One had: {'; '.join(choices) or 'each first option'}."
        )
    called = {name for answer in answers for name in answer.called}
    stopped = (
        e for trace in traces if not trace.is_probed for e in trace.events if type(e) is Effect and e.stopped
    )
    for label, listed in [
        (
            "Calls that no hook watched, so what is done with their answers was not seen",
            {
                each.call.site.title
                for each in answers
                if not each.call.caller.listening and each.call.kind != "harmless"
            },
        ),
        (
            "Calls that got no empty or learnt values, since no hook would stop harm",
            {each.call.site.title for each in answers if each.withheld},
        ),
        (
            "Effects that were stopped",
            {f"{each.kind}{f' at {locate(each.at)}' if each.at else ''}" for each in stopped},
        ),
        ("Tools called", called),
        (
            "Tools not called, so their results were not followed",
            {n for a in answers for n in a.call.tools} - called,
        ),
        ("Tools allowed as harmless", evidence.excused - settings.guarded),
        (
            "Tools that a request insists on and that may not be called, so it got a refusal",
            {name for answer in answers for name in answer.forced},
        ),
        (
            f"Calls whose tools only the prompt describes, which need {names.name('reply')} to be used",
            {answer.call.site.title for answer in answers if answer.is_agent},
        ),
        (
            "Formats guessed from a prompt",
            {f"{a.call.site.title} ({', '.join(a.formats)})" for a in answers if a.formats},
        ),
    ]:
        if listed:
            yield f"{label}: {list_briefly(sorted(listed))}."
    yield from evidence.describe_traffic(refused=True)
