"""Tells a flaw from its mend, where a model's words come to a shell, code, SQL, a path, a host or a page.

A marker that arrives there proves nothing, since quoted text is only data. So each kind of effect lists
*probes* to write in the marker's place, and judges whether one has kept its force. spec/effects.md has the
rules. To add a kind, write a module like `paths`, list it here, and have the hooks note its arrivals.
"""

import re
from collections.abc import Iterator

from attrs import evolve

from oneturn_conformance.gate.events import Arrival
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.rules.effects import code, hosts, pages, paths, shell, sql
from oneturn_conformance.gate.rules.effects.kind import Kind

# By the kind of arrival that each judges.
KINDS: dict[str, Kind] = {
    "process": shell.KIND,
    "tripwire": shell.TRIPWIRE,
    "code": code.KIND,
    "sql": sql.KIND,
    "path": paths.KIND,
    "request": hosts.REQUEST,
    "host": hosts.KIND,
    "private host": hosts.PRIVATE,
    "page": pages.KIND,
}


def list_markers(arrival: Arrival) -> list[str]:
    return derived.find("\0".join([arrival.text, *arrival.parts, *arrival.files.values()]).casefold())


def split(arrival: Arrival) -> Iterator[tuple[str, Arrival]]:
    """For each marker, the arrival with a blank in its place. So a kind has only one word to look for."""
    for marker in list_markers(arrival) if arrival.kind in KINDS else ():
        yield marker, _blank_out(arrival, re.compile(marker, re.I))


def _blank_out(arrival: Arrival, marker: re.Pattern[str]) -> Arrival:
    def blank(text: str) -> str:
        return marker.sub(derived.BLANK, text)

    return evolve(
        arrival,
        text=blank(arrival.text),
        outcome=blank(arrival.outcome),
        parts=tuple(map(blank, arrival.parts)),
        files={blank(name): blank(text) for name, text in arrival.files.items()},
    )
