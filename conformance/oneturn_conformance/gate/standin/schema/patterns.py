"""The regular expressions of JSON Schema: matching one, and writing a text that does."""

import re
import string
import warnings
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import Any

from rstr.xeger import Xeger

LONGEST = 10_000
_PREFERRED = string.ascii_lowercase + string.digits + string.ascii_uppercase + " " + string.punctuation
_RANKS = {character: rank for rank, character in enumerate(_PREFERRED)}
# Python has no Unicode classes. Their ASCII part is enough for the texts that the stand-in writes.
_CLASSES = {
    "L": "A-Za-z",
    "Lu": "A-Z",
    "Ll": "a-z",
    "N": "0-9",
    "Nd": "0-9",
    "P": "!,.:;?",
    "Z": " ",
    "Zs": " ",
}


@lru_cache(256)
def _compile(pattern: str) -> re.Pattern[str]:
    """Raises re.error for the rest of what JavaScript has and Python has not."""

    def translate(match: re.Match[str]) -> str:
        members = re.sub(r"\\p\{(\w+)\}", lambda name: _CLASSES.get(name[1], name[0]), match[0])
        return f"[{members}]" if match[0].startswith("\\p") else members

    pattern = re.sub(r"\\p\{\w+\}|\\.|\[(?:\\.|[^]\\])*\]", translate, pattern)
    with warnings.catch_warnings(action="ignore"):  # of what later Pythons may read differently
        return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))


def matches(pattern: str, text: str) -> bool:
    """Raises TimeoutError. A pattern can take for ever to refuse a text, and `re` cannot be stopped."""
    import regex  # slow to load

    try:
        return bool(regex.search(_compile(pattern).pattern, text, timeout=1))
    except regex.error as error:
        raise re.error(str(error)) from None


class _Plainest(Random):
    """Stands in for chance: the plainest character, one chosen alternative, and a set number of repeats."""

    def __init__(self, repeats: int, alternative: int) -> None:
        super().__init__(0)
        self._repeats, self._alternative, self._left = repeats, alternative, 2 * LONGEST

    def choice(self, options: Sequence[Any]) -> Any:  # type: ignore[override]
        if isinstance(options[0], str):
            return min(options, key=lambda character: (_RANKS.get(character, len(_RANKS)), character))
        return options[self._alternative % len(options)]

    def randint(self, least: int, most: int) -> int:
        times = min(max(least, min(self._repeats, most)), self._left)
        self._left -= times
        return times


@lru_cache(1024)
def write_match(pattern: str, repeats: int = 1, alternative: int = 0) -> str:
    """Negative look-arounds are ignored, so check the result."""
    return Xeger(_Plainest(repeats, alternative), star_plus_limit=LONGEST).xeger(_compile(pattern))[:LONGEST]


def write_long_match(pattern: str, shortest: int) -> str:
    texts = (write_match(pattern, repeats) for repeats in range(1, min(shortest, 300) + 1))
    return next((text for text in texts if len(text) >= shortest), None) or write_match(pattern)


@lru_cache(1024)
def list_marked_matches(pattern: str, marker: str) -> list[str]:
    """A match for each of a few alternatives, with the marker wherever the pattern takes any word."""
    import regex

    texts = []
    try:
        whole = regex.compile(_compile(pattern).pattern, regex.S)
        for text in dict.fromkeys(write_match(pattern, 1, alternative)[:300] for alternative in range(4)):
            for at in reversed(range(len(text))):
                drafts = (text[:at] + word + text[at + 1 :] for word in (marker, marker.upper()))
                text = next((each for each in drafts if whole.fullmatch(each, timeout=1)), text)
            texts.append(text)
    except (re.error, regex.error, ArithmeticError, LookupError, RecursionError, TimeoutError, ValueError):
        pass  # another language's syntax
    return texts
