"""Finds the JSON Schema that a library has written into a prompt."""

import json
import re
from collections.abc import Callable
from typing import TypeAlias

from oneturn_conformance.core.spec import Json

IsMarked: TypeAlias = Callable[[str], object]

_TRIES = 200  # openings of an object, in one text
_READ = 100_000  # characters, from each opening on
_OBJECT_START = re.compile(r'\{\s*"')
_KEYWORDS = frozenset(("type", "$ref", "enum", "const", "anyOf", "oneOf", "allOf", "description", "title"))


def find_schema(text: str, is_marked: IsMarked) -> Json:
    """The last, since an example of a schema may come before the real one."""
    schema, position = None, 0
    for _ in range(_TRIES if '"properties"' in text else 0):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            found, position = json.JSONDecoder().raw_decode(text[start.start() : start.start() + _READ])
        except (ValueError, RecursionError):
            position = start.end()
        else:
            position += start.start()
            schema = found if _is_schema(found) and not is_marked(text[start.start() : position]) else schema
    return schema


def _is_schema(value: Json) -> bool:
    """Data can have a member named `properties` too, as GeoJSON does."""
    members = value.get("properties")
    return (
        type(members) is dict
        and value.get("type", "object") == "object"
        and all(
            each is True or (type(each) is dict and (not each or each.keys() & _KEYWORDS))
            for each in members.values()
        )
        and ("type" in value or any(members.values()))
    )
