"""Reads a record: a line of JSON for each request."""

from collections.abc import Iterator
from typing import BinaryIO

from oneturn_conformance.wire.exchange import PATH_LIMIT, Exchange
from oneturn_conformance.wire.rules import describe
from oneturn_conformance.wire.strict_json import read_lines

ERRORS_SHOWN = 10


def read_record(file: BinaryIO, name: str, errors: list[str]) -> Iterator[Exchange]:
    """Adds an error for each line that is not a request, and reads on."""
    refused = 0

    def refuse(number: int, cause: str) -> None:
        nonlocal refused
        refused += 1
        if refused <= ERRORS_SHOWN:
            errors.append(f"{name}, line {number}: {cause}")

    for number, line, written in read_lines(file, refuse):
        if type(line) is not dict or type(path := line.get("path")) is not str:
            refuse(number, 'expected an object with a "path" string and a "body"')
        elif len(path) > PATH_LIMIT:
            refuse(number, f"the path is longer than the limit of {PATH_LIMIT} characters")
        elif (body := line.get("body")) is None and "unreadable" in line:
            yield Exchange(number, path, None, unreadable=describe(line["unreadable"]) or "no cause is given")
        else:
            # A file may have lost a body. A request that only reads or deletes never had one.
            logged = body is not None or line.get("method") not in ("GET", "DELETE")
            yield Exchange(number, path, body, line.get("answer_id"), logged, written)
    if refused > ERRORS_SHOWN:
        errors.append(f"{name}: {refused - ERRORS_SHOWN} more lines could not be read")
