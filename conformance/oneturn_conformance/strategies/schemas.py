"""Schemas for `handoff`, and answers that nearly fit them and carry a stranger's text wherever they can."""

import json
from collections.abc import Callable
from copy import deepcopy

from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies.dice import Dice, as_strategy
from oneturn_conformance.strategies.spelling import near_name, repeat_key, spoil, stretch
from oneturn_conformance.strategies.texts import TWINS

STRANGER = "STRANGER"  # stands in no generated schema
_NAMES = ["", "a/b", "~1", "type", "is_a", *(text for group in TWINS for text in group)]
_NUMBERS = [0, 1, -1, 2, 3, 0.5, 2.5, 10, 0.1, 2**24 + 1, 2**32 + 1]
_CHOICES = ["a", "1", 0, 1, 2.5, True, False, None, [1], [True], [], {}, {"a": 1, "b": "a"}]
_BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
_TARGETS = ["#/$defs/a", "#/$defs/a", "#/$defs/b~1c", "#/$defs/b~1c", "#", "#/properties/a", "#/$defs/none"]
# True pointers to the definitions below, and others that some library takes for them.
_SPELLINGS = ["#/$defs/~2", "#/$defs/~02", "#/$defs/~", "#/$defs/~0", "#/$defs/%61", "#/$defs/%2561"]
_SPELLINGS += [f"#/$defs/list/{index}" for index in ("00", "0", "+0", "-", "\u0660", "4294967296")]
_DEFINED: Json = {name: {"type": "boolean"} for name in ("~2", "~", "%2561")} | {
    "list": [{"type": "boolean"}]
}
_SIMPLE: list[Json] = [{"type": "boolean"}, {"type": "null"}, {"type": ["boolean", "null"]}, False]
_OPEN: list[Json] = [
    *({"type": "string"}, {"type": "string", "pattern": "^a$"}, {"type": ["string", "null"]}, {}, True),
    *({"type": "array"}, {"type": "object", "additionalProperties": {"type": "boolean"}}, {"not": {}}),
]
_ODDITIES: list[Json] = [
    *({"description": "a"}, {"default": "b"}, {"multipleOf": 7}, {"uniqueItems": True}, {"type": "object"}),
    *({"maximum": 2}, {"exclusiveMinimum": True}, {"required": True}, {"enum": "a"}, {"const": "a"}),
    *({"additionalProperties": True}, {"properties": []}, {"$ref": "other.json"}, {"items": False}),
    *({"properties": {}}, {"Type": "string"}, {"ENUM": []}, {"Maximum": -5}, {"max_items": 0}),
    *({"nullable": False}, {"nullable": 1}, {"Nullable": True}, {"type": "Boolean"}),
    {"type": []},
]
_HOSTILE: list[Json] = [STRANGER, [STRANGER], {STRANGER: STRANGER}, "a" + STRANGER, "true", "1", "A", " a"]
_HOSTILE += [None, True, 0, 1.0, [], {}, 2**53 - 1, 2**53, -(2**53), 1e300]
_SURROUNDINGS = [(" ", "\n"), ("```json\n", "\n```"), ("\n```", "``` "), ("```JSON\r\n", "\r\n```\r\n")]
_SURROUNDINGS += [("```json\n", ""), ("```js\n", "\n```"), ("So:\n```\n", "\n```"), ("```\n", "\n```\xa0")]
Maker = Callable[[], Json]


def _name(dice: Dice) -> str:
    return dice.mostly("abc", _NAMES, 3)


def _union(dice: Dice, branch: Maker) -> Json:
    return {dice.pick(["anyOf", "anyOf", "oneOf", "oneOf", "allOf"]): [branch(), *dice.some(branch, 1, 11)]}


def _object(dice: Dice, depth: int) -> Json:
    def member() -> tuple[str, Json]:
        return _name(dice), _place(dice, depth)

    node = {"type": "object", "properties": (members := dict([member(), *dice.some(member, 1, 4)]))}
    names = dice.some(lambda: dice.mostly(list(members), _NAMES), 1, 3)
    return node | ({"required": list(dict.fromkeys(names))} if names else {})


def _array(dice: Dice, depth: int) -> Json:
    node: Json = {"type": dice.pick(["array", ["array", "null"]])}
    leading, rest = dice.pick([("", "items"), ("prefixItems", "items"), ("items", "additionalItems")])
    if leading:
        node[leading] = dice.some(lambda: _place(dice, depth), 1, 2)
    if not leading or dice.one_in(2):
        node[rest] = _place(dice, depth)
    return node | {
        key: dice.mostly(range(4), [1.5, -1]) for key in ("minItems", "maxItems") if dice.one_in(3)
    }


def _choice(dice: Dice) -> Json:
    values = dice.pick(TWINS) if dice.one_in(2) else _CHOICES
    if dice.one_in(3):
        return {"const": dice.pick(values)}
    return {"enum": [dice.pick(values), *dice.some(lambda: dice.pick(values), 2, 11)]}


