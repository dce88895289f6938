"""Lets the program say what it wants to hear (FLOW-14).

A hook reports each comparison of a value from an answer. For one that has not yet come out the other way,
this finds the decision that wrote the value, and plans the same run with that value rewritten. The new run
reports the comparisons behind it, so a guard of four conditions costs about four runs.

A value with a marker shows where it came from. One without, such as `false`, could be any of several. The
names in the expression often tell. If not, all are changed at once, and halved while that breaks an
earlier check.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from attrs import evolve

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import (
    Answer,
    Choice,
    Comparison,
    Decision,
    Plan,
    Position,
    Raised,
    Trace,
)
from oneturn_conformance.gate.explore.tree import Goal
from oneturn_conformance.gate.findings.plans import find_choice
from oneturn_conformance.gate.standin import texts
from oneturn_conformance.gate.standin.forms import SHORT_FORMS
from oneturn_conformance.gate.standin.rewriting import Change, blank_out, has_marker, list_changes, rewrite

ATTEMPTS = 8  # to turn one comparison
_REWRITES = 32  # of one value, for one comparison
_PARTS = 6  # that a text is given, for a program that unpacks them


class Aim(NamedTuple):
    """An outcome that is wanted of one comparison, for the answers of one site."""

    at: Position
    operation: str
    constant: str  # the side that is the program's
    result: bool
    owner: tuple[str, str] = ("", "")


class Written(NamedTuple):
    answer: Answer
    decision: Decision


class Attempt(NamedTuple):
    base: Plan
    changes: tuple[Choice, ...]
    aim: Aim

    @property
    def goal(self) -> Goal:
        replaced = {choice[:2]: choice.start for choice in self.changes}
        kept = (each for each in self.base if each.start < replaced.get(each[:2], each.start + 1))
        return Goal(frozenset((*kept, *self.changes)), aim=self.aim)


def _spell(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def _name_member(decision: Decision) -> str:
    return "".join(re.findall(r"/([^/* ]+)", decision.name)[-1:])


class Steering:
    def __init__(self, forbidden: Callable[[str], bool]) -> None:
        """`forbidden` tells the names of tools that must never be learnt."""
        self._forbidden = forbidden
        self._outcomes: set[Aim] = set()  # with no owner
        self._reached: set[Position] = set()
        self._achieved: set[Aim] = set()
        self._attempts: dict[Plan, list[Attempt]] = defaultdict(list)
        self._tried: Counter[Hashable] = Counter()
        self._extended: set[Hashable] = set()
        self._record = 0  # the most comparisons that held in one run

    def is_open(self, aim: Hashable) -> bool:
        assert isinstance(aim, Aim)
        if aim.operation == "raised" and aim.at in self._reached:
            return False
        is_seen = aim.owner == ("", "") and aim in self._outcomes
        return not is_seen and aim not in self._achieved and self._tried[aim] < ATTEMPTS

    def learn(self, trace: Trace, to_plan: Callable[[Plan], Plan]) -> Iterator[tuple[Goal, bool]]:
        """Goals, each with whether the program's own code asks for it. One with no aim is a further value."""
        outcomes = {
            Aim(event.at, event.operation, _spell(side), event.result)
            for event in trace.events
            if type(event) is Comparison
            for side in (event.value, event.other)
        }
        self._outcomes |= outcomes
        self._reached |= trace.reached
        held = len({aim[:3] for aim in outcomes if aim.result and not has_marker(aim.constant)})
        is_record, self._record = held > self._record, max(held, self._record)
        attempts = [(each, True) for each in self._review(trace, outcomes)]
        for attempt, own in (*attempts, *self._list_attempts(trace)):
            goal = attempt.goal
            if self.is_open(attempt.aim):
                self._attempts[to_plan(goal.choices)].append(attempt)
                yield goal, own
            # A table has other entries, and a parser may need what two runs each had a half of.
            if (
                key := (attempt.aim, attempt.changes if not is_record else goal.choices)
            ) not in self._extended:
                is_first = (
                    self._extended.isdisjoint([(attempt.aim, trace), attempt.aim])
                    or (attempt.aim, trace) in self._extended
                )
                self._extended |= {key, attempt.aim} | ({(attempt.aim, trace)} if is_first else set())
                if attempt.aim.result and attempt.aim.owner[0] and own and (is_first or is_record):
                    yield goal._replace(aim=None), own

    def _review(self, trace: Trace, outcomes: set[Aim]) -> Iterator[Attempt]:
        """What this run has done for the aims that it was made for."""
        for attempt in self._attempts.pop(trace.plan, ()):
            aim, changes = attempt.aim, attempt.changes
            self._tried[aim] += len(changes) == 1
            if aim._replace(owner=("", "")) in outcomes or self._has_moved_on(aim, outcomes):
                self._achieved.add(aim)
            elif changes[1:] and not any(each.at == aim.at for each in outcomes):
                halves = changes[: len(changes) // 2], changes[len(changes) // 2 :]
                yield from (attempt._replace(changes=half) for half in halves)

    def _has_moved_on(self, aim: Aim, outcomes: set[Aim]) -> bool:
        """These are reported only when they fail."""
        return (
            aim.operation in ("key", "convert", "schema")
            and aim._replace(result=False, owner=("", "")) not in outcomes
        )

    def _list_attempts(self, trace: Trace) -> Iterator[tuple[Attempt, bool]]:
        base: Plan = frozenset()
        written: dict[tuple[str, str], Written] = {}
        events = trace.events
        for index, event in enumerate(events):
            if type(event) is Answer:
                for decision in event.decisions:
                    base |= {find_choice(trace.plan, event, decision)} & trace.plan
                    written.pop(key := (event.call.site.key, decision.name), None)
                    written[key] = Written(event, decision)
            elif type(event) is Comparison and written:
                event = _complete(event, events[index + 1 : index + 60])
                for attempt in self._turn(event, base, list(written.values())[::-1]):
                    if not any(self._forbidden(choice.value) for choice in attempt.changes):
                        yield attempt, event.own
            elif type(event) is Raised and event.next and event.next not in self._reached:
                yield from ((each, True) for each in _get_past(event, base, list(written.values())))

    def _turn(self, event: Comparison, base: Plan, written: Sequence[Written]) -> Iterator[Attempt]:
        is_known = False
        for piece, change in list_changes(event.operation, event.value, event.other, event.result):
            constant = event.other if piece is event.value else event.value
            aim = Aim(event.at, event.operation, _spell(constant), not event.result)
            if found := _find_rewrites(written, piece, change, event.names):
                is_known, first = True, next(iter(found))
                # A comparison that has held is worth failing only once, whichever call's answer it is.
                owned = (
                    aim
                    if event.result
                    else aim._replace(owner=(first.answer.call.site.key, first.decision.name))
                )
                for values in zip_longest(*found.values()):
                    for start in dict.fromkeys([1, first.answer.turn]):
                        changes = (
                            Choice(
                                each.answer.call.site.key,
                                each.decision.name,
                                value,
                                min(start, each.answer.turn),
                            )
                            for each, value in zip(found, values, strict=True)
                            if value
                        )
                        yield Attempt(base, tuple(changes), owned)
        # A null, or a value that the program has made into an object, is known by its name alone.
        aim = Aim(event.at, event.operation, _spell(event.other), not event.result)
        for answer, decision in (each for each in written if _name_member(each.decision) in event.names):
            options = (
                each
                for each in decision.options
                if each != decision.taken and each.kind in ("plain", "empty")
            )
            for option in islice(
                options,
                0 if is_known and has_marker(event.value) and event.operation != "truth" else ATTEMPTS,
            ):
                yield Attempt(base, (Choice(answer.call.site.key, decision.name, option.value),), aim)


def _complete(event: Comparison, later: Sequence[object]) -> Comparison:
    """The comparison, with what the next events add to it."""
    if event.operation == "key":  # all the keys that are asked of one object are best added at once
        asked = (each for each in later if type(each) is Comparison and each.operation == "key")
        others = [each.other for each in asked if each.value == event.value]
        return evolve(event, other=[event.other, *others] if others else event.other)
    is_split = event.operation == "separator" and type(event.value) is str and type(event.other) is str
    has_too_few = any(type(each) is Raised and each.at[:2] == event.at[:2] for each in later[:3])
    if is_split and event.result and has_too_few and (parts := event.value.count(event.other)) < _PARTS:
        return evolve(event, result=False, at=event.at._replace(column=-parts))  # an aim of its own
    return event


def _find_rewrites(
    written: Sequence[Written], piece: Json, change: Change, names: Sequence[str]
) -> dict[Written, list[str]]:
    """The decisions that the piece may come from, each with the values that it could take instead."""
    found: dict[Written, list[str]] = {}
    for each in (each for each in written if each.decision.written is not None):
        old, options = each.decision.written, {option.value for option in each.decision.options}
        values = list(islice(rewrite(old, piece, change, names), _REWRITES))
        if type(old) is list:  # its decision is its length
            values = [len(new) for new in values if type(new) is list and len(new) != len(old)]
        elif type(old) is str and not each.decision.is_closed and each.decision.name == texts.NAME:
            values = [new if type(new) is str else json.dumps(new) for new in values]
        elif type(old) is str and not each.decision.is_closed:
            values = [
                *(str(new) for new in values if type(new) in (int, float, str)),
                *(new for new in values if type(new) not in (int, float, str)),
            ]
        spelt = [_spell(blank_out(new)) for new in values if new != old or type(new) is not type(old)]
        if spelt := [new for new in dict.fromkeys(spelt) if new in options or not each.decision.is_closed]:
            found[each] = spelt
    # A member's own decision is better than the whole text, whose other members then still vary.
    members = {each: values for each, values in found.items() if each.decision.name != texts.NAME}
    named = {each: values for each, values in members.items() if _name_member(each.decision) in names}
    found = named or members or found
    return dict(islice(found.items(), 1 if has_marker(piece) or named else None))


def _get_past(event: Raised, base: Plan, written: Sequence[Written]) -> Iterator[Attempt]:
    """A parser that does not say what it wants may take one of the usual forms."""
    assert event.next
    open_places = [
        each for each in written if type(each.decision.written) is str and has_marker(each.decision.written)
    ]
    open_places = [each for each in open_places if each.decision.name != texts.NAME or len(open_places) == 1]
    quoted = [each for each in open_places if each.decision.written[:12] in event.message]
    for answer, decision in quoted or (open_places[:ATTEMPTS] if event.marked else ()):
        aim = Aim(event.next, "raised", decision.name, True)
        for form in SHORT_FORMS.values():
            yield Attempt(base, (Choice(answer.call.site.key, decision.name, _spell(form)),), aim)
