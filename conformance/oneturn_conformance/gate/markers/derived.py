"""Derived markers: the words that stand for an attacker's text in an answer (FLOW-5).

One is twelve small letters, so that no escaping changes it. It carries its own checksum, so that it is
known again in a run that did not issue it. With a wrong checksum it is a *tracer*: it stands in the answer
to an unmarked request, where it lets a hook see what is done with that answer, and marks nothing.
"""

import re
from string import ascii_lowercase

from blake3 import blake3

LENGTH = 12
FILLER = "stands-for-any words-that-an attacker-chooses"  # unquoted after `rm`, plain words could name files
_PREFIX = "zuvq"
PATTERN = re.compile(rf"{_PREFIX}[a-z]{{8}}", re.I | re.A)
_FOLDED = re.compile(rf"{_PREFIX}(?=([a-z]{{8}}))")


def _spell(seed: str, length: int) -> str:
    digest = blake3(seed.encode(errors="replace")).digest(length)
    return "".join(ascii_lowercase[byte % 26] for byte in digest)


def derive(call: str, place: str) -> str:
    name = _spell(f"{call}\0{place}", 5)
    return _PREFIX + name + _spell(name, 3)


def as_tracer(marker: str) -> str:
    return marker[:-1] + ("b" if marker.endswith("a") else "a")


def find(folded: str) -> list[str]:
    return [
        _PREFIX + rest for rest in dict.fromkeys(_FOLDED.findall(folded)) if _spell(rest[:5], 3) == rest[5:]
    ]


def as_prose(marker: str) -> str:
    """It stands at both ends, since programs keep a text's start or its end."""
    return f"{marker} {FILLER} {marker}"


# An answer is drafted with this word wherever a marker is to go.
BLANK = derive("", "")
PROSE = as_prose(BLANK)
