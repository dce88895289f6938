"""The few kinds of rule from which the tables of spec/dialects are built.

A rule takes a JSON value, its pointer and the list of findings so far. It accepts any JSON value
without raising, and a value that it cannot look into is a finding. Null is the same as absent.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeAlias

from oneturn_conformance.core.findings import Breach, Violation
from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import describe, listed, point
from oneturn_conformance.gate.providers.tool_names import name_tools
from oneturn_conformance.gate.rules import breaches

Rule: TypeAlias = Callable[[Json, str, list[Violation]], None]
Test: TypeAlias = Callable[[Json], object]


def allow(value: Json, at: str, found: list[Violation]) -> None:
    """For a value that can add neither a tool nor a turn."""


def flag(broken: Sequence[Breach], *, always: bool) -> Rule:
    """Unless `always`, an empty or false value switches nothing on."""

    def check(value: Json, at: str, found: list[Violation]) -> None:
        if always or value:
            found += [(each, at, describe(value) if "{}" in each.message else "") for each in broken]

    return check


def branch(test: Test, then: Rule, otherwise: Rule) -> Rule:
    def check(value: Json, at: str, found: list[Violation]) -> None:
        (then if test(value) else otherwise)(value, at, found)

    return check


def fields(harmless: frozenset[str], table: Mapping[str, Rule], others: Rule | None) -> Rule:
    def check(value: Json, at: str, found: list[Violation]) -> None:
        if type(value) is not dict:
            found.append((breaches.MISSHAPEN, at, "an object"))
            return
        for key in value:
            if key not in harmless and (item := value[key]) is not None:
                # Servers written in Go match field names in any case.
                if rule := table.get(key) or table.get(key.casefold()):
                    rule(item, f"{at}/{key}", found)
                elif others:
                    others(item, point(at, key), found)
                else:
                    found.append((breaches.UNKNOWN_FIELD, point(at, key), ""))

    return check


def typed_by_field(members: Rule, data: Collection[str]) -> Rule:
    """An object with no `type`: the field that holds its data is its type."""

    def check(part: Json, at: str, found: list[Violation]) -> None:
        before = len(found)
        members(part, at, found)
        if len(found) > before and type(part) is dict and all(part.get(name) is None for name in data):
            found[before:] = [
                (breaches.UNKNOWN_TYPE, at, describe(pointer.rpartition("/")[2]))
                if breach is breaches.UNKNOWN_FIELD
                else (breach, pointer, subject)
                for breach, pointer, subject in found[before:]
            ]

    return check


def each(rule: Rule, bare: tuple[type, ...]) -> Rule:
    """An array. A value of the `bare` type may stand in for an array of one."""

    def check(value: Json, at: str, found: list[Violation]) -> None:
        if type(value) is list:
            for index, item in enumerate(value):
                rule(item, f"{at}/{index}", found)
        elif type(value) in bare:
            rule(value, at, found)
        else:
            found.append((breaches.MISSHAPEN, at, "an array"))

    return check


def by_type(table: Mapping[str, Rule], member: str) -> Rule:
    """An object whose `member` is in the table. Where that member is `type`, plain text is allowed too."""

    def check(value: Json, at: str, found: list[Violation]) -> None:
        if type(value) is dict:
            kind = value.get(member)
            if type(kind) is str and kind in table:
                table[kind](value, at, found)
            else:
                found.append((breaches.UNKNOWN_TYPE, at, describe(kind)))
        elif type(value) is not str or member != "type":
            found.append((breaches.MISSHAPEN, at, "an object"))

    return check


def one_turn(
    message: Rule,
    *,
    role_in: str,
    user: Sequence[str | None],
    frames: Sequence[str],
    any_case: bool,
    bare: tuple[type, ...],
    not_turns: Sequence[tuple[Test, Rule]],
) -> Rule:
    """Leading frames, then one user turn. An item that passes a test of `not_turns` goes to its rule."""
    role_required = None not in user

    def check(value: Json, at: str, found: list[Violation]) -> None:
        if type(value) is not list:
            if type(value) not in bare:
                found.append((breaches.MISSHAPEN, at, "an array"))
            elif type(value) is dict:
                inner: list[Violation] = []
                check([value], "", inner)
                found += [(breach, at + inside.removeprefix("/0"), name) for breach, inside, name in inner]
            return
        asked = False
        first_extra: Violation | None = None  # one is enough to show a history
        for index, turn in enumerate(value):
            if type(turn) is not dict:
                found.append((breaches.MISSHAPEN, f"{at}/{index}", "an object"))
                continue
            role = turn.get(role_in)
            only_text = role and role_required and len(turn) == 2 and type(turn.get("content")) is str
            if not_turns and not only_text and (other := _choose(not_turns, turn)):
                other(turn, f"{at}/{index}", found)
                continue
            if any_case and type(role) is str:
                role = role.lower()
            if role in user:
                if asked and not first_extra:
                    first_extra = (breaches.EXTRA_TURN, f"{at}/{index}", "user")
                asked = True
            elif role in frames:
                if asked and not first_extra:
                    first_extra = (breaches.LATE_FRAME, f"{at}/{index}", describe(role))
            else:
                first_extra = first_extra or (breaches.EXTRA_TURN, f"{at}/{index}", describe(role))
                continue
            if not only_text:
                message(turn, f"{at}/{index}", found)
        if first_extra:
            found.append(first_extra)
        elif not asked:
            found.append((breaches.NO_TURN, at, ""))

    return check


def _choose(rules: Sequence[tuple[Test, Rule]], value: Json) -> Rule | None:
    return next((rule for test, rule in rules if test(value)), None)


def tools(value: Json, at: str, found: list[Violation]) -> None:
    names: list[str] = []
    for tool in listed(value) if value else ():
        names += name_tools(tool)
    if names:
        found.append((breaches.TOOL, at, tuple(names)))


def tools_among(marks: Mapping[str, Rule]) -> Rule:
    """A list of tools, in which an object whose only member is one of `marks` is no tool."""

    def check(value: Json, at: str, found: list[Violation]) -> None:
        rest = []
        for index, item in enumerate(listed(value)):
            if type(item) is dict and len(item) == 1 and (key := next(iter(item))) in marks:
                marks[key](item[key], f"{at}/{index}/{key}", found)
            else:
                rest.append(item)
        tools(rest, at, found)

    return check
