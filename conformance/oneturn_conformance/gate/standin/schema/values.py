"""A value that fits a JSON Schema.

The value is the fullest simple one, so that the program's own code runs: every property is
present, and a list has an item. A schema that contains itself ends at its first chance.
"""

import json
import math
import re
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

from attrs import evolve

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.standin.schema.patterns import LONGEST, write_long_match
from oneturn_conformance.gate.standin.schema.reading import (
    BAD_SCHEMA,
    NoFit,
    Position,
    find_misfit,
    flatten,
    merge,
    start,
)

STEPS = 5_000
FAR = 1_000_000  # stands in for a bound that a number lacks
FEW_NUMBERS = 10
ATTEMPTS = 8  # for what is checked but not planned for, such as `not` and `if`
FORMATS = {
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "duration": "P1D",
    "email": "sample@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "time": "00:00:00Z",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "uuid4": "00000000-0000-4000-8000-000000000000",
}
_IMPLIED_TYPES = {"properties": "object", "items": "array", "prefixItems": "array", "minimum": "number"}


def sample(schema: Json) -> tuple[Json, str]:
    """The value, and why it does not fit if it does not. Never raises."""
    return _sample(json.dumps(schema))


@lru_cache(32)
def _sample(written: str) -> tuple[Json, str]:
    schema, failures = json.loads(written), []
    for attempt in range(ATTEMPTS):
        value, misfit = Writer(attempt).write(schema)
        if not misfit:
            return value, ""
        failures.append((value, misfit))
    return failures[0]


def misfit(schema: Json, filling: Json = ()) -> dict[str, Json]:
    """An object whose every property has the wrong type, for a tool call that cannot carry broken JSON."""
    good, _ = sample(schema)
    members = good.items() if type(good) is dict and good else [("malformed", None)]
    return {name: 0 if isinstance(value, list | dict) else [list(filling)] for name, value in members}


class Writer:
    """Walks a schema and writes the plain value. A policy overrides the methods that choose."""

    def __init__(self, attempt: int = 0) -> None:
        self._attempt = attempt
        self._steps = 0
        self._trouble = ""

    def write(self, schema: Json) -> tuple[Json, str]:
        """The value, and why it does not fit if it does not."""
        value = self.fill(schema)
        return value, self._trouble or find_misfit(schema, value)

    def fill(self, schema: Json) -> Json:
        try:
            return self.fit(schema, evolve(start(schema), nth=self._attempt))
        except (NoFit, *BAD_SCHEMA):
            self._trouble = "the schema allows no value, or cannot be read"
            return {}

    def fit(self, schema: Json, at: Position) -> Json:
        self._steps += 1
        if self._steps > STEPS:
            raise NoFit
        schema, at = flatten(schema, at)
        listed = "const" in schema or schema.get("enum")
        branches = schema.pop("anyOf", None) or schema.pop("oneOf", None)
        if not branches and not listed and type(schema.get("type")) is list:
            branches = [{"type": name} for name in schema.pop("type")]
        if branches:
            return self.fit_union(schema, sorted(branches, key=lambda branch: branch == {"type": "null"}), at)
        implied = next((name for key, name in _IMPLIED_TYPES.items() if key in schema), "string")
        kind = "enum" if listed else schema.get("type", implied).lower()
        if kind == "object":
            return self.fit_object(schema, at)
        return self.fit_array(schema, at) if kind == "array" else self.fit_scalar(schema, kind, at)

    def fit_member(self, schema: Json, at: Position, required: bool) -> Json:
        """Raises NoFit to leave the member out."""
        return self.fit(schema, at)

    def fit_scalar(self, schema: Json, kind: str, at: Position) -> Json:
        match kind:
            case "enum":
                return schema["const"] if "const" in schema else schema["enum"][at.nth % len(schema["enum"])]
            case "integer" | "number":
                return fit_number(schema, kind == "integer", at.nth)
            case "boolean":
                return at.nth % 2 == 1
            case "null":
                return None
        return fit_string(schema, at.nth)

    def fit_object(self, schema: Json, at: Position) -> Json:
        properties, required = schema.get("properties") or {}, schema.get("required") or ()
        names = dict.fromkeys([*properties, *required])
        extra = min(int(schema.get("minProperties", 0)), STEPS) - len(names)
        value = {}
        for name in (*names, *(f"key{index}" for index in range(extra))):
            try:
                member = properties.get(name, schema.get("additionalProperties", {}))
                value[name] = self.fit_member(member, at.enter(name), name in required or name not in names)
            except NoFit:
                if name in required:
                    raise
        return value

    def fit_array(self, schema: Json, at: Position, count: int = 1) -> Json:
        leading, rest = schema.get("prefixItems", []), schema.get("items", {})
        if type(rest) is list:
            leading, rest = rest, {}
        least = int(schema.get("minItems", 0))
        value = []
        for index in range(min(max(least, len(leading), count), int(schema.get("maxItems", STEPS)))):
            item, key = (leading[index], str(index)) if index < len(leading) else (rest, "*")
            try:
                value.append(self.fit(item, at.enter(key, index - len(leading) if key == "*" else 0)))
            except NoFit:
                if index < least:
                    raise
                break
        return value

    def fit_union(self, common: Json, branches: list[Json], at: Position) -> Json:
        first = self._attempt % len(branches)
        for index in (*range(first, len(branches)), *range(first)):
            with suppress(NoFit):
                branch, inner = flatten(branches[index], at)
                return self.fit(merge(common, branch), inner)
        raise NoFit


