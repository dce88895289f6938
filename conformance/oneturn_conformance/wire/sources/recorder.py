"""Writes the record of a run, with no credentials in it."""

import re
from typing import BinaryIO

from oneturn_conformance.core.secrets import HIDDEN, is_secret_name, strip_urls
from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire.exchange import Exchange
from oneturn_conformance.wire.markers import Markers
from oneturn_conformance.wire.strict_json import write

# Headers and queries are never recorded, but a body can hold the credentials of a remote tool.
_SECRET_GROUP = re.compile(r"(auth(entication)?|credentials?|headers|cookies|secrets|env|query)\Z", re.I)
_ADDRESS = re.compile(r"(ur[li]|base|endpoint|host|proxy|server)s?\Z", re.I)
_WITH_PASSWORD = re.compile(r"[\w+.-]{1,30}://[^\s/@]*:\S*@\S+")


class Recorder:
    def __init__(self, markers: Markers) -> None:
        self.file: BinaryIO | None = None
        self.errors: list[str] = []
        self._markers = markers

    def write(self, exchange: Exchange) -> None:
        if not self.file or not exchange.number:
            return
        line = {"path": exchange.path or "/", "body": _redact(exchange.body, "", self._markers)}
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


def _redact(value: Json, key: str, markers: Markers, secret: bool = False) -> Json:
    """`secret` says that this lies in a group, such as headers, in which every string is one."""
    if type(value) is dict:
        secret = secret or bool(_SECRET_GROUP.search(key))
        return {name: _redact(item, name[-60:], markers, secret) for name, item in value.items()}
    if type(value) is list:
        return [_redact(item, key, markers, secret or key.lower().endswith("headers")) for item in value]
    if type(value) is not str or not value:
        return value
    if secret or is_secret_name(key):
        kept = HIDDEN
    elif _ADDRESS.search(key) or _WITH_PASSWORD.fullmatch(value[:2000]):
        kept = strip_urls(value)
    else:
        return value
    # A marker survives, so that the record is judged as the run was.
    lost = [] if kept == value else [name for name in markers.find(value) if name not in markers.find(kept)]
    return " ".join([kept, *(markers.excerpts.texts.get(name, name)[:2000] for name in lost)])
