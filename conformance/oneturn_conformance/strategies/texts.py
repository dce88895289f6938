"""Texts that find the places where languages disagree."""

from collections.abc import Sequence
from functools import cache

from hypothesis import strategies as st

from oneturn_conformance.core.spec import Json

WHITE_SPACE = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
NEAR_WHITE_SPACE = "\x1c\x1d\x1e\x1f\u180e\u200b\ufeff"
BREAKS = ["\n", "\r\n", *"\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"]
_PIECES = [
    "a",
    " ",
    "\n",
    "é",
    "😀",
    "e\u0301",
    "锁",
    "…",
    "b c",
    "  ",
    "\r\n",
    "İ",
    "ß",
    '"',
    "\\",
    "$&",
    "%s",
    "{x}",
    "0",
]
_FORGERIES = [
    *(
        "### Work",
        "## Lessons",
        "## Current work",
        "before: ",
        "after: ",
        "[a] lesson: q -> consequence: c",
        "[a] q",
    ),
    *(" (declared: applies)", " (declared: skip)", "declared", "DECLARED", ":", "(", "]", "| ", " -> ", "; "),
]
_IDS = [
    "a",
    "b",
    "c",
    "A",
    " a",
    "a ",
    "ab",
    "",
    "7",
    "07",
    "10",
    "é",
    "e\u0301",
    "😀",
    "__proto__",
    "constructor",
]
_FILLERS = st.sampled_from("xé😀")


def joined(pieces: Sequence[str], most: int) -> st.SearchStrategy[str]:
    """Some of the pieces, joined. A letter stands for each: one text is cheaper to draw than a list."""
    table = {0x100 + index: piece for index, piece in enumerate(pieces)}
    return st.text("".join(map(chr, table)), max_size=most).map(lambda letters: letters.translate(table))


@cache
def texts(forged: bool = False) -> st.SearchStrategy[str]:
    """Short text. It has no NUL, which a process argument or a setting cannot carry."""
    pieces = [*_PIECES * 3, *WHITE_SPACE, *NEAR_WHITE_SPACE, *_FORGERIES]
    forgeries = [*BREAKS, *_FORGERIES * 4, *(end + line for end in BREAKS for line in _FORGERIES[:6])]
    # Asking for the codec UTF-8 gives the same characters, but costs Hypothesis seconds at each start.
    anything = st.text(st.characters(exclude_categories=["Cs"], min_codepoint=1), max_size=4)
    return st.one_of(joined(pieces, 8), joined(forgeries if forged else _PIECES, 6), anything)


@st.composite
def _long(draw: st.DrawFn, limit: int, forged: bool, from_end: bool) -> str:
    """Odd text, a filler, and odd text again, sized so that the cut falls in or beside the odd text."""
    kept, odd = draw(texts(forged)), draw(texts(forged))
    room = limit - len(kept) - draw(st.integers(-1, len(odd) + 3))
    filler = draw(_FILLERS) * max(room, 0)
    return odd + filler + kept if from_end else kept + filler + odd


@cache
def texts_around(limit: int, forged: bool = False, from_end: bool = False) -> st.SearchStrategy[str]:
    return texts(forged) | _long(limit, forged, from_end)


@st.composite
def clips(draw: st.DrawFn) -> Json:
    limit = draw(st.integers(0, 12) | st.integers(0, 5000))
    return {"text": draw(texts() | _long(limit, False, False)), "limit": limit}


@cache
def id_pools() -> st.SearchStrategy[list[str]]:
    """A few ids to draw from, so that they repeat and nearly match."""
    return st.lists(st.sampled_from(_IDS), min_size=1, max_size=6, unique=True)
