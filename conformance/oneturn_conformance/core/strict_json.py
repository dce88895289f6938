"""JSON that has exactly one meaning, and files of it, a value to a line."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO, NoReturn

from jiter import from_json

from oneturn_conformance.core.findings import SUBJECT_LIMIT
from oneturn_conformance.core.spec import Json

SIZE_LIMIT = 50 * 2**20
TOO_LARGE = "larger than the limit of 50 MiB"
NOT_UTF8 = "it is not UTF-8"
DEPTH = 254
TOO_DEEP = f"nested deeper than the limit of {DEPTH} levels"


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
        if "\0" in (decoded := text.decode()):  # as in UTF-16
            raise Unreadable(f"{NOT_UTF8}, or holds a NUL")
        value = json.loads(decoded, object_pairs_hook=_build_object, parse_constant=_refuse_constant)
        if _measure_depth(value) + room > DEPTH:
            raise Unreadable(TOO_DEEP)
        json.dumps(value, ensure_ascii=False).encode()
    except Unreadable:
        raise
    except UnicodeDecodeError as error:
        raise Unreadable(NOT_UTF8, text.count(b"\n", 0, error.start) + 1) from None
    except UnicodeEncodeError:
        raise Unreadable("not JSON: an escape stands for a lone surrogate") from None
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip()) > 0:
            raise Unreadable("not JSON: it is cut short, or goes on in the next line", error.lineno) from None
        cause = error.msg.removesuffix(" at").lower()
        raise Unreadable(f"not JSON: {cause} at character {error.colno}", error.lineno) from None
    except ValueError:
        raise Unreadable("a number has too many digits") from None
    return value


def _build_object(pairs: list[tuple[str, Json]]) -> Json:
    members = {}
    for key, value in pairs:
        if key in members:
            raise Unreadable(f'the key "{key[:SUBJECT_LIMIT]}" occurs twice in one object')
        members[key] = value
    return members


def _refuse_constant(name: str) -> NoReturn:
    raise Unreadable(f"not JSON: it has no value {name}")


def _measure_depth(value: Json) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if type(each) in (dict, list)]:
        level = [item for each in level for item in (each.values() if type(each) is dict else each)]
        depth += 1
    return depth


def split_lines(file: BinaryIO) -> Iterator[bytes]:
    """A line that is too long comes in pieces, so that it is never held whole."""
    return iter(partial(file.readline, SIZE_LIMIT + 1), b"")


def read_lines(lines: Iterator[bytes], refuse: Callable[[int, str], None]) -> Iterator[tuple[int, Json]]:
    """Each line's number and value. One that cannot be read goes to `refuse`, and reading goes on."""
    for number, line in enumerate(lines, 1):
        if len(line) > SIZE_LIMIT:
            refuse(number, TOO_LARGE)
            while line and not line.endswith(b"\n"):
                line = next(lines, b"")
            continue
        try:
            yield number, parse(line.removeprefix(BOM_UTF8))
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
