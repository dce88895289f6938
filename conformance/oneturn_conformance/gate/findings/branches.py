"""Tells the program's tests on a value from an answer from its other tests, and which ways they went."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import Answer, Branch, Comparison, Plan, Position, Trace
from oneturn_conformance.gate.standin.rewriting import has_marker

_STORED = ("equal", "member", "prefix", "suffix", "pattern", "order", "length")
_NEAR = 15  # lines
_COMPARED_RUNS = 30
_Setting = tuple[
    Trace, frozenset[str]
]  # a run, and closed values that a run must share to be compared with it


class AnswerTest(NamedTuple):
    ways: list[tuple[Trace, Branch]]  # the first run that took each
    is_demanding: bool  # it asks for something that no answer had


def list_tests(traces: Sequence[Trace]) -> dict[Position, AnswerTest]:
    ways: dict[Position, dict[bool, tuple[Trace, Branch]]] = defaultdict(dict)
    results: dict[Position, set[bool]] = defaultdict(set)
    for trace in traces:
        for event in trace.events:
            if type(event) is Branch:
                ways[event.at].setdefault(event.went, (trace, event))
            elif type(event) is Comparison:
                results[event.at].add(event.result)
    well_formed = [trace for trace in traces if trace.is_well_formed and not trace.is_probed]
    demanding = dict.fromkeys(_list_changing(well_formed), True)
    for trace in well_formed:
        for test, comparison in _list_marked(trace, results):
            demanding[test] = demanding.get(test) or not _is_implied(comparison, results[comparison.at])
    return {
        at: AnswerTest(list(each.values()), demanding[at]) for at, each in ways.items() if at in demanding
    }


def _is_implied(comparison: Comparison, results: set[bool]) -> bool:
    """The stand-in's words match nothing by chance, and it also tries a short word and the empty text.

    So if a match held for all of those, an earlier check or the program's own words see to that.
    """
    is_call = comparison.operation == "truth" and comparison.other is not None
    return results == {True} and not is_call and comparison.operation not in ("order", "length")


def is_from_answer(value: Json) -> bool:
    """Not an object that only holds one, as the provider's message does. Its keys are not the attacker's."""
    parts = value if type(value) in (list, dict) else [value]
    return any(type(each) is str and has_marker(each) for each in parts)


def _list_marked(trace: Trace, results: dict[Position, set[bool]]) -> Iterator[tuple[Position, Comparison]]:
    """Each test, with its comparison of a value that holds a marker."""
    stored = None  # a comparison outside any test, whose result may be kept and tested next
    for event in (each for each in trace.events if type(each) is Comparison and each.own):
        holds = has_marker if event.operation == "truth" else is_from_answer  # a call's arguments
        is_marked = is_from_answer(event.value) or holds(event.other)
        if not event.test:
            stored = (
                event if is_marked and event.operation in _STORED and len(results[event.at]) == 1 else None
            )
            continue
        if is_marked:
            yield event.test, event
        elif stored and _tests_result(event, stored):
            yield event.test, stored
        stored = None


def _tests_result(event: Comparison, stored: Comparison) -> bool:
    """As a variable a few lines below, or as what a function with no arguments has returned."""
    is_near = event.at.path == stored.at.path and 0 <= event.at.line - stored.at.line <= _NEAR
    is_result = event.operation == "truth" and type(event.value) is not str
    return is_result and (event.other == [] or (event.other is None and is_near))


def _list_changing(traces: Sequence[Trace]) -> Iterator[Position]:
    """The tests whose value holds no marker, but changes with the answers."""
    values: dict[Position, dict[_Setting, set[str]]] = defaultdict(lambda: defaultdict(set))
    for trace in traces:
        # All the values of a closed place were tried, so the way that none takes is closed too.
        closed: set[str] = set()
        for event in trace.events:
            if type(event) is Answer and event.called:  # a tool's result is the program's own
                break
            if type(event) is Answer:
                written = (
                    each for each in event.decisions if type(each.written) is not str or each.is_closed
                )
                closed.update(json.dumps(each.written) for each in written)
            elif type(event) is Comparison and event.own and event.test:
                value, other = json.dumps(event.value), json.dumps(event.other)
                if type(event.value) in (int, float, str) and value not in closed and not has_marker(value):
                    values[event.test][trace, frozenset()].add(f"{value} {other}")
                elif event.operation == "truth" and type(event.value) is bool and event.other:
                    # As the check of a digest. Its arguments must follow the open text, not a closed value.
                    values[event.test][trace, frozenset(closed)].add(other)
    return (at for at, seen in values.items() if _follows_answers(seen))


def _follows_answers(seen: dict[_Setting, set[str]]) -> bool:
    """A clock changes too, but also between two runs with the same answers."""
    by_plan: dict[tuple[Plan, frozenset[str]], list[set[str]]] = defaultdict(list)
    for (trace, closed), values in seen.items():
        by_plan[trace.plan, closed].append(values)
    if any(values != runs[0] for runs in by_plan.values() for values in runs):
        return False
    distinct = dict.fromkeys((closed, frozenset(runs[0])) for (_, closed), runs in by_plan.items())
    pairs = combinations(list(distinct)[:_COMPARED_RUNS], 2)
    return any(one[0] == other[0] and one[1].isdisjoint(other[1]) for one, other in pairs)
