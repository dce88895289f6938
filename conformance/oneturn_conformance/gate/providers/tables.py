"""The tables of spec/dialects, which spec/dialects.md explains."""

import json
import re
from collections.abc import Mapping

from oneturn_conformance.core import spec
from oneturn_conformance.core.spec import Json

TABLES: dict[str, Json] = {
    path.stem: json.loads(path.read_bytes()) for path in sorted((spec.SPEC / "dialects").glob("*.json"))
}

SYSTEM_ROLES = ("system", "developer")


def read_kinds(names: str) -> tuple[type, ...]:
    return tuple({"string": str, "object": dict}[name] for name in names.split())


def snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def spread(table: Mapping[str, Json]) -> dict[str, Json]:
    """A key of a table may hold several names."""
    return {name: value for names, value in table.items() for name in names.split()}
