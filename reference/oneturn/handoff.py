"""What a privileged call may be told of a quarantined answer (spec/handoff.md)."""

import json
import re
from operator import ge, gt, le, lt
from typing import Any, cast

from oneturn.answer import Schema
from oneturn.prediction import Reply
from oneturn.reply import DECODER
from oneturn.unwrapping import split_objects, unwrap

DEPTH_LIMIT = 64
Fit = tuple[int, int, Any]  # how many values are kept, how many of them are respelled, and the narrowed value
_MISFIT: Fit = (0, 0, None)
_FENCE = re.compile(r"```(?:json|JSON)?(.*)```", re.DOTALL)
_BOUNDS = {"minimum": ge, "maximum": le, "exclusiveMinimum": gt, "exclusiveMaximum": lt}
_TYPES: dict[str, list[type]] = {"null": [type(None)], "boolean": [bool], "integer": [int]}
_TYPES |= {"number": [int, float], "object": [dict], "array": [list]}
_UPPER_CASE_TYPES = {name.upper(): name for name in _TYPES}
_SHAPES = dict.fromkeys([*_BOUNDS, "minItems", "maxItems"], "number") | {"properties": "object"}
_SHAPES |= dict.fromkeys(["anyOf", "oneOf", "allOf", "enum", "required", "prefixItems"], "array")
_EMPTY: Schema = {"type": [], "branches": [], "members": {}, "items": []}  # the form that nothing fits
_spell = json.JSONEncoder(sort_keys=True).encode


def narrow(schema: Schema, answer: str | Reply | None) -> dict[str, Any] | None:
    """The answer's closed values, or None if it does not fit. Each string is the schema's (HANDOFF-1)."""
    if not isinstance(answer, str | Reply | None):
        raise TypeError(f"'answer' must be JSON text or a Reply, and got a {type(answer).__name__}")
    closed, known = _read_places(schema)[0], dict[object, Fit]()

    def best(place: str, value: Any, depth: int) -> Fit:
        if (key := (place, id(value), depth)) not in known:  # or nested unions would take exponential time
            forms = _forms(closed, place) if depth <= DEPTH_LIMIT else []
            fits = [_respell(forms, value), *(fit(form, value, depth) for form in forms)]
            known[key] = max(fits, key=lambda each: (each[0], -each[1]))  # HANDOFF-9
        return known[key]

    def fit(form: Schema, value: Any, depth: int) -> Fit:
        if value is None and form["nullable"]:  # HANDOFF-10
            return 1, 0, None
        if "enum" in form:  # HANDOFF-5. The spellings are compared too, since to Python True == 1.
            equal = (each for each in form["enum"] if each == value and _spell(each) == _spell(value))
            return next(((1, 0, each) for each in equal), _MISFIT)
        if not any(type(value) in _TYPES[name] for name in form["type"]):
            return _MISFIT
        if isinstance(value, dict):  # HANDOFF-7
            members = {name: place for name, place in form["members"].items() if place in closed}
            parts = {key: best(members[key], value[key], depth + 1) for key in members if key in value}
            fits = parts.keys() >= members.keys() & map(str, form.get("required", ()))
        elif isinstance(value, list):  # HANDOFF-8
            places = zip(form["items"] + form["items"][-1:] * len(value), value, strict=False)
            parts = {key: best(place, item, depth + 1) for key, (place, item) in enumerate(places)}
            fits = form.get("minItems", 0) <= len(value) <= form.get("maxItems", len(value))
        else:  # HANDOFF-6
            bounds = (holds(value, form[name]) for name, holds in _BOUNDS.items() if name in form)
            fits = type(value) not in _TYPES["number"] or (abs(value) < 2**53 and all(bounds))
            return (1, 0, value) if fits else _MISFIT
        sizes, kept = [part[0] for part in parts.values()], {key: part[2] for key, part in parts.items()}
        respelled = sum(part[1] for part in parts.values())
        narrowed = kept if isinstance(value, dict) else list(kept.values())
        return (1 + sum(sizes), respelled, narrowed) if fits and all(sizes) else _MISFIT

    text = (_answer_in(answer) if isinstance(answer, Reply) else answer) or ""
    fenced = _FENCE.fullmatch(text.strip(" \t\r\n"))
    try:
        value = DECODER.decode(fenced[1] if fenced else text)
    except (ValueError, RecursionError):  # HANDOFF-4
        return None
    return cast("dict[str, Any] | None", best("#", value, 0)[2])


