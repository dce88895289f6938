"""A short string that matches a regular expression. Look-arounds and back-references are ignored."""

import re
import string
from importlib import import_module
from typing import Any

# The standard library's own parser, under this name since Python 3.11. It has no type stubs.
_parser = import_module("re._parser")

LONGEST = 10_000
_ALPHABET = string.ascii_lowercase + string.digits + string.ascii_uppercase + " " + string.punctuation
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}


def match_pattern(pattern: str, shortest: int) -> str:
    tree = _parser.parse(pattern)
    text = _spell(tree, 1)
    for repeats in range(2, min(shortest, 300) + 1):
        if len(text) >= shortest:
            break
        text = _spell(tree, repeats)
    return text


def _spell(tree: Any, repeats: int) -> str:
    text = ""
    for operation, argument in tree:
        match str(operation):
            case "LITERAL":
                text += chr(argument)
            case "ANY" | "NOT_LITERAL":
                text += "b" if argument == ord("a") else "a"
            case "IN":
                text += _choose(argument)
            case "BRANCH":
                text += _spell(argument[1][0], repeats)
            case "SUBPATTERN":
                text += _spell(argument[3], repeats)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, inner = argument
                text += (_spell(inner, repeats) * min(max(least, repeats), most, LONGEST))[:LONGEST]
    return text[:LONGEST]


def _choose(members: Any) -> str:
    negated = str(members[0][0]) == "NEGATE"
    for character in _ALPHABET:
        if any(_holds(str(kind), value, character) for kind, value in members) != negated:
            return character
    kind, value = members[-1]
    return chr(value[0] if str(kind) == "RANGE" else value if str(kind) == "LITERAL" else 0x20)


def _holds(kind: str, value: Any, character: str) -> bool:
    if kind == "CATEGORY":
        name = str(value)
        return bool(re.match(_CATEGORIES[name.rpartition("_")[2]], character)) != ("_NOT_" in name)
    if kind == "RANGE":
        return bool(value[0] <= ord(character) <= value[1])
    return kind == "LITERAL" and value == ord(character)