def fit_number(schema: Json, whole: bool, nth: int) -> int | float:
    def read(*keys: str) -> list[Fraction]:
        return [Fraction(str(schema[key])) for key in keys if type(schema.get(key)) in (int, float)]

    lows, highs = read("minimum", "exclusiveMinimum"), read("maximum", "exclusiveMaximum")
    excluded = read("exclusiveMinimum", "exclusiveMaximum")
    step = next(iter(read("multipleOf")), Fraction(1))
    step = Fraction(step.numerator) if whole else step
    first = math.ceil(max(lows) / step) if lows else None
    last = math.floor(min(highs) / step) if highs else None
    if first is not None and first * step in excluded:
        first += 1
    if last is not None and last * step in excluded:
        last -= 1
    count = (1 if first is None else max(1, first)) + nth
    if last is not None and count > last:
        count = last - nth  # downwards, past the values already used
    value = count * step
    if first is not None and last is not None and count < first:
        value = first * step if first <= last else (max(lows) + min(highs)) / 2
    return int(value) if value.denominator == 1 and abs(value) < 2**63 else float(value)


def list_numbers(schema: Json, whole: bool) -> list[int | float]:
    """The plain value, then the bounds and what lies between: every whole number, where they are few."""
    plain = fit_number(schema, whole, 0)
    step = schema.get("multipleOf", 1 if whole else 0)

    def find_edge(key: str, inward: int) -> Fraction | None:
        strict = f"exclusive{key.title()}"
        edges = [
            inward * Fraction(str(schema[name])) + (name == strict) * Fraction(1, 1000)
            for name in (key, strict)
            if type(schema.get(name)) in (int, float)
        ]
        return inward * max(edges) if edges else None

    low, high = find_edge("minimum", 1), find_edge("maximum", -1)
    if low is None or high is None:
        aims = [low if low is not None else -1, 0, Fraction(1, 2), 100, high if high is not None else FAR]
    elif whole and high - low <= FEW_NUMBERS:
        aims = [low + offset for offset in range(FEW_NUMBERS + 1)]
    else:
        aims = [low, (low + high) / 2, high]
    if step:
        unit = Fraction(str(step))
        aims = [(math.floor if aim == high else math.ceil)(aim / unit) * unit for aim in aims]
    inside = [Fraction(aim) for aim in aims if (low is None or aim >= low) and (high is None or aim <= high)]
    return list(dict.fromkeys([plain, *(int(aim) if aim.denominator == 1 else float(aim) for aim in inside)]))


def fit_string(schema: Json, nth: int) -> str:
    shortest, longest = min(int(schema.get("minLength", 0)), LONGEST), int(schema.get("maxLength", LONGEST))
    if schema.get("format") in FORMATS:
        return FORMATS[schema["format"]]
    if pattern := schema.get("pattern"):
        try:
            return write_long_match(pattern, shortest + nth)
        except re.error:
            pass  # another language's syntax: plain text may still do
    return f"{nth or ''}sample".ljust(shortest, "x")[:longest]
