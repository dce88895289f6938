"""Makes foreign text safe to show: nothing in it can move a cursor, reorder a line or hide."""

import json
import re
from unicodedata import category

_BEYOND_ASCII = re.compile(r"[^ -~]")
_SHORT = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
# Letters and symbols that fonts draw as blanks.
_BLANKS = "\u115f\u1160\u2800\u3164\uffa0"


def escape(character: str) -> str:
    code = ord(character)
    return _SHORT.get(character) or (f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}")


def _show(match: re.Match[str]) -> str:
    character = match[0]
    drawn = category(character)[0] in "LNPS" and character not in _BLANKS
    return character if drawn else escape(character)


def _disarm(text: str) -> str:
    """GitHub, Azure and TeamCity obey ##[...], ##vso[...] and the like wherever they stand in a line."""
    return re.sub(r"(?<=#)#(?=\w{0,20}\[)", lambda _: escape("#"), text)


def visible(text: str) -> str:
    """One line, with controls, marks and every space but U+0020 written as escapes."""
    return _disarm(_BEYOND_ASCII.sub(_show, text))


def visible_lines(text: str) -> str:
    """As `visible`, but line feeds stay."""
    return "\n".join(map(visible, text.split("\n")))


def visible_json(value: object, indent: int | None = 2) -> str:
    """JSON that means the same, with the same characters written as escapes."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    hidden = {character for character in set(text) - {"\n"} if visible(character) != character}
    return _disarm(text.translate({ord(character): json.dumps(character)[1:-1] for character in hidden}))


def brief(value: object, limit: int = 160) -> str:
    """The start of a value, as JSON on one line."""
    text = json.dumps(value, ensure_ascii=False)
    return visible(text[:limit]) + ("..." if len(text) > limit else "")
