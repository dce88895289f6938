"""Makes the choices of one answer as the run's plan says, and writes down what there was to choose."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from oneturn_conformance.core.digests import digest
from oneturn_conformance.gate.capture.sites import list_names
from oneturn_conformance.gate.events import SITE, Call, Opening, Option, Plan, Point
from oneturn_conformance.gate.markers import derived

HARMLESS_WORD = "sample"


@lru_cache(2**14)
def name_point(site: str, point: str) -> str:
    return site + digest(point, size=3)


class Chooser:
    def __init__(self, call: Call, plan: Plan | None) -> None:
        """With no plan there is nothing to explore: each first option is taken, and none is written down."""
        self.call, self._plan = call, plan
        self._under: tuple[tuple[str, int], ...] = ()
        planned = {key[:SITE] for key in plan or ()}
        self._sites = [name for name in list_names(call.looks) if name in planned] if planned else []

    def choose(self, name: str, options: Sequence[Option]) -> int:
        if self._plan is None or len(options) < 2:
            return 0
        if name not in self.call.points:
            keys = (name_point(site, name) for site in self._sites)
            index = next((self._plan[key] for key in keys if key in self._plan), 0)
            self.call.points[name] = Point(name, tuple(options), self._under)
            self.call.taken[name] = index if index < len(options) else 0
        return min(self.call.taken[name], len(options) - 1)

    @contextmanager
    def within(self, name: str, *, also_first: bool = False) -> Iterator[None]:
        """What is chosen in here needs that point's option, or with `also_first`, its first one will do."""
        outside = self._under
        if name in self.call.taken:
            self._under += ((name, 0 if also_first else self.call.taken[name]),)
        try:
            yield
        finally:
            self._under = outside

    def name_marker(self, place: str) -> str:
        return derived.derive(list_names(self.call.looks)[0], place)

    def mark(self, place: str, opening: Opening = "open") -> str:
        """A word that the attacker chose. The answer to an unmarked request has none."""
        if not self.call.marked:
            return HARMLESS_WORD
        self.call.issued[marker := self.name_marker(place)] = (place, opening)
        return marker

    def write_prose(self, place: str, opening: Opening = "open") -> str:
        return derived.as_prose(self.mark(place, opening))
