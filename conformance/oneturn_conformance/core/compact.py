"""Writes JSON quickly, with no spaces and with one spelling for each character."""

import json

import orjson

from oneturn_conformance.core.spec import Json


def write(value: Json, surrogates: str = "strict") -> bytes:
    """`surrogates` says what to do with a lone one, as `errors` does for `str.encode`."""
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:  # an integer past 64 bits, or a lone surrogate
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors=surrogates)
