"""All that needs the libraries for JSON Schema. They are slow to load, so import this late."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import UnknownType, best_match
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.standin.schema.patterns import matches


def make_resolver(schema: Json) -> Any:
    return Registry().resolver_with_root(DRAFT202012.create_resource(schema))


def look_up(resolver: Any, reference: str) -> Any:
    try:
        return resolver.lookup(reference)
    except Unresolvable:
        raise LookupError(reference) from None


def _check_pattern(validator: Any, pattern: str, value: Json, schema: Json) -> Iterator[ValidationError]:
    if isinstance(value, str) and not matches(pattern, value):
        yield ValidationError("no match")


_Validator = validators.extend(Draft202012Validator, {"pattern": _check_pattern})  # type: ignore[no-untyped-call]


def find_error(schema: Json, value: Json) -> str:
    try:
        error = best_match(_Validator(schema, registry=Registry()).iter_errors(value))
    except (UnknownType, Unresolvable):
        raise LookupError from None
    return f"`{error.validator}` is not met at {error.json_path}" if error else ""