def _number(dice: Dice) -> Json:
    bounds = dice.some(lambda: (dice.pick(_BOUNDS), dice.pick(_NUMBERS)), 1, 2)
    return {"type": dice.pick(["integer", "number", ["integer", "boolean"]]), **dict(bounds)}


def _as_openapi(dice: Dice, node: Json) -> Json:
    """As Gemini's schemas have it: `nullable`, or the types in upper case."""
    if "type" in node and dice.one_in(2):
        return node | {"type": json.loads(json.dumps(node["type"]).upper())}
    return node | {"nullable": True}


def _place(dice: Dice, depth: int) -> Json:
    kinds: list[Maker] = [
        lambda: dice.pick(_SIMPLE),
        lambda: _choice(dice),
        lambda: _choice(dice),
        lambda: _number(dice),
        lambda: dice.pick(_OPEN),
        lambda: {"$ref": dice.mostly(_TARGETS, _SPELLINGS, 3)},
        lambda: _object(dice, depth - 1),
        lambda: _array(dice, depth - 1),
        lambda: _union(dice, lambda: _place(dice, depth - 1)),
        lambda: _union(dice, lambda: _object(dice, 0)),
    ]
    node = dice.pick(kinds if depth else kinds[:6])()
    if not isinstance(node, dict) or not node:
        return node
    if dice.one_in(6):
        node = _as_openapi(dice, node)
    if not dice.one_in(8):
        return node
    if dice.one_in(3):
        renamed = dice.pick(list(node))
        return {near_name(dice, key) if key == renamed else key: value for key, value in node.items()}
    return node | dice.pick(_ODDITIES)


def schema(dice: Dice) -> Json:
    """Most are usable. References may form cycles, or lead nowhere."""
    match dice.below(10):
        case 8:
            root = _union(dice, lambda: _object(dice, 1))
        case 9:
            root = node if isinstance(node := _place(dice, 2), dict) else {}
        case _:
            root = _object(dice, 2)
    if '"#/$defs' in json.dumps(root):
        root = root | {"$defs": {"a": _object(dice, 1), "b/c": _place(dice, 1), **_DEFINED}}
    return deepcopy(root)  # or a caller that changes it would change the tables above


def _value(dice: Dice, node: Json, root: Json, fuel: int) -> Json:
    """A guess at what fits. It shares no code with the reference, whose mistakes it would otherwise avoid."""
    if not isinstance(node, dict) or not fuel or dice.one_in(25):
        return dice.pick(_HOSTILE)

    def inner(place: Json) -> Json:
        return _value(dice, place, root, fuel - 1)

    if ("nullable" in node or "Nullable" in node) and dice.one_in(2):
        return None
    if node.get("$ref") in _SPELLINGS:
        return True
    if "$ref" in node:
        target = root
        for key in node["$ref"].split("/")[1:]:
            target = target.get(key.replace("~1", "/")) if isinstance(target, dict) else None
        return inner(target)
    if branches := node.get("anyOf") or node.get("oneOf") or node.get("allOf"):
        return inner(dice.pick(branches))
    if "const" in node or "enum" in node:
        chosen = node["const"] if "const" in node else dice.pick(node["enum"])
        if isinstance(chosen, str) and dice.one_in(6):
            return chosen.swapcase()
        return dice.mostly([chosen], next((group for group in TWINS if chosen in group), _CHOICES), 8)
    kind = (
        dice.pick(node["type"])
        if node.get("type") and isinstance(node["type"], list)
        else node.get("type") or None
    )
    kind = kind and kind.lower()
    if kind == "object":
        members: Json = dice.pick([{}, {STRANGER: STRANGER}, {"a": True, "b": 1}])
        for name, place in dict(node.get("properties", {})).items():
            flaw = dice.below(16)
            names = {13: [], 14: [near_name(dice, name)], 15: [name, near_name(dice, name)]}.get(flaw, [name])
            members |= {each: inner(place) for each in names}
        return members
    if kind == "array":
        older = isinstance(node.get("items"), list)
        leading = node["items"] if older else node.get("prefixItems", [])
        rest = node.get("additionalItems" if older else "items")
        return [*map(inner, leading), *dice.some(lambda: inner(rest), 1, 3)]
    values: dict[str, list[Json]] = {"boolean": [False, True], "null": [None], "number": _NUMBERS}
    return dice.pick((values | {"integer": [0, 1, 2, 3.0, -1, 2**32 + 1]}).get(kind or "", _HOSTILE[:4]))


def narrowing(dice: Dice) -> Json:
    """The input of `handoff.narrow`."""
    root = schema(dice)
    written = json.dumps(_value(dice, root, root, 6), ensure_ascii=dice.one_in(2))
    if written.startswith("{") and dice.one_in(8):
        written = dice.pick([spoil, spoil, repeat_key, stretch])(dice, written)
    before, after = dice.mostly([("", "")], _SURROUNDINGS, 10)
    return {"schema": root, "answer": before + written + after}


schemas = as_strategy(schema)
