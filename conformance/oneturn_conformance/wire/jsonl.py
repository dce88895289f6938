"""Strict JSON, and files of it, a value to a line. Memory is bounded by the longest line allowed."""

import json
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO

import orjson

from oneturn_conformance.wire.faults import SUBJECT_LIMIT
from oneturn_conformance.wire.rules import Json

SIZE_LIMIT = 50 * 2**20
TOO_LARGE = "larger than the limit of 50 MiB"
TOO_DEEP = "nested deeper than the limit of 254 levels"  # orjson's, when it writes


class Unreadable(ValueError):
    """Text that does not have exactly one meaning as JSON. The message gives the cause."""


def write(value: Json) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        raise Unreadable(TOO_DEEP) from None


def parse(text: bytes) -> Json:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "depth limit" in error.msg:
            raise Unreadable(TOO_DEEP) from None
        if error.pos >= len(error.doc.rstrip()) > 0:
            raise Unreadable("not JSON: it is cut short, or goes on in the next line") from None
        raise Unreadable(f"not JSON: {error.msg} at character {error.pos + 1}") from None
    rewritten = write(value)
    # Parsers disagree on which of two equal keys counts. A dropped key takes its colon with it,
    # so the slow search is needed only if a colon is missing, or an escaped one could make up for it.
    if text.count(b":") != rewritten.count(b":") or (b"\\u003" in text and b"\\u003a" in text.lower()):
        json.loads(text, object_pairs_hook=_refuse_duplicates)
    return value


def _refuse_duplicates(pairs: list[tuple[str, Json]]) -> None:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise Unreadable(f'the key "{key[:SUBJECT_LIMIT]}" occurs twice in one object')


def read_lines(file: BinaryIO, refuse: Callable[[int, str], None]) -> Iterator[tuple[int, Json]]:
    """Each value with its line number. A line that cannot be read goes to `refuse`, and reading goes on."""
    for number, line in enumerate(iter(partial(file.readline, SIZE_LIMIT + 1), b""), 1):
        if len(line) > SIZE_LIMIT:
            refuse(number, TOO_LARGE)
            while line and not line.endswith(b"\n"):
                line = file.readline(2**20)
            continue
        try:
            yield number, parse(line.removeprefix(BOM_UTF8))
        except Unreadable as error:
            if line.removeprefix(BOM_UTF8).strip():
                refuse(number, str(error))
