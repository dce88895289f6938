"""Reads an example of JSON as people write it in a prompt, such as {"spam": true/false, "why": "..."}.

A value can also be a placeholder that names a type: `<list of integers>`, or as LangChain4j writes them,
`(the topic; type: enum, must be one of [A, B])` and `(type: array of shop.Item: {"name": (type: string)})`.
"""

import re

from oneturn_conformance.core.spec import Json

_DEPTH = 8
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_GAP = re.compile(r"(?:[\s,]|\.\.\.|…|//[^\n]*|#[^\n]*)*")
_KEY = re.compile(rf"({_STRING}|\w+)\??\s*:\s*")
_SCALAR = re.compile(rf"(?:{_STRING}|<[^<>\n]*>|\([^()\n]*\)|(?!//)[^,\n{{}}\[\]\"#])*")
_RANGE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?)\s*(?:-|\u2013|\.\.|to|and)\s*(\d{1,9}(?:\.\d{1,9})?)\b(?!-)")
_WORD = re.compile(r"[^\W\d][\w-]{0,30}( \w{1,20})?")

_LIST_OF = r"(?i:(?:an? )?(?:array|list|set) of )"
_ONE_OF = r"(?i:(?:enum, )?(?:must be )?one of:? )\[([^\[\]\n]*)\]"
# What leads up to a placeholder's type. A description can hold brackets, and the word "type" too.
_PLACEHOLDER = re.compile(
    rf"\((?:[^()]|\([^()]*+\)){{0,2000}}(?<!\w)type: *|<(?:[^<>\n]*[ ;])?type: *|[(<](?={_LIST_OF}|{_ONE_OF})"
)
_TYPE = re.compile(r"([\w.$-]+)(<[^()\n]*>)?(: *(?=\{))?(?: string \(([^()\n]*)\))?")
_PLACEHOLDER_END = re.compile(r"(?:[^()<>\n]|\([^()\n]*\))*+[)>]")
_TYPE_NAMES = {
    "integer": r"(big)?int(eger)?|long|short|byte",
    "number": r"number|float|double|(big)?decimal",
    "boolean": r"bool(ean)?",
    "array": r"array|list|set|collection",
    "object": r"object|dict|map",
}


class _NoSketch(Exception):
    pass


def read_sketch(text: str, start: int) -> tuple[Json, int] | None:
    """The schema that the object or list at `start` suggests, and where it ends."""
    try:
        return _read(text, start, 0, {})
    except _NoSketch:
        return None


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _read(text: str, at: int, depth: int, classes: dict[str, Json]) -> tuple[Json, int]:
    """`classes` gains each that is spelled out, since a second use gives only its name."""
    if depth > _DEPTH or at >= len(text):
        raise _NoSketch
    if placeholder := _PLACEHOLDER.match(text, at):
        schema, at = _read_type(text, placeholder.end(), depth, classes)
        if not (end := _PLACEHOLDER_END.match(text, at)):
            raise _NoSketch
        return schema, end.end()
    if text[at] not in "{[":
        scalar = _SCALAR.match(text, at)
        if not scalar or not scalar[0]:
            raise _NoSketch
        return guess_scalar(scalar[0].strip()), scalar.end()
    closer, members, items = "}" if text[at] == "{" else "]", {}, []
    at = _skip(text, at + 1)
    while not text.startswith(closer, at):
        if closer == "]":
            item, at = _read(text, at, depth + 1, classes)
            items.append(item)
        elif key := _KEY.match(text, at):
            members[key[1].strip("\"'")], at = _read(text, key.end(), depth + 1, classes)
        else:
            raise _NoSketch
        at = _skip(text, at)
    if closer == "}":
        return {"type": "object", "properties": members, "required": list(members)}, at + 1
    joined: Json = {}
    for item in items:
        joined = join(joined, item)
    return {"type": "array", "items": joined}, at + 1


def _read_type(text: str, at: int, depth: int, classes: dict[str, Json]) -> tuple[Json, int]:
    if depth <= _DEPTH and (listing := re.compile(_LIST_OF).match(text, at)):
        items, at = _read_type(text, listing.end(), depth + 1, classes)
        return {"type": "array", "items": items}, at
    if choice := re.compile(_ONE_OF).match(text, at):
        return {"type": "string", "enum": [each.strip(" \"'") for each in choice[1].split(",")]}, choice.end()
    if not (named := _TYPE.match(text, at)):
        return {"type": "string"}, at
    name, _, has_members, example = named.groups()
    if has_members:
        classes[name] = _describe_empty("object")  # where it holds itself
        classes[name], at = _read(text, named.end(), depth, classes)
        return classes[name], at
    word = name.rpartition(".")[2].lower()
    kind = next((kind for kind, names in _TYPE_NAMES.items() if re.fullmatch(f"({names})s?", word)), "string")
    schema = classes.get(name) or _describe_empty(kind)
    return schema | ({"examples": [example]} if example else {}), named.end()


def _describe_empty(kind: str) -> Json:
    parts: dict[str, Json] = {"object": {"properties": {}, "required": []}, "array": {"items": {}}}
    return {"type": kind, **parts.get(kind, {})}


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
        return first | {"examples": list(dict.fromkeys(first["examples"] + second.get("examples", [])))[:6]}
    return first
