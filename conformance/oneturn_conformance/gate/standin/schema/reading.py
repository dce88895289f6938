"""Reading JSON Schema: following references, joining `allOf`, and checking a value. Nothing is fetched."""

import math
import re
from collections.abc import Callable
from typing import Any

from attrs import evolve, frozen

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import listed, point

DEPTH = 60
# What reading any JSON at all as a schema can raise.
BAD_SCHEMA = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TimeoutError,
    TypeError,
    ValueError,
    re.error,
)


class NoFit(Exception):
    """This part of the schema leads back to itself, or allows nothing."""


@frozen
class Position:
    """Where in the value, and in the schema, the writing has got to."""

    resolver: Any  # referencing does not export its type
    pointer: str = ""  # with * for each item of a list
    inside: frozenset[int] = frozenset()  # the referenced schemas that are being followed
    nth: int = 0  # varies the value, for unique items

    def enter(self, key: str, nth: int = 0) -> "Position":
        return Position(self.resolver, point(self.pointer, key), self.inside, self.nth + nth)


def start(schema: Json) -> Position:
    from oneturn_conformance.gate.standin.schema.validation import make_resolver

    return Position(make_resolver(schema))


def flatten(schema: Json, at: Position) -> tuple[dict[str, Json], Position]:
    """One object that says the same, with no `$ref` or `allOf` at its top."""
    if schema is False or len(at.inside) > DEPTH:
        raise NoFit
    schema = {} if schema is True else dict(schema)
    parts = list(schema.pop("allOf", ()))
    if reference := schema.pop("$ref", None):
        from oneturn_conformance.gate.standin.schema.validation import look_up

        target = look_up(at.resolver, reference)
        if id(target.contents) in at.inside:
            raise NoFit
        at = evolve(at, resolver=target.resolver, inside=at.inside | {id(target.contents)})
        parts.append(target.contents)
    outside = at.inside
    for part in parts:  # two parts may share a base
        part, inner = flatten(part, evolve(at, inside=outside))
        schema, at = merge(part, schema), evolve(inner, inside=at.inside | inner.inside)
    return schema, at


def _both(first: Json, second: Json) -> Json:
    return {"allOf": [first, second]}


def _shared_types(first: Json, second: Json) -> Json:
    firsts, seconds = ([*types, *["integer"] * ("number" in types)] for types in map(listed, (first, second)))
    shared = [name for name in dict.fromkeys(firsts) if name in seconds]
    if not shared:
        raise NoFit
    return shared[0] if len(shared) == 1 or shared == ["number", "integer"] else shared


# How two schemas' values for one keyword become one. For the other keywords, the second schema decides.
_JOINS: dict[str, Callable[[Json, Json], Json]] = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"), min),
    "type": _shared_types,
    "items": _both,
    "multipleOf": lambda first, second: (
        math.lcm(first, second) if type(first) is type(second) is int else second
    ),
    "enum": lambda first, second: [value for value in first if value in second],
    "required": lambda first, second: [*first, *second],
    "properties": lambda first, second: (
        first | second | {name: _both(first[name], second[name]) for name in first if name in second}
    ),
}


def merge(first: dict[str, Json], second: dict[str, Json]) -> dict[str, Json]:
    joined = {
        key: join(first[key], second[key]) for key, join in _JOINS.items() if key in first and key in second
    }
    return first | second | joined


def find_misfit(schema: Json, value: Json) -> str:
    """Why the value does not fit, or cannot be checked. Empty if it fits."""
    from oneturn_conformance.gate.standin.schema.validation import find_error

    try:
        return find_error(schema, value)
    except BAD_SCHEMA:
        return "a part of the schema cannot be read"
