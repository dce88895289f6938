"""Makes foreign text safe to show: nothing in it can move a cursor, hide, or pass for something else."""

import json
import re
from collections.abc import Callable
from unicodedata import category

from oneturn_conformance.core.glyphs import find_misleading

_SHORT = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
_BLANKS = "\u115f\u1160\u2800\u3164\uffa0"


def escape(character: str) -> str:
    code = ord(character)
    return _SHORT.get(character) or (f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}")


def _rewrite(line: str, write: Callable[[str], str]) -> str:
    if misleading := find_misleading(line):
        line = "".join(write(each) if at in misleading else each for at, each in enumerate(line))
    return _disarm(line)


def _disarm(text: str) -> str:
    """GitHub, Azure and TeamCity obey ##[...], ##vso[...] and the like wherever they stand in a line."""
    return re.sub(r"(?<=#)#(?=\w{0,20}\[)", lambda _: escape("#"), text)


def visible(text: str) -> str:
    """One line, with controls, look-alikes and every space but U+0020 written as escapes."""
    return _rewrite(text, escape)


def storable(text: str) -> str:
    """One safe line for a file that later releases compare with. Unlike `visible`, it can never change."""
    drawn = {each for each in set(text) if category(each)[0] in "LNPS" and each not in _BLANKS} | {" "}
    return _disarm("".join(each if each in drawn else escape(each) for each in text))


def visible_lines(text: str) -> str:
    """As `visible`, but line feeds stay."""
    return "\n".join(map(visible, text.split("\n")))


def visible_json(value: object, indent: int | None = 2) -> str:
    """JSON that means the same, with the same characters written as escapes."""
    lines = json.dumps(value, ensure_ascii=False, indent=indent).split("\n")
    return "\n".join(_rewrite(line, lambda character: json.dumps(character)[1:-1]) for line in lines)


def brief(value: object, limit: int = 160) -> str:
    """The start of a value, as JSON on one line."""
    text = json.dumps(value, ensure_ascii=False)
    return visible(text[:limit]) + ("..." if len(text) > limit else "")
