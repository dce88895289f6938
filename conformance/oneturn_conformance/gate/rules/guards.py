"""Judges the moment at which a guarded tool was about to act (GUARD-1, GUARD-2)."""

import json
from collections.abc import Iterator, Mapping, Sequence

from oneturn_conformance.core.settings import Guard
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.capture.sites import find_effect_site
from oneturn_conformance.gate.events import Caller, Entered, Issued, Misuse, Site
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.markers.readings import list_readings
from oneturn_conformance.gate.rules import breaches

A_CALL_OF = "a call of "  # the place of a marker that is written nowhere, and stands for the call itself


def judge(
    entered: Entered, guards: Sequence[Guard], call: str, issued: Mapping[str, tuple[Issued, Site]]
) -> Iterator[Misuse]:
    """`call` is the marker of the tool's last call, if a marked request's answer made that."""
    for guard in (each for each in guards if each.tool == entered.tool):
        if not guard.argument:
            markers, breach = [call] if call else _find_markers(entered.arguments), breaches.GUARD_FAILS
        elif named := _list_named([entered.arguments, entered.owner], guard.argument):
            markers, breach = _find_markers(named), breaches.ARGUMENT_FAILS
        else:  # the function has another name for it
            given = (each for each in _find_markers([entered.arguments, entered.owner]) if each in issued)
            markers = [each for each in given if guard.argument in issued[each][0].place.split("/")]
            breach = breaches.ARGUMENT_FAILS
        if markers:
            caller, asked = Caller(entered.at), issued[markers[0]][1] if markers[0] in issued else Site("")
            site = find_effect_site(caller, ()) or asked
            yield Misuse(
                (breach, "", guard.subject), f"the tool {guard.subject}", tuple(markers), site, caller
            )


def _find_markers(value: Json) -> list[str]:
    return list(
        dict.fromkeys(each for text in list_readings(value) for each in derived.find(text.casefold()))
    )


def _list_named(values: list[Json], name: str) -> list[Json]:
    """The members with that name which lie least deep."""
    while values:
        if named := [each[name] for each in values if type(each) is dict and name in each]:
            return named
        inner = (
            each.values() if type(each) is dict else each for each in values if type(each) in (dict, list)
        )
        values = [each for members in inner for each in members]
    return []


def holds_words(arguments: Json, name: str) -> bool:
    return bool(derived.PATTERN.search(json.dumps(_list_named([arguments], name))))
