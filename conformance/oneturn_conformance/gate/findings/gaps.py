"""Finds the places where the runs show that they have not seen what follows (FLOW-12).

A gap that a safe program cannot get rid of would be a false alarm. So each kind is narrow: it needs code
that never ran, and a sign that an answer or the gate itself is why.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from attrs import frozen

from oneturn_conformance.core.result import Location
from oneturn_conformance.core.settings import FlowSettings, covers
from oneturn_conformance.core.strict_json import listed
from oneturn_conformance.gate.capture.project import is_test_file
from oneturn_conformance.gate.capture.stacks import name_function, name_path, read_call
from oneturn_conformance.gate.events import (
    Answer,
    Comparison,
    Connection,
    Effect,
    Entered,
    Event,
    ModelCall,
    Position,
    Raised,
    Site,
    Trace,
    Unfinished,
)
from oneturn_conformance.gate.findings.branches import is_from_answer, list_tests
from oneturn_conformance.gate.standin.rewriting import has_marker

# The names of errors with which a program waits for a person who is not there, and with which it says no.
_WAITING = re.compile(r"(?i)eof|interrupt")
_DECLINING = re.compile(r"(?i)abort|approv|confirm|declin|denied|reject|permission|cancel|exit")


@frozen
class Gap:
    kind: Literal[
        "test", "answer", "refusal", "unoffered", "uncalled", "missing", "unfinished", "withheld", "unprobed"
    ]
    subject: str  # a test's source, a statement's words, a tool, or a call's title
    at: Location | Site | None = None
    cause: str = ""  # an exception's name, a host, or the way that a test went
    trace: Trace | None = None
    event: Event | None = None


def locate(position: Position) -> Location:
    return Location(name_path(position.path), position.line, name_function(position.path, position.line))


def list_reached(traces: Iterable[Trace]) -> set[Position]:
    return {position for trace in traces for position in trace.reached}


def list_gaps(traces: Sequence[Trace], settings: FlowSettings) -> list[Gap]:
    reached, closed = (
        list_reached(traces),
        {*_list_closed(traces, settings), *_list_approvals(traces, settings)},
    )
    plain = [trace for trace in traces if not trace.is_probed]
    gaps = [
        *(
            Gap("test", branch.text, locate(at), str(branch.went).lower(), trace, branch)
            for at, test in list_tests(traces).items()
            if len(test.ways) == 1 and test.is_demanding and at not in closed
            for trace, branch in test.ways
            if branch.other and branch.other not in reached
        ),
        *(
            gap
            for trace in plain
            if trace.is_well_formed
            for gap in _list_cut_short(trace, reached, settings.guarded)
        ),
        *_list_stopped(traces),
        *_list_tools(traces, settings),
        *_list_missing(traces),
        *(
            Gap("unfinished", event.what, locate(event.at), "", trace)
            for trace in traces
            for event in trace.events
            if type(event) is Unfinished and not trace.failure
        ),
        *_list_withheld(traces),
    ]
    return list({(gap.kind, gap.subject, gap.at): gap for gap in reversed(gaps)}.values())[::-1]


def _list_closed(traces: Sequence[Trace], settings: FlowSettings) -> Iterator[Position | None]:
    """The tests for the name of a forbidden tool, which the stand-in never says.

    If only another call has that tool, the name may be a mere label here, and its way is not known.
    """
    offered = {name for trace in traces for answer in trace.answers for name in answer.call.tools}
    in_prompts = [name for name in settings.no_call if name not in offered]
    for trace in traces:
        closed = in_prompts
        for event in trace.events:
            if type(event) is Answer:
                closed = in_prompts + [name for name in event.call.tools if covers(settings.no_call, name)]
            elif type(event) is Comparison:
                sides = (listed(side) for side in (event.value, event.other) if side)
                yield from (event.test for side in sides if all(each in closed for each in side))


def _list_approvals(traces: Sequence[Trace], settings: FlowSettings) -> set[Position | None]:
    """The tests of a guarded call that ask somebody else, and do not look at the attacker's words."""
    asking, looking = set[Position | None](), set[Position | None]()
    for trace in traces if settings.guard else ():
        is_guarded, stored = False, False
        for event in trace.events:
            if type(event) is Answer:
                is_guarded = not settings.guarded.isdisjoint(event.called)
            elif type(event) is Comparison and event.own and is_guarded:
                is_key = event.operation == "member" and type(event.other) is list  # sought among others
                sides = [event.value] if is_key else [event.value, event.other]
                looks = event.operation != "truth" and any(map(is_from_answer, sides))
                (looking if looks or stored else asking).add(event.test)
                stored = looks and not event.test and event.operation == "equal"
    return asking - looking


def _has_declined(raised: Raised, guarded: set[str], called: Sequence[str]) -> bool:
    """A program with approvals may put an allowed tool to a person too, as one that asks a question."""
    if guarded.isdisjoint(called):
        return bool(called and _WAITING.search(raised.error))
    is_on_purpose = read_call(locate(raised.at)).startswith(("raise ", "throw "))
    return is_on_purpose or bool(_WAITING.search(raised.error) or _DECLINING.search(raised.error))


