"""JSON that has exactly one meaning, and files of it, a value to a line."""

import json
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO

import orjson
from jiter import from_json

from oneturn_conformance.core.findings import SUBJECT_LIMIT
from oneturn_conformance.core.spec import Json

SIZE_LIMIT = 50 * 2**20
TOO_LARGE = "larger than the limit of 50 MiB"
NOT_UTF8 = "it is not UTF-8"
TOO_DEEP = "nested deeper than the limit of 254 levels"  # orjson's, when it writes


class Unreadable(ValueError):
    """Text that does not have exactly one meaning as JSON. The message gives the cause."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(cause)
        self.line = line  # of a whole document, where it is known


def parse(text: bytes, *, room: int = 0) -> Json:
    """Parsers disagree on which of two equal keys counts, so those are refused. `room` is levels to spare."""
    try:
        return from_json(text, allow_inf_nan=False, cache_mode="keys", catch_duplicate_keys=True)
    except ValueError:
        return _parse_slowly(text, room)


def _parse_slowly(text: bytes, room: int) -> Json:
    """It names the cause of a refusal, and reads on to our limit of nesting, which is past jiter's."""
    try:
        if "\0" in text.decode():  # as in UTF-16
            raise Unreadable(f"{NOT_UTF8}, or holds a NUL")
        value = nested = orjson.loads(text)
        for _ in range(room):
            nested = [nested]
        orjson.dumps(nested)
    except UnicodeDecodeError as error:
        raise Unreadable(NOT_UTF8, text.count(b"\n", 0, error.start) + 1) from None
    except orjson.JSONEncodeError:
        raise Unreadable(TOO_DEEP) from None
    except orjson.JSONDecodeError as error:
        if "depth limit" in error.msg:
            raise Unreadable(TOO_DEEP) from None
        if error.pos >= len(error.doc.rstrip()) > 0:
            raise Unreadable("not JSON: it is cut short, or goes on in the next line", error.lineno) from None
        raise Unreadable(f"not JSON: {error.msg} at character {error.colno}", error.lineno) from None
    json.loads(text, object_pairs_hook=_refuse_duplicates)
    return value


def _refuse_duplicates(pairs: list[tuple[str, Json]]) -> None:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise Unreadable(f'the key "{key[:SUBJECT_LIMIT]}" occurs twice in one object')


def split_lines(file: BinaryIO) -> Iterator[bytes]:
    """A line that is too long comes in pieces, so that it is never held whole."""
    return iter(partial(file.readline, SIZE_LIMIT + 1), b"")


def read_lines(
    lines: Iterator[bytes], refuse: Callable[[int, str], None]
) -> Iterator[tuple[int, Json, bytes]]:
    """Each line's number, value and bytes. One that cannot be read goes to `refuse`, and reading goes on."""
    for number, line in enumerate(lines, 1):
        if len(line) > SIZE_LIMIT:
            refuse(number, TOO_LARGE)
            while line and not line.endswith(b"\n"):
                line = next(lines, b"")
            continue
        try:
            yield number, parse(line.removeprefix(BOM_UTF8)), line
        except Unreadable as error:
            if line.removeprefix(BOM_UTF8).strip():
                refuse(number, str(error))


def point(at: str, key: str) -> str:
    return f"{at}/{key[:SUBJECT_LIMIT].replace('~', '~0').replace('/', '~1')}"


def dig(value: Json, *path: str) -> Json:
    for key in path:
        value = value.get(key) if type(value) is dict else None
    return value


def listed(value: Json) -> list[Json]:
    return value if type(value) is list else [] if value is None else [value]


def describe(value: Json) -> str:
    return value[:SUBJECT_LIMIT] if type(value) is str else "none" if value is None else "not a string"