def _answer_in(reply: Reply) -> str | None:
    """The one object of a finished reply, without the reasoning or the prose around it."""
    text = unwrap(reply.text) if reply.stop == "end" else None
    prose, objects = split_objects(text or "")
    # With another brace about, the object may be a part of a malformed answer, or a quotation in one.
    return objects[0] if len(objects) == 1 and "{" not in prose else text


def _respell(forms: list[Schema], value: Any) -> Fit:
    """HANDOFF-11. The fit of an exact choice outranks this one."""
    choices = {each for form in forms for each in form.get("enum", ()) if type(each) is type(value) is str}
    alike = [each for each in choices if len(each) == len(value) and _lower(each) == _lower(value)]
    return (1, 1, alike[0]) if len(alike) == 1 else _MISFIT


def _lower(text: str) -> list[str]:
    """Unicode's simple mapping. Python's own looks at a sigma's neighbours, and makes two of "İ"."""
    return [letter.lower()[0] for letter in text]


def open_places(schema: Schema) -> list[str]:
    """HANDOFF-3: a pointer to each member that `narrow` leaves out."""
    return _read_places(schema)[1]


def _read_places(schema: Schema) -> tuple[dict[str, Schema], list[str]]:
    """The form of each closed place, by its pointer; and the pointers of the open members."""
    written = json.dumps(schema if isinstance(schema, dict) else None)  # so the result shares nothing with it
    found = [("#", json.loads(written, parse_float=DECODER.parse_float))]
    for pointer, node in found:  # this loop and the next two go on through what they append
        found += [(child, node[key]) for key, child in _children(pointer, node).items()]
    nodes, todo, forms, holders = dict(found), ["#"], dict[str, Schema](), dict[str, list[str]]()
    for place in (each for each in todo if each not in forms):
        form = _read_form(place, node := nodes.get(place)) or _EMPTY | {"open": True}
        forms[place] = form | {"nullable": isinstance(node, dict) and node.get("nullable") is True}
        todo += [*form["branches"], *form["items"], *form["members"].values()]
        for inner in form["branches"] + form["items"]:
            holders.setdefault(inner, []).append(place)
    members = {place for form in forms.values() for place in form["members"].values()}
    for place in (opened := [place for place, form in forms.items() if "open" in form]):
        opened += holders.pop(place, [])  # a union or an array of something open is open
        forms.pop(place, None)
    if "#" not in forms or {name for form in _forms(forms, "#") for name in form["type"]} != {"object"}:
        raise ValueError("HANDOFF-2: 'schema' must be a dict, the JSON Schema of an object with `properties`")
    return forms, sorted(members - forms.keys())


def _read_form(place: str, node: Any) -> Schema | None:
    """The table of kinds, row by row. None is an unknown place. The last of `items` is the rest place."""
    if not isinstance(node, dict):
        return _EMPTY if node is False else None
    read = {name: node[name] for name in (*_SHAPES, "$ref", "const", "items") if name in node}
    if any(type(read[name]) not in _TYPES[_SHAPES[name]] for name in read.keys() & _SHAPES):
        return None
    for name in read.keys() & {"$ref", "anyOf", "oneOf", "allOf"}:
        inner = [str(node[name])] if name == "$ref" else [*_children(f"{place}/{name}", node[name]).values()]
        alone = len(read) == 1 and (name != "allOf" or len(inner) == 1)
        return _EMPTY | {"branches": inner} if alone else None
    if "const" in node or "enum" in node:
        return _EMPTY | {"type": ["enum"], "enum": [node["const"]] if "const" in node else node["enum"]}
    types = node["type"] if isinstance(node.get("type"), list) else [node.get("type")]
    types = [_UPPER_CASE_TYPES.get(str(name), name) for name in types]
    if any(str(name) not in _TYPES for name in types) or ("object" in types and "properties" not in node):
        return None
    head, rest = ("items", "additionalItems") if type(node.get("items")) is list else ("prefixItems", "items")
    items = [*_children(f"{place}/{head}", node.get(head)).values()]
    items += [f"{place}/{rest}"] if "maxItems" not in node or node["maxItems"] > len(items) else []
    members = _children(f"{place}/properties", node["properties"]) if "object" in types else {}
    return read | _EMPTY | {"type": types, "members": members, "items": items if "array" in types else []}


def _forms(closed: dict[str, Schema], place: str) -> list[Schema]:
    """Its own form and those of its branches, depth first, and each once."""
    todo, seen = [place], dict[str, Schema]()
    while todo:
        if (each := todo.pop()) not in seen:
            seen[each] = closed[each]
            todo += reversed(closed[each]["branches"])
    return list(seen.values())


def _children(pointer: str, node: Any) -> dict[Any, str]:
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return {key: f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}" for key in keys}
