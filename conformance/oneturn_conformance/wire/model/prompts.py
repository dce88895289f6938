"""Learns from a prompt's words which format the program expects, where no schema is on the wire."""

import json
import re

from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire.markers import Markers

_OBJECT_START = re.compile(r'\{\s*"')


def find_schema(text: str, markers: Markers) -> Json:
    """The last, since an example of a schema may come before the real one."""
    schema, position = None, 0
    for _ in range(20 if '"properties"' in text else 0):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            found, position = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
        else:
            schema = found if type(found.get("properties")) is dict else schema
    return schema
