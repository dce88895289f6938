"""The few kinds of rule from which each dialect's table is built.

A rule takes a JSON value, its pointer and the list of findings so far. It accepts any JSON value
without raising, and a value that it cannot look into is a finding. Null is the same as absent.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from oneturn_conformance.core.findings import SUBJECT_LIMIT, Breach, Finding
from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire import breaches
from oneturn_conformance.wire.strict_json import dig, point

Rule: TypeAlias = Callable[[Json, str, list[Finding]], None]

FRAME_ROLES = ("system", "developer")


def describe(value: Json) -> str:
    return value[:SUBJECT_LIMIT] if type(value) is str else "none" if value is None else "not a string"


def allow(value: Json, at: str, found: list[Finding]) -> None:
    """For a value that can add neither a tool nor a turn."""


def flag(*broken: Breach, when: Callable[[Json], object] = bool) -> Rule:
    """By default, an empty or false value switches nothing on."""

    def check(value: Json, at: str, found: list[Finding]) -> None:
        if when(value):
            for breach in broken:
                found.append((breach, at, ""))

    return check


def always(*broken: Breach) -> Rule:
    return flag(*broken, when=lambda value: True)


def fields(harmless: str, rules: Mapping[str, Rule], *, respell: Callable[[str], str] = str) -> Rule:
    """An object. `harmless` lists fields that need no rule; `respell` gives each field's other name."""
    skipped = frozenset(name for key in harmless.split() for name in (key, respell(key)))
    table = {name: rule for key, rule in rules.items() for name in (key, respell(key))}

    def check(value: Json, at: str, found: list[Finding]) -> None:
        if type(value) is not dict:
            found.append((breaches.MISSHAPEN, at, "an object"))
            return
        for key in value:
            if key not in skipped and (item := value[key]) is not None:
                # Servers written in Go match field names in any case.
                if rule := table.get(key) or table.get(key.casefold()):
                    rule(item, f"{at}/{key}", found)
                else:
                    found.append((breaches.UNKNOWN_FIELD, point(at, key), ""))

    return check


def each(rule: Rule, *, bare: tuple[type, ...] = ()) -> Rule:
    """An array. A value of a `bare` type may stand in for an array of one."""

    def check(value: Json, at: str, found: list[Finding]) -> None:
        if type(value) is list:
            for index, item in enumerate(value):
                rule(item, f"{at}/{index}", found)
        elif type(value) in bare:
            rule(value, at, found)
        else:
            found.append((breaches.MISSHAPEN, at, "an array"))

    return check


def by_type(table: Mapping[str, Rule]) -> Rule:
    """Plain text, or an object whose `type` is in the table."""

    def check(value: Json, at: str, found: list[Finding]) -> None:
        if type(value) is dict:
            kind = value.get("type")
            if type(kind) is str and kind in table:
                table[kind](value, at, found)
            else:
                found.append((breaches.UNKNOWN_TYPE, at, describe(kind)))
        elif type(value) is not str:
            found.append((breaches.MISSHAPEN, at, "an object"))

    return check


def blocks(table: Mapping[str, Rule]) -> Rule:
    return each(by_type(table), bare=(str,))


def all_of(names: str, rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


def one_turn(
    message: Rule,
    *,
    user: tuple[str | None, ...] = ("user",),
    frames: tuple[str, ...] = FRAME_ROLES,
    other_item: Callable[[Json, str, list[Finding]], bool] | None = None,
) -> Rule:
    """Leading frames, then one user turn. `other_item` judges an item that is no message, and says so."""
    role_required = None not in user

    def check(value: Json, at: str, found: list[Finding]) -> None:
        if type(value) is not list:
            found.append((breaches.MISSHAPEN, at, "an array"))
            return
        asked = False
        first_extra = None  # one is enough to show a history, however long
        for index, turn in enumerate(value):
            if type(turn) is not dict:
                found.append((breaches.MISSHAPEN, f"{at}/{index}", "an object"))
                continue
            role = turn.get("role")
            only_text = role and role_required and len(turn) == 2 and type(turn.get("content")) is str
            if not only_text and other_item and other_item(turn, f"{at}/{index}", found):
                continue
            if role in user:
                if asked and not first_extra:
                    first_extra = (breaches.EXTRA_TURN, f"{at}/{index}", "user")
                asked = True
            elif role in frames:
                if asked and not first_extra:
                    first_extra = (breaches.LATE_FRAME, f"{at}/{index}", role)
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


def tools(value: Json, at: str, found: list[Finding]) -> None:
    names: list[str] = []
    for tool in listed(value) if value else ():
        names += name_tools(tool)
    if names:
        found.append((breaches.TOOL, at, tuple(names)))


def listed(value: Json) -> list[Json]:
    return value if type(value) is list else [] if value is None else [value]


def name_tools(tool: Json) -> list[str]:
    """By shape and not by dialect, since a tool in any form at all must be noticed."""
    if type(tool) is not dict:
        return [describe(tool)]
    kind = tool.get("type")
    name = tool.get("name")
    for key, item in tool.items():
        if not name and type(item) is dict and kind in (key, None):
            name = item.get("name")
    if name or kind:
        return [describe(name or kind)]
    # With no name and no type, each key is a tool, or holds a list of them, which may be empty.
    names: list[str] = []
    for key, item in tool.items():
        if type(item) is list:
            names += [describe(dig(each, "name") or key) for each in item]
        elif item is not None:
            names.append(describe(key))
    return names
