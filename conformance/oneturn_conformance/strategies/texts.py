"""Texts that find the places where languages disagree."""

from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies.dice import Dice, as_strategy

WHITE_SPACE = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
NEAR_WHITE_SPACE = "\x1c\x1d\x1e\x1f\u180e\u200b\ufeff"
BREAKS = ["\n", "\r\n", *"\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"]
SEPARATORS = ["", *"|:,; \n/", "\nafter: "]
# The texts of a group are all different, and some library takes them for the same.
TWINS = [
    ["a", "b", "c", "d", "e", "f"],
    ["a", "A", " a", "a ", "ab", ""],
    ["7", "07", "7.0", "10", "1e1", "9"],
    ["é", "e\u0301", "É", "e"],
    ["k", "K", "\u212a", "s", "\u017f", "ß", "ss"],
    ["i", "I", "İ", "\u0131"],
    ["😀", "😁", "\uffff", "\uff21"],
    ["a", "a\ufffd", "\ufeffa", "a\x7f"],
    ["a\r\nb", "a\nb", "a b", "a\u2028b"],
    ["->", "-&gt;", "-\\u003e", "&", "&amp;"],
    ["A", "%41", "%s", "%", "%%", "{0}"],
    ["$", "$$", "$1", "$&", "${x}"],
    ["\\", "\\\\", "\\n", "\n", '"', "'"],
    ["a.c", "abc", "a*", "[a]", "a"],
    ["a,b", "a|b", "a:b", "a/b", "a", "b"],
    ["a]", "a\\u005d", "a(", "a"],
    ["__proto__", "constructor", "null"],
]
_PLAIN = ["a", " ", "\n", "b c", "  ", "é", "😀", "锁", "…", "0", "<", "{x}", "{}"]
_AWKWARD = [text for group in TWINS for text in group if text]
_SPACES: list[str] = [*WHITE_SPACE, *NEAR_WHITE_SPACE]
_LINES = [
    "### Work",
    "## Lessons",
    "## Current work",
    "before: ",
    "after: ",
    "[a] lesson: q -> consequence: c",
]
_MARKS = [" (declared: applies)", " (declared: skip)", "declared", ":", "(", "]", "| ", " -> ", "; "]
_WORDS = ["lesson", "declared", "DECLARED", "Lesson", "le\u017fson"]
_CODE_POINTS = [(0x20, 0x7F), (1, 0x100), (0x100, 0xD800), (0xE000, 0x10000), (0x10000, 0x110000)]


def space(dice: Dice) -> str:
    """One character of white space, or one that some library takes for it."""
    return dice.pick(_SPACES)


def _forgery(dice: Dice) -> str:
    match dice.below(4):
        case 0:
            return dice.pick(_MARKS)
        case 1:
            return dice.pick(BREAKS)
        case 2:
            return dice.pick(BREAKS) + dice.pick(_LINES)
    return dice.pick(["", *"zZ_9é("]) + dice.pick(_WORDS) + dice.mostly([""], _SPACES, 2) + ":"


def _piece(dice: Dice, forged: bool) -> str:
    kind = dice.below(16 if forged else 10)
    if kind < 3:
        return dice.pick(_PLAIN)
    if kind < 7:
        return dice.pick(_AWKWARD)
    if kind == 7:
        return space(dice)
    if kind == 8:
        low, high = dice.pick(_CODE_POINTS)
        return chr(low + dice.below(high - low))
    return _forgery(dice)


def text(dice: Dice, forged: bool = False) -> str:
    """Short text. It has no NUL, which a process argument or a setting cannot carry."""
    return "".join(dice.some(lambda: _piece(dice, forged), 3, 10))


def text_around(dice: Dice, limit: int, forged: bool = False, from_end: bool = False) -> str:
    """At times odd text, a filler, and odd text again, sized so that the cut falls in or beside odd text."""
    kept = text(dice, forged)
    if not dice.one_in(4):
        return kept
    odd = text(dice, forged)
    filler = dice.pick("xé😀") * (limit - len(kept) + 1 - dice.below(len(odd) + 5))
    return odd + filler + kept if from_end else kept + filler + odd


def clip(dice: Dice) -> Json:
    limit = dice.below(dice.pick([4, 13, 5001]))
    return {"text": text_around(dice, limit), "limit": limit}


def id_pool(dice: Dice) -> list[str]:
    """A few ids to draw from, in no order, so that they repeat and nearly match."""

    def group() -> list[str]:
        twins = dice.pick(TWINS)
        return [dice.pick(twins), *dice.some(lambda: dice.pick(twins), 3, 6)]

    return list(dict.fromkeys(id for ids in [group(), *dice.some(group, 1, 4)] for id in ids))


def known_ids(dice: Dice, pool: list[str]) -> list[str]:
    return dice.some(lambda: dice.pick(pool), 3, 12) if dice.one_in(2) else pool


texts = as_strategy(text)
id_pools = as_strategy(id_pool)
