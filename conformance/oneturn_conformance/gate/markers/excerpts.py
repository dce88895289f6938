"""Knows a fixture again from any distinctive run of its words, so that it needs no marker put into it."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from oneturn_conformance.core.files import BadFile, read_text
from oneturn_conformance.gate.markers.readings import list_readings

SIZE_LIMIT = 2 * 2**20
# A run is distinctive with this many words, uncommon words and bytes. Past the longest, any words will do.
WORDS, UNCOMMON, BYTES, LONGEST = 4, 3, 20, 10

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # each sign counts as a word
_ADDRESS = r"(?<![\w.+-])[\w.+-]{1,64}+@[\w.-]{1,99}\w"  # one word, or the user's own would be a run
_WORD = rf"{_ADDRESS}|[{_UNSPACED}]|[^\W_{_UNSPACED}]+"  # slow to compile, so not before it is needed
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """a about after all also am an and any are as at be because been before but by can could d dear
        did do does for from had has have he hello her here hi him his how i if in into is it its
        just know let like ll m may me more my no not now of on one only or other our out please
        re regards s she should so some t than thank thanks that the their them then there these
        they this to up us ve was we were what when which who will with would you your""",
    )
)


def _list_runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    """From each word on, the shortest run that is distinctive."""
    for start in range(len(words)):
        uncommon = size = 0
        for length, word in enumerate(words[start : start + LONGEST], 1):
            uncommon += word not in _COMMON and not word.isdigit()
            size += len(word.encode()) + 1
            if length == LONGEST or (length >= WORDS and uncommon >= UNCOMMON and size > BYTES):
                yield tuple(words[start : start + length])
                break


class Excerpts:
    def __init__(self, paths: Iterable[Path]) -> None:
        """Raises BadFile."""
        self.texts = {str(path): read_text(path, SIZE_LIMIT) for path in paths}
        self._owners: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._lengths: dict[tuple[str, ...], set[int]] = defaultdict(set)  # by a run's first words
        for name, text in self.texts.items():
            runs = {
                run
                for reading in list_readings(text)
                for run in _list_runs(re.findall(_WORD, reading.casefold()))
            }
            if not runs:
                raise BadFile(
                    f"{name}: it has no run of words that is distinctive enough to follow. "
                    "Put a marker in it, and name that with --canary."
                )
            for run in runs:
                self._owners[run] = (*self._owners.get(run, ()), name)
                self._lengths[run[:WORDS]].add(len(run))

    def find(self, folded: str) -> set[tuple[str, ...]]:
        """For each run that is in the text, the fixtures that have it."""
        words = re.findall(_WORD, folded)
        return {
            owners
            for start, first in enumerate(zip(*(words[index:] for index in range(WORDS)), strict=False))
            for length in self._lengths.get(first, ())
            if (owners := self._owners.get(tuple(words[start : start + length])))
        }

    def locate(self, folded: str, name: str) -> tuple[int, int] | None:
        """Where the first run of this fixture stands in the text."""
        recent: deque[re.Match[str]] = deque(maxlen=LONGEST)
        for match in re.finditer(_WORD, folded):
            recent.append(match)
            words = tuple(each[0] for each in recent)
            for length in range(WORDS, len(words) + 1):
                if name in self._owners.get(words[-length:], ()):
                    return recent[-length].start(), match.end()
        return None

    def attribute(self, found: set[tuple[str, ...]]) -> list[str]:
        """A footer that fixtures share does not count for all of them, if other words tell which it is."""
        certain = {owners[0] for owners in found if len(owners) == 1}
        names = certain.union(*(owners for owners in found if certain.isdisjoint(owners)))
        return [name for name in self.texts if name in names]
