"""Schemas for `handoff`, and answers that nearly fit them and carry a stranger's text wherever they can."""

import json
from random import Random

from hypothesis import strategies as st

from oneturn_conformance.core.spec import Json

STRANGER = "STRANGER"  # stands in no generated schema
_NAMES = ["a", "b", "c", "A", "", "a/b", "~1", "7", "é", "😀", "\uff21", "__proto__", "constructor", "type"]
_NUMBERS = [0, 1, -1, 2, 3, 0.5, 2.5, 10]
_CHOICES = ["a", "b", "A", "", "é", "1", 0, 1, 2.5, True, False, None, [1], [True], {"a": 1, "b": "a"}]
_BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
_TARGETS = ["#", "#/$defs/a", "#/$defs/a", "#/$defs/b~1c", "#/$defs/b~1c", "#/properties/a", "#/$defs/none"]
_OPEN: list[Json] = [
    *({"type": "string"}, {"type": "string", "pattern": "^a$"}, {"type": ["string", "null"]}, {}, True),
    *({"type": "array"}, {"type": "object", "additionalProperties": {"type": "boolean"}}, {"not": {}}),
]
_ODDITIES: list[Json] = [
    *({"description": "a"}, {"default": "b"}, {"multipleOf": 7}, {"uniqueItems": True}, {"type": "object"}),
    *({"maximum": 2}, {"exclusiveMinimum": True}, {"required": True}, {"enum": "a"}, {"const": "a"}),
    *({"additionalProperties": True}, {"properties": []}, {"$ref": "other.json"}, {"items": False}),
]
_HOSTILE: list[Json] = [STRANGER, [STRANGER], {STRANGER: STRANGER}, "a" + STRANGER, "true", "1", "A", " a"]
_HOSTILE += [None, True, 0, 1.0, [], {}, 2**53 - 1, 2**53, -(2**53), 1e300]


def _unions(branches: st.SearchStrategy[Json]) -> st.SearchStrategy[Json]:
    keywords = st.sampled_from(["anyOf", "anyOf", "oneOf", "oneOf", "allOf"])
    return st.builds(
        lambda keyword, each: {keyword: each}, keywords, st.lists(branches, min_size=1, max_size=3)
    )


def _objects(places: st.SearchStrategy[Json]) -> st.SearchStrategy[Json]:
    names = st.sampled_from(_NAMES[:3] * 6 + _NAMES)
    return st.fixed_dictionaries(
        {"type": st.just("object"), "properties": st.dictionaries(names, places, min_size=1, max_size=4)},
        optional={"required": st.lists(names, max_size=3, unique=True)},
    )


def _arrays(places: st.SearchStrategy[Json]) -> st.SearchStrategy[Json]:
    kind, leading = st.sampled_from(["array", ["array", "null"]]), st.lists(places, max_size=2)
    lengths = {"minItems": st.integers(0, 2), "maxItems": st.integers(0, 3)}
    return st.one_of(
        st.fixed_dictionaries({"type": kind, "items": places}, optional=lengths),
        st.fixed_dictionaries({"type": kind, "prefixItems": leading}, optional=lengths | {"items": places}),
        st.fixed_dictionaries(
            {"type": kind, "items": leading}, optional=lengths | {"additionalItems": places}
        ),
    )


def _places(depth: int) -> st.SearchStrategy[Json]:
    numbers = st.builds(
        lambda kind, bounds: {"type": kind} | bounds,
        st.sampled_from(["integer", "number", ["integer", "boolean"]]),
        st.dictionaries(st.sampled_from(_BOUNDS), st.sampled_from(_NUMBERS), max_size=2),
    )
    kinds = [
        st.sampled_from([{"type": "boolean"}, {"type": "null"}, {"type": ["boolean", "null"]}, False]),
        st.fixed_dictionaries({"enum": st.lists(st.sampled_from(_CHOICES), min_size=1, max_size=3)}),
        numbers,
        st.sampled_from(_OPEN),
        st.fixed_dictionaries({"const": st.sampled_from(_CHOICES)}),
        st.fixed_dictionaries({"$ref": st.sampled_from(_TARGETS)}),
    ]
    if depth:
        inner = _places(depth - 1)
        kinds += [_objects(inner), _arrays(inner), _unions(inner), _unions(_objects(inner))]
    oddities: st.SearchStrategy[Json] = st.sampled_from([{}] * 8 * len(_ODDITIES) + _ODDITIES)
    return st.builds(
        lambda node, odd: node | odd if isinstance(node, dict) else node, st.one_of(kinds), oddities
    )


_PLACES = _places(2)
_ROOTS = [_objects(_PLACES)] * 8 + [
    _unions(_objects(_places(1))),
    _PLACES.map(lambda it: it if isinstance(it, dict) else {}),
]
_DEFINITIONS = st.fixed_dictionaries({"a": _objects(_places(1)), "b/c": _places(1)})


@st.composite
def schemas(draw: st.DrawFn) -> Json:
    """Most are usable. References may form cycles, or lead nowhere."""
    root = draw(draw(st.sampled_from(_ROOTS)))
    return root | {"$defs": draw(_DEFINITIONS)} if '"#/$defs' in json.dumps(root) else root


def _value(node: Json, root: Json, random: Random, fuel: int) -> Json:
    """A guess at what fits. It shares no code with the reference, whose mistakes it would otherwise avoid."""
    if not isinstance(node, dict) or not fuel or random.random() < 0.04:
        return random.choice(_HOSTILE)

    def inner(place: Json) -> Json:
        return _value(place, root, random, fuel - 1)

    if "$ref" in node:
        target = root
        for key in node["$ref"].split("/")[1:]:
            target = target.get(key.replace("~1", "/")) if isinstance(target, dict) else None
        return inner(target)
    if branches := node.get("anyOf") or node.get("oneOf") or node.get("allOf"):
        return inner(random.choice(branches))
    if "const" in node or "enum" in node:
        return node["const"] if "const" in node else random.choice(node["enum"])
    kind = random.choice(node["type"]) if isinstance(node.get("type"), list) else node.get("type")
    if kind == "object":
        members = {name: inner(place) for name, place in dict(node.get("properties", {})).items()}
        members = {name: value for name, value in members.items() if random.random() < 0.93}
        undeclared: list[Json] = [{}, {STRANGER: STRANGER}, {"a": True, "b": 1}]
        return random.choice(undeclared) | members
    if kind == "array":
        older = isinstance(node.get("items"), list)
        leading = node["items"] if older else node.get("prefixItems", [])
        places = leading + [node.get("additionalItems" if older else "items")] * random.randint(0, 2)
        return [inner(place) for place in places]
    values: dict[str, list[Json]] = {"boolean": [True, False], "null": [None], "number": _NUMBERS}
    return random.choice((values | {"integer": [0, 1, 2, 3.0, -1]}).get(kind or "", _HOSTILE[:4]))


@st.composite
def narrowings(draw: st.DrawFn) -> Json:
    """The input of `handoff.narrow`."""
    schema, random = draw(schemas()), draw(st.randoms(use_true_random=True))
    text = json.dumps(_value(schema, schema, random, 8), ensure_ascii=draw(st.booleans()))
    slips = [f"```json\n{text}\n```", text + text, text[:-1], "\ufeff" + text, f" {text}\n"]
    slips += [text.replace("{", '{"a":0,"\\u0061":0,', 1), text.replace("true", "NaN")]
    return {"schema": schema, "answer": draw(st.sampled_from([text] * 50 + slips))}
