"""Finds the characters of a line that a reader would not see, or would take for others.

Some always mislead: those that draw nothing, and those that Unicode calls a second spelling of another, as
U+212A is of K. Others depend on their company. A Cyrillic letter that looks like `a` is ordinary in a Russian
sentence, but misleads inside a Latin word or with no other Cyrillic near it.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from unicodedata import category, decomposition, east_asian_width, is_normalized, name

_BEYOND_ASCII = re.compile(r"[^ -~]")
# Letters, marks and symbols that fonts draw as blanks; Hangul's loose parts, which they draw as whole
# syllables; and U+FFFD, which a terminal also shows for bytes that it cannot decode.
_UNSEEN = re.compile(
    "[\u1100-\u11ff\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0\ufffc\ufffd\U00016fe4\U0001d159]"
)
# Unicode lists these as confusable, but prose is full of them and they have shapes of their own.
_TYPOGRAPHY = "\u2018\u2019\u201a\u201c\u201d\u201e\u2039\u203a\u2026\u00d7\u00b5\u02bb\u02bc"
_DASH = re.compile(r"(?<=[ \d])\u2013(?=[ \d])")
# Unlike <super> or <circle>, these variants can be drawn just as the plain character is.
_SAME_SHAPE = ("<compat>", "<font>", "<wide>", "<small>", "<isolated>", "<initial>", "<medial>", "<final>")
_MARKS_IN_A_ROW = 3  # more would spill into the lines above and below
_STRING = re.compile(r'[^"]+')  # so that one value of a JSON line cannot vouch for another
_ESCAPE_OR_WORD = re.compile(r"\\(?:u[0-9a-f]{4}|U[0-9a-f]{8}|[a-z])|([^\W_]+)")


def find_misleading(line: str) -> set[int]:
    """Their offsets."""
    if not _BEYOND_ASCII.search(line):
        return set()
    return {string.start() + at for string in _STRING.finditer(line) for at in _find_in(string[0])}


def _find_in(text: str) -> Iterator[int]:
    scripts = {_script(each) for each in set(text) if _is_telling(each)}
    in_latin_word = {
        at
        for word in _ESCAPE_OR_WORD.finditer(text)
        if word[1] and re.search("[A-Za-z]", word[1])
        for at in range(*word.span())
    }
    cluster, end = "", 0  # the last character that was shown, with its marks
    for match in _BEYOND_ASCII.finditer(text):
        character, at = match[0], match.start()
        is_mark = category(character)[0] == "M"
        if _always_misleads(character):
            shown = False
        elif is_mark:
            shown = at == end and _may_carry(cluster, character)
        elif _has_twin(character) and not _DASH.match(text, at):
            script = _script(character)
            shown = script in scripts and (script in ("LATIN", "WIDE") or at not in in_latin_word)
        else:
            shown = True
        if shown:
            cluster, end = cluster * is_mark + character, at + 1
        else:
            yield at


def _may_carry(cluster: str, mark: str) -> bool:
    """A vowel sign belongs on a letter of its script. A loose accent would pass for an accented letter."""
    return (
        0 < len(cluster) <= _MARKS_IN_A_ROW
        and _script(mark) == _script(cluster[0]) != "WIDE"
        and mark not in cluster
        and is_normalized("NFC", cluster + mark)
    )


def _is_telling(character: str) -> bool:
    """Whether it shows the reader that the text around it is in another language."""
    return (
        not character.isascii()
        and character.isalpha()
        and not _always_misleads(character)
        and not _has_twin(character)
    )


def _always_misleads(character: str) -> bool:
    return (
        category(character)[0] not in "LMNPS"
        or bool(_UNSEEN.match(character))
        or not is_normalized("NFC", character)
    )


@lru_cache(maxsize=4096)
def _has_twin(character: str) -> bool:
    """Whether it looks like an ASCII character, or is a variant of some other."""
    if character in _TYPOGRAPHY:
        return False
    return decomposition(character).startswith(_SAME_SHAPE) or character in _twins_of_ascii()


@cache
def _twins_of_ascii() -> frozenset[str]:
    from confusable_homoglyphs.confusables import confusables_data  # a megabyte, which most runs never need

    return frozenset(
        character.strip("\u200e")  # the table wraps right-to-left letters in this mark
        for character, twins in confusables_data.items()
        if any(len(twin["c"]) == 1 and twin["c"].isascii() for twin in twins)
    )


def _script(character: str) -> str:
    """The first word of its name. Chinese, Japanese and Korean share their signs, so they count as one."""
    if east_asian_width(character) in ("W", "F") and category(character) != "So":
        return "WIDE"
    script = re.split("[ -]", name(character, "").removeprefix("EXTENDED "))[0]
    # No living language needs a long s or a ligature, so no Latin letter vouches for them.
    return "OLD LATIN" if script == "LATIN" and decomposition(character).startswith("<compat>") else script
