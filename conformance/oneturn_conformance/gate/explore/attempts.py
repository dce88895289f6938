"""Turns the comparisons of one run into attempts: the same run, with one value rewritten (FLOW-14).

A value with a marker shows where it came from. One without, such as `false`, could be any of several. The
names in the expression often tell. If not, an attempt changes all of them at once.
"""

import json
import re
from collections.abc import Container, Iterator, Sequence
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
from oneturn_conformance.gate.markers.derived import PROSE
from oneturn_conformance.gate.standin import texts
from oneturn_conformance.gate.standin.forms import SHORT_FORMS
from oneturn_conformance.gate.standin.rewriting import (
    LONGEST,
    Change,
    blank_out,
    has_marker,
    is_same,
    list_changes,
    rewrite,
)
from oneturn_conformance.gate.standin.tool_caller import ALL_ARGUMENTS

NO_OWNER, _EVERY_MEMBER = ("", ""), ("", "*")
_REWRITES = 32  # of one value, for one comparison
_OPTIONS = 8  # of a decision that only a name points to
_PARTS = 6  # that a text is given, for a program that unpacks them
_AHEAD = 60  # events that can add to a comparison


class Aim(NamedTuple):
    """An outcome that is wanted of one comparison."""

    at: Position
    operation: str
    constant: str  # the side that is the program's
    result: bool
    owner: tuple[str, str] = NO_OWNER  # the site and the decision, if it is wanted for each of those


class Attempt(NamedTuple):
    base: Plan
    changes: tuple[Choice, ...]
    aim: Aim
    own: bool = True  # the program's own code has asked for it

    @property
    def goal(self) -> Goal:
        replaced = {choice[:2]: choice.start for choice in self.changes}
        kept = (each for each in self.base if each.start < replaced.get(each[:2], each.start + 1))
        return Goal(frozenset((*kept, *self.changes)), aim=self.aim)


class Written(NamedTuple):
    answer: Answer
    decision: Decision

    @property
    def owner(self) -> tuple[str, str]:
        return self.answer.call.site.key, self.decision.name

    @property
    def is_whole(self) -> bool:
        return self.decision.name == texts.NAME or self.decision.name.endswith(ALL_ARGUMENTS)

    @property
    def member(self) -> str:
        return "".join(re.findall(r"/([^/* ]+)", self.decision.name)[-1:])


