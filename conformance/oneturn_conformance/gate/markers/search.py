"""Finds markers in a JSON value: in any string or key, in any case, however the sender encoded it."""

import marshal
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import point
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.markers.excerpts import Excerpts
from oneturn_conformance.gate.markers.media import Media, is_media
from oneturn_conformance.gate.markers.readings import list_readings

_FRAMES, _FRAME_SIZE = 32, 2**16


def _compile(marker: str) -> re.Pattern[str]:
    """Text is wrapped and made into slugs. Only a marker with a digit is still distinctive as a slug."""
    gap, loose = (r"[-_\s]+", r"[-_+\s]{0,9}") if re.search(r"\d", marker) else (r"\s+", r"[+\s]{1,99}")
    pieces = re.split(rf"(?<=[^\W_]){gap}(?=[^\W_])", marker.casefold())
    return re.compile(loose.join(map(re.escape, pieces)))


def _holds_verbatim(value: Json, text: str) -> bool:
    """It goes from the end, where the latest turn is."""
    waiting = [value]
    while waiting:
        if type(item := waiting.pop()) is str:
            if text in item:
                return True
        elif type(item) is dict:
            waiting += item.values()
        elif type(item) is list:
            waiting += item
    return False


class Markers:
    def __init__(
        self,
        texts: Iterable[str],
        files: Sequence[Path] = (),
        *,
        follows_answers: bool = False,
        is_own: Callable[[str], bool] = lambda phrase: False,
    ) -> None:
        """With `follows_answers`, derived markers count too. Raises BadFile.

        `is_own` says whether the program's source holds a phrase, given as `fold_words` writes it.
        """
        self.excerpts = Excerpts((each for each in files if not is_media(each)), is_own)
        self._media = Media(filter(is_media, files))
        self.names: tuple[str, ...] = ()  # the user's markers
        self._follows_answers = follows_answers
        self._patterns: dict[str, re.Pattern[str]] = {}
        self._longer: dict[str, list[re.Pattern[str]]] = {}  # the other markers that hold this one
        self._frames: dict[str | bytes, Sequence[str]] = {}
        self.add(*texts)

    def add(self, *texts: str) -> None:
        """They count from the next search on, so a run can gain markers as it goes."""
        self._patterns |= {text: _compile(text) for text in texts}
        self.names = (*self._patterns, *self.excerpts.texts, *self._media.spellings)
        self._longer = {
            text: [
                longer
                for other, longer in self._patterns.items()
                if text.casefold() in other.casefold() and not longer.search(text.casefold())
            ]
            for text in self._patterns
        }
        self._frames = {}

    def find(self, value: Json, likely: Json = None) -> Sequence[str]:
        """The user's markers come first. `likely` is the part of the value to look at first."""
        if not self.names:
            return ()
        # Most markers stand as they were given, and then nothing needs to be decoded.
        found = []
        for text, longer in self._longer.items():
            if not longer and _holds_verbatim([value, likely], text):
                found.append(text)
        if len(found) == len(self.names) and not self._follows_answers:
            return found
        return self._search(value, set(found))

    def holds_all(self, text: str) -> bool:
        """Whether the user's markers all stand in it as they were given, so that none is left to seek."""
        return not self.names or all(name in text and self._longer.get(name) == [] for name in self.names)

    def find_in_frame(self, frame: Json) -> Sequence[str]:
        """Most requests have the same few frames, so their results are kept."""
        key = frame if type(frame) is str else marshal.dumps(frame, 2)  # the fastest key that is exact
        if (known := self._frames.get(key)) is None:
            known = self.find(frame)
            if len(key) <= _FRAME_SIZE:
                self._frames = {key: known} | (self._frames if len(self._frames) < _FRAMES else {})
        return known

    def _search(self, value: Json, found: set[str]) -> Sequence[str]:
        owners = self.excerpts.find_fields(value)
        words: list[str] = []
        for reading in map(str.casefold, list_readings(value)):
            found.update(
                [text for text in self._patterns if text not in found and self._holds(reading, text)]
            )
            if self.excerpts.texts:
                owners |= self.excerpts.find(reading)
            if self._follows_answers:
                words += derived.find(reading)
        own = [text for text in self._patterns if text in found]
        return [*own, *self.excerpts.attribute(owners), *self._media.find(value), *dict.fromkeys(words)]

    def _holds(self, reading: str, text: str) -> bool:
        if not self._patterns[text].search(reading):
            return False
        for longer in self._longer[text]:
            reading = longer.sub("\0", reading)
        return bool(self._patterns[text].search(reading))

    def find_span(self, folded: str, marker: str) -> tuple[int, int] | None:
        if marker in self.excerpts.texts:
            return self.excerpts.locate(folded, marker)
        match = re.search(self._patterns.get(marker) or re.escape(marker), folded)
        return match.span() if match else None

    def locate(self, value: Json, text: str) -> str:
        """A pointer to the top-level field that holds the marker."""
        keys = (
            [key for key, item in value.items() if text in self.find({key: item})]
            if type(value) is dict
            else []
        )
        return point("", keys[0]) if keys else ""
