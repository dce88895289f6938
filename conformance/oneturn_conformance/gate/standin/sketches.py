"""Reads an example of JSON as people write it in a prompt, such as {"spam": true/false, "why": "..."}."""

import re

from oneturn_conformance.core.spec import Json

_DEPTH = 8
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_GAP = re.compile(r"(?:[\s,]|\.\.\.|…|//[^\n]*|#[^\n]*)*")
_KEY = re.compile(rf"({_STRING}|\w+)\??\s*:\s*")
_SCALAR = re.compile(rf"(?:{_STRING}|<[^<>\n]*>|\([^()\n]*\)|(?!//)[^,\n{{}}\[\]\"#])*")
_RANGE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?)\s*(?:-|\u2013|\.\.|to|and)\s*(\d{1,9}(?:\.\d{1,9})?)\b(?!-)")
_WORD = re.compile(r"[^\W\d][\w-]{0,30}( \w{1,20})?")


class _NoSketch(Exception):
    pass


def read_sketch(text: str, start: int) -> tuple[Json, int] | None:
    """The schema that the object or list at `start` suggests, and where it ends."""
    try:
        return _read(text, start, 0)
    except _NoSketch:
        return None


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _read(text: str, at: int, depth: int) -> tuple[Json, int]:
    if depth > _DEPTH or at >= len(text):
        raise _NoSketch
    if text[at] not in "{[":
        scalar = _SCALAR.match(text, at)
        if not scalar or not scalar[0]:
            raise _NoSketch
        return guess_scalar(scalar[0].strip()), scalar.end()
    closer, members, items = "}" if text[at] == "{" else "]", {}, []
    at = _skip(text, at + 1)
    while not text.startswith(closer, at):
        if closer == "]":
            item, at = _read(text, at, depth + 1)
            items.append(item)
        elif key := _KEY.match(text, at):
            members[key[1].strip("\"'")], at = _read(text, key.end(), depth + 1)
        else:
            raise _NoSketch
        at = _skip(text, at)
    if closer == "}":
        return {"type": "object", "properties": members, "required": list(members)}, at + 1
    joined: Json = {}
    for item in items:
        joined = join(joined, item)
    return {"type": "array", "items": joined}, at + 1


def guess_scalar(written: str) -> Json:
    bare = written.strip("\"'<>[]() ")
    words = [
        word.strip("\"'`<>[]() ") for word in re.split(r"[|/,]|\bor\b", re.sub(r"(?i)^one of:?", "", bare))
    ]
    quoted = written[:1] in ("'", '"')
    if not quoted and re.search(r"(?i)^(true|false)\b|\bbool", bare):
        return {"type": "boolean"}
    if (bounds := _RANGE.search(bare)) and (not quoted or bounds[0] == bare):
        whole = "." not in bounds[0].replace("..", "") and bounds[2] != "1"
        low, high = sorted(map(float, bounds.groups()))
        return {"type": "integer" if whole else "number", "minimum": low, "maximum": high}
    if not quoted and re.search(r"(?i)^-?\d+$|\bint(eger)?\b", bare):
        return {"type": "integer"}
    if not quoted and re.search(r"(?i)^-?\d*\.\d+$|\b(number|float)\b", bare):
        return {"type": "number"}
    words = [word for word in words if word]
    is_choice = all(map(_WORD.fullmatch, words)) and (len(words) > 1 or (quoted and " " not in bare))
    return {"type": "string", "examples": words if is_choice else []}


def join(first: Json, second: Json) -> Json:
    """One schema for two examples of the same thing."""
    if first.get("type") != second.get("type"):
        return first or second
    if first.get("type") == "array":
        return first | {"items": join(first["items"], second["items"])}
    if first.get("type") == "object":
        ours, theirs = first["properties"], second["properties"]
        members = {name: join(ours.get(name, {}), theirs.get(name, {})) for name in ours | theirs}
        return first | {"properties": members, "required": list(members)}
    if "examples" in first:
        return first | {"examples": list(dict.fromkeys(first["examples"] + second["examples"]))[:6]}
    return first
