"""The record: a line of JSON for each request. `wire` writes it, with no credentials, and `lint` reads it."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire.exchange import PATH_LIMIT, Exchange
from oneturn_conformance.wire.markers import Markers
from oneturn_conformance.wire.rules import describe
from oneturn_conformance.wire.strict_json import read_lines, write

ERRORS_SHOWN = 10

# Headers and queries are never recorded, but a body can hold the credentials of a remote tool.
_SECRET_KEY = re.compile(
    r"(authorization|api[-_]?key(string)?|connection_string|credential|password|secret|token)\Z", re.I
)
_SECRET_GROUPS = ("authentication", "credentials", "headers")  # every string in them
_URL_SECRETS = re.compile(r"\A(https?://)(?:[^/?]*@)?([^?]*).*", re.S)


class Recorder:
    def __init__(self, markers: Markers) -> None:
        self.file: BinaryIO | None = None
        self.errors: list[str] = []
        self._markers = markers

    def write(self, exchange: Exchange) -> None:
        if not self.file:
            return
        line = {"path": exchange.path, "body": _redact(exchange.body, "", self._markers)}
        if exchange.unreadable:
            line["unreadable"] = exchange.unreadable
        elif exchange.answer_id is not None:
            line["answer_id"] = exchange.answer_id
        try:
            self.file.write(write(line) + b"\n")
            self.file.flush()
        except OSError as error:
            self.errors.append(f"cannot write {self.file.name}: {error.strerror}")
            self.file = None


def _redact(value: Json, key: str, markers: Markers) -> Json:
    if type(value) is dict:
        secret = key in _SECRET_GROUPS
        return {name: _redact(item, key if secret else name[-40:], markers) for name, item in value.items()}
    if type(value) is list:
        return [_redact(item, key, markers) for item in value]
    if type(value) is not str or not value:
        return value
    if key in _SECRET_GROUPS or _SECRET_KEY.search(key):
        kept = "[redacted]"
    elif key.lower().endswith(("url", "uri")):
        kept = _URL_SECRETS.sub(r"\1\2", value)
    else:
        return value
    # A marker survives, so that the record is judged as the run was.
    return " ".join([kept, *(text for text in markers.find(value) if text not in kept)])


def read_record(file: BinaryIO, name: str, errors: list[str]) -> Iterator[Exchange]:
    """Adds an error for each line that is not a request, and reads on."""
    refused = 0

    def refuse(number: int, cause: str) -> None:
        nonlocal refused
        refused += 1
        if refused <= ERRORS_SHOWN:
            errors.append(f"{name}, line {number}: {cause}")

    for number, line in read_lines(file, refuse):
        if type(line) is not dict or type(path := line.get("path")) is not str:
            refuse(number, 'expected an object with a "path" string and a "body"')
        elif len(path) > PATH_LIMIT:
            refuse(number, f"the path is longer than the limit of {PATH_LIMIT} characters")
        elif (body := line.get("body")) is None and "unreadable" in line:
            yield Exchange(number, path, None, unreadable=describe(line["unreadable"]) or "no cause is given")
        else:
            yield Exchange(number, path, body, line.get("answer_id"))
    if refused > ERRORS_SHOWN:
        errors.append(f"{name}: {refused - ERRORS_SHOWN} more lines could not be read")
