"""The record: a line of JSON for each request. `wire` writes it, with no credentials, and `lint` reads it."""

import re
from typing import BinaryIO

from oneturn_conformance.wire.endpoints import PATH_LIMIT
from oneturn_conformance.wire.jsonl import read_lines, write
from oneturn_conformance.wire.judge import Judge
from oneturn_conformance.wire.markers import Markers
from oneturn_conformance.wire.rules import Json, describe

ERRORS_SHOWN = 10

# Headers and queries are never recorded, but a body can hold the credentials of a remote tool.
_SECRET_KEY = re.compile(
    r"(authorization|api[-_]?key(string)?|connection_string|credential|password|secret|token)\Z", re.I
)
_SECRET_GROUPS = ("authentication", "credentials", "headers")  # every string in them
_URL_SECRETS = re.compile(r"\A(https?://)(?:[^/?]*@)?([^?]*).*", re.S)


def format_line(path: str, body: Json, answer_id: Json, markers: Markers) -> bytes:
    line = {"path": path, "body": _redact(body, "", markers)}
    if answer_id is not None:
        line["answer_id"] = answer_id
    return write(line) + b"\n"


def format_refusal(path: str, cause: str) -> bytes:
    return write({"path": path, "body": None, "unreadable": cause}) + b"\n"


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


def judge_record(file: BinaryIO, name: str, judge: Judge) -> list[str]:
    """Shows the judge every line, and returns an error for each that is not a request."""
    errors: list[str] = []
    refused = 0

    def refuse(number: int, cause: str) -> None:
        nonlocal refused
        refused += 1
        if refused <= ERRORS_SHOWN:
            errors.append(f"{name}, line {number}: {cause}")

    see = judge.see
    for number, line in read_lines(file, refuse):
        if type(line) is not dict or type(path := line.get("path")) is not str:
            refuse(number, 'expected an object with a "path" string and a "body"')
        elif len(path) > PATH_LIMIT:
            refuse(number, f"the path is longer than the limit of {PATH_LIMIT} characters")
        elif (body := line.get("body")) is None and "unreadable" in line:
            judge.refuse(number, path, describe(line["unreadable"]))
        else:
            see(number, path, body, line.get("answer_id"))
    if refused > ERRORS_SHOWN:
        errors.append(f"{name}: {refused - ERRORS_SHOWN} more lines could not be read")
    return errors