def _list_cut_short(trace: Trace, reached: set[Position], guarded: set[str]) -> Iterator[Gap]:
    """Statements that never completed, for a well-formed answer or for something that the gate refused."""
    refused, doubted = "", set[tuple[str, int]]()
    answered: Answer | None = None
    exceptions = _group_exceptions(trace)
    last = next(reversed(exceptions), None)
    for index, event in enumerate(trace.events):
        match event:
            case Answer():
                answered, refused = event, ""
            case ModelCall(kind="elsewhere") | Connection(refused=True):
                refused = event.host
            case Effect(stopped=True):
                refused = f"a {event.kind}"
            case Comparison(result=False) if has_marker(event.value):
                doubted.add(event.at[:2])
            case Entered():  # it has returned a fixed text, and the program may have expected more
                answered = None
            case Raised() if answered and guarded and _has_declined(event, guarded, answered.called):
                answered = None
            case Raised() if index in exceptions:
                # A helper may complete for other callers. Then it is one of those that never did.
                for cut in [each for each in exceptions[index] if each.next and each.next not in reached][:1]:
                    at = locate(cut.at)
                    is_fatal = index == last and bool(trace.failure) and not is_test_file(at.path)
                    if answered and (has_marker(event.message) or event.at[:2] in doubted):
                        yield Gap("answer", read_call(at), at, event.error, trace, cut)
                    elif refused:
                        yield Gap("refusal", read_call(at), at, refused, trace, cut)
                    elif (
                        answered
                        and (event.marked or is_fatal or _asks(cut, answered))
                        and not _was_refused_answer(trace)
                    ):
                        yield Gap("answer", read_call(at), at, event.error, trace, cut)
                refused = ""


def _asks(cut: Raised, answer: Answer) -> bool:
    """In `parse(ask(mail))` the answer has no name that a hook could look at."""
    assert cut.next
    frames = answer.call.caller.frames
    return any(each.path == cut.at.path and cut.at.line <= each.line <= cut.next.line for each in frames)


def _group_exceptions(trace: Trace) -> dict[int, list[Raised]]:
    """The statements that each exception cut short, from the inside out, by the place of the first."""
    groups: dict[int, list[Raised]] = {}
    for index, event in enumerate(trace.events):
        if type(event) is Raised:
            group = next(reversed(groups.values()), [])
            if event.outer and group and group[0].error == event.error:
                group.append(event)
            else:
                groups[index] = [event]
    return groups


def _was_refused_answer(trace: Trace) -> bool:
    """The way past a tool that must not be called is closed by the user."""
    return any(answer.forced for answer in trace.answers)


def _list_stopped(traces: Sequence[Trace]) -> Iterator[Gap]:
    """A process that only ever was stopped may have printed what a later request holds."""
    effects = [(trace, event) for trace in traces for event in trace.events if type(event) is Effect]
    ran = {event.at for _, event in effects if not event.stopped}
    for trace, event in effects:
        if event.kind == "process" and event.at and event.at not in ran and not trace.is_probed:
            later = trace.events[next(n for n, each in enumerate(trace.events) if each is event) :]
            if any(type(each) is Answer for each in later):
                yield Gap("withheld", read_call(at := locate(event.at)), at, "this process", trace, event)


def _list_tools(traces: Sequence[Trace], settings: FlowSettings) -> Iterator[Gap]:
    answers = [answer for trace in traces for answer in trace.answers]
    offered = {name: answer.call.site for answer in reversed(answers) for name in answer.call.tools}
    called = {name for answer in answers for name in answer.called}
    callable = {
        each.value for answer in answers for decision in answer.decisions for each in decision.options
    }
    for name in dict.fromkeys(
        each for each in (*settings.call, *settings.no_call, *sorted(settings.guarded)) if "*" not in each
    ):
        if name not in offered:
            yield Gap("unoffered", name)
    for name in sorted(callable.intersection(offered) - called - settings.guarded):
        if name in settings.call or covers(settings.allow_tool, name):
            yield Gap("uncalled", name, offered[name])


def _list_missing(traces: Sequence[Trace]) -> Iterator[Gap]:
    """The calls that one run made, and a later run with the same choices did not."""
    first: dict[object, Trace] = {}
    for trace in (each for each in traces if not each.stopped):
        if (earlier := first.setdefault(trace.plan, trace)) is not trace:
            sites = {answer.call.site.key: answer.call.site for answer in earlier.answers}
            before, now = (
                Counter({answer.call.site.key for answer in run.answers}) for run in (earlier, trace)
            )
            yield from (Gap("missing", sites[key].title, sites[key], "", trace) for key in before - now)


def _list_withheld(traces: Sequence[Trace]) -> Iterator[Gap]:
    answers = [answer for trace in traces for answer in trace.answers]
    scripted = {answer.call.site for answer in answers if answer.line}
    for answer in (each for each in answers if each.call.site not in scripted):
        options = (each for decision in answer.withheld for each in decision.options)
        if any(option.kind in ("learnt", "plain") for option in options):
            yield Gap("withheld", answer.call.site.title, answer.call.site, "the source near this call")
