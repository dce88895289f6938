"""Writes JSON with no spaces, and with one spelling for each character."""

import json

from oneturn_conformance.core.spec import Json

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def write(value: Json, surrogates: str = "strict") -> bytes:
    """`surrogates` says what to do with a lone one, as `errors` does for `str.encode`."""
    try:
        text = _ENCODER.encode(value)
    except ValueError:  # 1e999 was read as infinity, which JSON cannot hold, so it becomes null
        text = _ENCODER.encode(json.loads(json.dumps(value), parse_constant=lambda _: None))
    return text.encode(errors=surrogates)
