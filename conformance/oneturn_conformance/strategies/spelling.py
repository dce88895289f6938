"""JSON built as text, since its spelling matters: escapes, near names, and slips of syntax."""

import json
import re

from oneturn_conformance.strategies.dice import Dice

_PUNCTUATION = re.compile(r'"(?:[^"\\]|\\.)*"|([][{}:,])')
_EXTRAS = [*",}]; \ufeff\xa0\f\v'", "NaN", "//\n", "/**/", "```", "{}"]
# What some lenient parser reads as a value.
_LENIENT = [
    "NULL",
    "True",
    ".5",
    "1.",
    "+1",
    "01",
    "0x1",
    '"\\\'"',
    '"\\x41"',
    '"\t"',
    "'a'",
    "[1,]",
    '{"a":1,}',
    *(
        f'"\\u{digits}"'
        for digits in ("004\u0131", "00\u01641", "\uff10041", "+041", "-041", " 041", "41", "{41}")
    ),
    '"\\U0041"',
    "1_0",
    "\u0661",
]
# Past what some parser allows by default: in the length of a number, a name or a text, and in depth.
_LARGE = [
    *(
        f'"x":{number}'
        for number in ("0." + "3" * 1100, "1." + "0" * 5000, "1e" + "0" * 1100 + "1", "9" * 300)
    ),
    f'"{"n" * 50_001}":0',
    f'"x":"{"t" * 70_000}"',
    '"x":' + "[" * 90 + "]" * 90,
]


def string(dice: Dice, value: str) -> str:
    """With few escapes, or with one for everything that is not ASCII, or for a letter too."""
    style = dice.below(8)
    if style == 7 and value[:1].isalpha() and value.isascii():
        return f'"\\u{ord(value[0]):04X}{json.dumps(value[1:])[1:]}'
    return json.dumps(value, ensure_ascii=style > 4)


def near_name(dice: Dice, name: str) -> str:
    """Another name, which some library takes for this one."""
    camel = re.sub("_(.)", lambda match: match[1].upper(), name)
    snake = re.sub("[A-Z]", lambda match: "_" + match[0].lower(), name)
    near = [name.upper(), name.capitalize(), name + " ", name.replace("s", "\u017f"), camel, snake]
    return dice.pick([each for each in near if each != name])


def punctuation(text: str) -> list[re.Match[str]]:
    return [match for match in _PUNCTUATION.finditer(text) if match[1]]


def spoil(dice: Dice, text: str) -> str:
    """One slip in the syntax. Never inside a string or a number, where it could reach what is left open."""
    at = dice.pick([match.start() for match in punctuation(text)] or [0])
    extra, head, tail = dice.pick(_EXTRAS), text[:at], text[at:]
    lenient = text.replace("{", f'{{"x":{dice.pick(_LENIENT)},', 1)
    return dice.pick([head, head + tail[1:], head + extra + tail, text + extra, extra + text, lenient])


def stretch(dice: Dice, text: str) -> str:
    """Adds a member that is large, and is JSON all the same."""
    return text.replace("{", "{" + dice.pick(_LARGE) + "," * (not text.startswith("{}")), 1)


def repeat_key(dice: Dice, text: str) -> str:
    """Adds a member to one object, under a name that it may have already."""
    at = dice.pick([match.end() for match in punctuation(text) if match[0] == "{"] or [0])
    key = dice.pick(["id", "applies", "\\u0069d", "grade", "a", "\\u0061", "ID", "other"])
    return f'{text[:at]}"{key}":0,{text[at:]}'
