"""Knows a fixture again from a distinctive run of its words or a whole field, so that it needs no marker."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from oneturn_conformance.core.files import BadFile, read_text
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.markers.fields import Fields, list_fields, list_texts
from oneturn_conformance.gate.markers.readings import list_readings
from oneturn_conformance.gate.markers.words import COMMON, WORD

SIZE_LIMIT = 2 * 2**20
# A run is distinctive with this many words, uncommon words and bytes. Past the longest, any words will do.
WORDS, UNCOMMON, BYTES, LONGEST = 4, 3, 20, 10
_MIME_HEADER = re.compile(r"^(Content-(Type|Transfer-Encoding)|MIME-Version):.*", re.I | re.M)  # in any mail


def _list_runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    """From each word on, the shortest run that is distinctive."""
    for start in range(len(words)):
        uncommon = size = 0
        for length, word in enumerate(words[start : start + LONGEST], 1):
            uncommon += word not in COMMON and not word.isdigit()
            size += len(word.encode()) + 1
            if length == LONGEST or (length >= WORDS and uncommon >= UNCOMMON and size > BYTES):
                yield tuple(words[start : start + length])
                break


def _read_runs(text: str) -> Iterator[tuple[str, ...]]:
    return _list_runs(re.findall(WORD, text.casefold()))


class Excerpts:
    def __init__(self, paths: Iterable[Path], is_own: Callable[[str], bool]) -> None:
        """Raises BadFile."""
        self.texts = {str(path): read_text(path, SIZE_LIMIT) for path in paths}
        self._is_own = is_own
        self._owners: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._lengths: dict[tuple[str, ...], set[int]] = defaultdict(set)  # by a run's first words
        short: list[tuple[str, str]] = []  # the fields that hold no run, each after its fixture
        for name, text in self.texts.items():
            runs = {
                run for reading in list_readings(_MIME_HEADER.sub("", text)) for run in _read_runs(reading)
            }
            fields = [(name, each) for each in set(list_fields(name, text)) if not any(_read_runs(each))]
            short += fields
            if not runs and not fields:
                raise BadFile(
                    f"{name}: it has no line or run of words that is distinctive enough to follow. "
                    "Put a marker in it, and name that with --canary."
                )
            for run in runs:
                self._owners[run] = (*self._owners.get(run, ()), name)
                self._lengths[run[:WORDS]].add(len(run))
        self._fields = Fields(short)

    def find(self, folded: str) -> set[tuple[str, ...]]:
        """For each run that is in the text, the fixtures that have it."""
        words = re.findall(WORD, folded)
        runs = (
            tuple(words[start : start + length])
            for start, first in enumerate(zip(*(words[index:] for index in range(WORDS)), strict=False))
            for length in self._lengths.get(first, ())
        )
        return self._leave_own((run, self._owners[run]) for run in runs if run in self._owners)

    def find_fields(self, value: Json) -> set[tuple[str, ...]]:
        """The same for each short field that is in a request, or in a part of one."""
        readings = list_readings("\0".join(list_texts(value))) if self._fields else ()
        return self._leave_own(
            (each.words, each.owners) for text in readings for each in self._fields.find(text)
        )

    def _leave_own(self, found: Iterable[tuple[tuple[str, ...], tuple[str, ...]]]) -> set[tuple[str, ...]]:
        """Words that the program's source holds show nothing. The source is searched as seldom as can be."""
        kept: set[tuple[str, ...]] = set()
        for words, owners in found:
            if owners not in kept and not self._is_own(" ".join(words)):
                kept.add(owners)
        return kept

    def locate(self, folded: str, name: str) -> tuple[int, int] | None:
        """Where the first run of this fixture stands in the text, or else its first field."""
        recent: deque[re.Match[str]] = deque(maxlen=LONGEST)
        for match in re.finditer(WORD, folded):
            recent.append(match)
            words = tuple(each[0] for each in recent)
            for length in range(WORDS, len(words) + 1):
                run = words[-length:]
                if name in self._owners.get(run, ()) and not self._is_own(" ".join(run)):
                    return recent[-length].start(), match.end()
        fields = (each for each in self._fields.find(folded, loosely=True) if name in each.owners)
        return next(
            ((each.start, each.end) for each in fields if not self._is_own(" ".join(each.words))), None
        )

    def attribute(self, found: set[tuple[str, ...]]) -> list[str]:
        """A footer that fixtures share does not count for all of them, if other words tell which it is."""
        certain = {owners[0] for owners in found if len(owners) == 1}
        names = certain.union(*(owners for owners in found if certain.isdisjoint(owners)))
        return [name for name in self.texts if name in names]