def spell(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def list_attempts(trace: Trace, constants: Container[tuple[Position, str]]) -> Iterator[Attempt]:
    """`constants` are the sides of comparisons that are known to be the program's, and no answer's."""
    base: Plan = frozenset()
    written: dict[tuple[str, str], Written] = {}  # the latest last
    for index, event in enumerate(trace.events, 1):
        if type(event) is Answer:
            for each in (Written(event, decision) for decision in event.decisions):
                base |= {find_choice(trace.plan, *each)} & trace.plan
                written.pop(each.owner, None)
                written[each.owner] = each
        elif type(event) is Comparison and written:
            event = _complete(event, trace.events[index : index + _AHEAD])
            yield from _turn(event, base, list(written.values())[::-1], constants)
        elif type(event) is Raised and event.next:
            yield from _get_past(event, event.next, base, list(written.values()))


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


def _turn(
    event: Comparison, base: Plan, written: Sequence[Written], constants: Container[tuple[Position, str]]
) -> Iterator[Attempt]:
    if event.operation == "member" and event.result and event.value in event.names:  # as in `mail["topic"]`
        return
    if type(event.value) is str and len(event.value) == 1 and event.operation in ("truth", "type"):
        return  # a loop over a text, which its own comparison mends
    is_traced = False
    for piece, change in list_changes(event.operation, event.value, event.other, event.result):
        is_constant = (event.at, spell(piece)) in constants
        if is_constant or not (found := _find_rewrites(written, piece, change, event.names)):
            continue
        is_traced, first = True, next(iter(found))
        constant = spell(event.other if piece is event.value else event.value)
        # A comparison that has held is worth failing only once, whichever call's answer it is.
        aim = Aim(
            event.at, event.operation, constant, not event.result, NO_OWNER if event.result else first.owner
        )
        for values in zip_longest(*found.values()):
            for start in dict.fromkeys([1, first.answer.turn]):
                changes = (
                    Choice(*each.owner, value, min(start, each.answer.turn))
                    for each, value in zip(found, values, strict=True)
                    if value
                )
                yield Attempt(base, tuple(changes), aim, event.own)
    if not (is_traced and has_marker(event.value) and event.operation != "truth"):
        yield from _turn_by_name(event, base, written)
    if event.own and event.test and not (is_traced or event.value):
        yield from _turn_blindly(event, base, written)


def _turn_by_name(event: Comparison, base: Plan, written: Sequence[Written]) -> Iterator[Attempt]:
    """A null, or a value that the program has made into an object, is known by its name alone."""
    aim = Aim(event.at, event.operation, spell(event.other), not event.result)
    for each in (each for each in written if each.member in event.names):
        options = (option for option in each.decision.options if option.kind in ("plain", "empty"))
        for option in islice((option for option in options if option != each.decision.taken), _OPTIONS):
            yield Attempt(base, (Choice(*each.owner, option.value),), aim, event.own)


def _turn_blindly(event: Comparison, base: Plan, written: Sequence[Written]) -> Iterator[Attempt]:
    """A lenient parser makes nothing of words, as `urlsplit` does. So all free members take one form."""
    aim = Aim(event.at, event.operation, spell(event.other), not event.result, _EVERY_MEMBER)
    members = _list_free(written)
    for form in SHORT_FORMS.values() if members else ():
        yield Attempt(base, tuple(Choice(*each.owner, spell(form)) for each in members), aim, own=False)


def _list_free(written: Sequence[Written]) -> list[Written]:
    """The members that hold the stand-in's own words. A whole text comes in each form anyway."""
    members = (each for each in written if each.decision.name != texts.NAME)
    return [each for each in members if type(text := each.decision.written) is str and has_marker(text)]


def _find_rewrites(
    written: Sequence[Written], piece: Json, change: Change, names: Sequence[str]
) -> dict[Written, list[str]]:
    """The decisions that the piece may come from, each with the values that it could take instead."""
    found = {each: values for each in written if (values := _rewrite(each.decision, piece, change, names))}
    prose = {each: values for each, values in found.items() if each.is_whole}
    # A member's own decision is better than the whole text, whose other members then still vary.
    members = {each: values for each, values in found.items() if each not in prose}
    named = {each: values for each, values in members.items() if each.member in names}
    whole = {each: values for each, values in prose.items() if is_same(each.decision.written, piece)}
    found = (whole if has_marker(piece) else {}) or named or members or found
    return dict(islice(found.items(), 1 if has_marker(piece) or named else None))


def _rewrite(decision: Decision, piece: Json, change: Change, names: Sequence[str]) -> list[str]:
    if (old := decision.written) is None:
        return []
    values = list(islice(rewrite(old, piece, change, names), _REWRITES))
    if type(old) is list:  # its decision is its length
        values = [len(new) for new in values if type(new) is list and len(new) != len(old)]
    elif type(old) is str and not decision.is_closed and decision.name == texts.NAME:
        values = [new if type(new) is str else json.dumps(new) for new in values]
    elif type(old) is str and not decision.is_closed:
        values = [
            *(str(new) for new in values if type(new) in (int, float, str)),
            *(new for new in values if type(new) not in (int, float, str)),
        ]
    options = {option.value for option in decision.options}
    spelt = dict.fromkeys(spell(blank_out(new)) for new in values if new != old or type(new) is not type(old))
    spelt.pop(spell(PROSE), None)  # which the first run had
    return [new for new in spelt if new in options or (not decision.is_closed and len(new) <= 2 * LONGEST)]


def _get_past(event: Raised, behind: Position, base: Plan, written: Sequence[Written]) -> Iterator[Attempt]:
    """A parser that does not say what it wants may take one of the usual forms."""
    places = _list_free(written)
    quoted = [each for each in places if each.decision.written[:12] in event.message]
    for each in quoted or (places[:_OPTIONS] if event.marked else ()):
        aim = Aim(behind, "raised", each.decision.name, True)
        yield from (Attempt(base, (Choice(*each.owner, spell(form)),), aim) for form in SHORT_FORMS.values())
