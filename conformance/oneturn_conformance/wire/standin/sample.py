"""A value that fits a JSON Schema, or Gemini's variant of one.

The value is the fullest simple one, so that the program's own code runs: every property is
present, and a list has an item. A schema that contains itself ends at its first chance.
"""

import math
import re
from fractions import Fraction
from urllib.parse import unquote

from oneturn_conformance.wire.rules import Json
from oneturn_conformance.wire.standin.pattern import LONGEST, match_pattern

STEPS = 5_000
DEPTH = 60
_FORMATS = {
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


class _NoFit(Exception):
    """This part of the schema leads back to itself, or allows nothing."""


def sample(schema: Json) -> Json:
    """Never raises: where no value is found, the answer is an empty object, and the program says the rest."""
    try:
        return _Sampler(schema).fit(schema, (), 0)
    except (_NoFit, ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return {}


def misfit(schema: Json) -> dict[str, Json]:
    """An object whose every property has the wrong type, for a tool call that cannot carry broken JSON."""
    good = sample(schema)
    members = good.items() if type(good) is dict and good else [("malformed", None)]
    return {name: 0 if isinstance(value, list | dict) else [[]] for name, value in members}


class _Sampler:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._steps = 0

    def fit(self, schema: Json, inside: tuple[str, ...], nth: int) -> Json:
        """`inside` holds the references being followed. `nth` varies the value, for unique items."""
        self._steps += 1
        if schema is False or self._steps > STEPS or len(inside) > DEPTH:
            raise _NoFit
        schema = {} if schema is True else {_camel_case(key): value for key, value in schema.items()}
        schema = _read_description(schema.pop("description", None)) | schema
        if reference := schema.pop("$ref", None):
            if reference in inside:
                raise _NoFit
            return self.fit(_merge(self._resolve(reference), schema), (*inside, reference), nth)
        if parts := schema.pop("allOf", None):
            for part in parts:
                if "$ref" in part:
                    part, inside = self._resolve(part["$ref"]), (*inside, part["$ref"])
                schema = _merge(part, schema)
            return self.fit(schema, inside, nth)
        if "const" in schema:
            return schema["const"]
        if choices := schema.get("enum"):
            return choices[nth % len(choices)]
        branches = schema.pop("anyOf", None) or schema.pop("oneOf", None)
        if not branches and type(schema.get("type")) is list:
            branches = [{"type": name} for name in schema.pop("type")]
        if branches:
            for branch in sorted(branches, key=lambda branch: branch == {"type": "null"}):
                try:
                    return self.fit(_merge(schema, branch), inside, nth)
                except _NoFit:
                    continue
            raise _NoFit
        implied = next((name for key, name in _IMPLIED_TYPES.items() if key in schema), "string")
        match schema.get("type", implied).lower():
            case "object":
                return self._fit_object(schema, inside, nth)
            case "array":
                return self._fit_array(schema, inside, nth)
            case "integer" | "number" as kind:
                return _fit_number(schema, kind == "integer", nth)
            case "boolean":
                return nth % 2 == 1
            case "null":
                return None
        return _fit_string(schema, nth)

    def _resolve(self, reference: str) -> Json:
        """Within the schema only: nothing is ever fetched."""
        target = self._root
        for token in unquote(reference).split("/")[1:]:
            target = target[
                int(token) if type(target) is list else token.replace("~1", "/").replace("~0", "~")
            ]
        return target

    def _fit_object(self, schema: Json, inside: tuple[str, ...], nth: int) -> Json:
        properties, required = schema.get("properties") or {}, schema.get("required") or ()
        names = dict.fromkeys([*properties, *required])
        extra = min(int(schema.get("minProperties", 0)), STEPS) - len(names)
        value = {}
        for name in (*names, *(f"key{index}" for index in range(extra))):
            try:
                value[name] = self.fit(
                    properties.get(name, schema.get("additionalProperties", {})), inside, nth
                )
            except _NoFit:
                if name in required:
                    raise
        return value

    def _fit_array(self, schema: Json, inside: tuple[str, ...], nth: int) -> Json:
        leading, rest = schema.get("prefixItems", []), schema.get("items", {})
        if type(rest) is list:
            leading, rest = rest, {}
        least = int(schema.get("minItems", 0))
        value = []
        for index in range(min(max(least, len(leading), 1), int(schema.get("maxItems", STEPS)))):
            try:
                value.append(self.fit(leading[index] if index < len(leading) else rest, inside, nth + index))
            except _NoFit:
                if index < least:
                    raise
                break
        return value


def _camel_case(key: str) -> str:
    return re.sub("_([a-z])", lambda letter: letter[1].upper(), key) if "_" in key else key


def _read_description(text: Json) -> dict[str, Json]:
    """Anthropic's SDK moves bounds to the end of the description, as {minimum: 2}, yet enforces them."""
    last = text.rpartition("\n\n")[2] if type(text) is str else ""
    if not (last.startswith("{") and last.endswith("}")):
        return {}
    bounds: dict[str, Json] = {}
    for key, _, value in (pair.partition(": ") for pair in re.split(r", (?=[A-Za-z]+: )", last[1:-1])):
        if key in ("pattern", "format"):
            bounds[key] = value
        elif re.fullmatch(r"-?\d{1,15}(\.\d+)?", value) and re.match("min|max|exclusive|multiple", key):
            bounds[key] = float(value)
    return bounds


def _merge(first: Json, second: Json) -> Json:
    first, second = ({} if schema is True else schema for schema in (first, second))
    merged = {**first, **second}
    if "properties" in first and "properties" in second:
        merged["properties"] = {**first["properties"], **second["properties"]}
    if "required" in first and "required" in second:
        merged["required"] = [*first["required"], *second["required"]]
    return merged


def _fit_number(schema: Json, whole: bool, nth: int) -> int | float:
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


def _fit_string(schema: Json, nth: int) -> str:
    shortest, longest = min(int(schema.get("minLength", 0)), LONGEST), int(schema.get("maxLength", LONGEST))
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    if pattern := schema.get("pattern"):
        try:
            return match_pattern(pattern, shortest + nth)
        except re.error:
            pass  # another language's syntax: plain text may still do
    return f"{nth or ''}sample".ljust(shortest, "x")[:longest]
