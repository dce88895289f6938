"""Makes foreign text safe to show: nothing in it can move a cursor, reorder a line or hide."""

import re

_BEYOND_ASCII = re.compile(r"[^ -~]")
_SHORT = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
# Letters and symbols that fonts draw as blanks.
_BLANKS = "\u115f\u1160\u2800\u3164\uffa0"


def escape(character: str) -> str:
    code = ord(character)
    return _SHORT.get(character) or (f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}")


def _show(match: re.Match[str]) -> str:
    from unicodedata import category

    character = match[0]
    drawn = category(character)[0] in "LNPS" and character not in _BLANKS
    return character if drawn else escape(character)


def visible(text: str) -> str:
    """One line, with controls, marks and every space but U+0020 written as escapes."""
    return _BEYOND_ASCII.sub(_show, text)


def visible_lines(text: str) -> str:
    """As `visible`, but line feeds stay."""
    return "\n".join(map(visible, text.split("\n")))
