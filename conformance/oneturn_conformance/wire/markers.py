"""Finds canary markers in a JSON value: in any string or key, however the sender escaped it."""

import json
import re
from collections.abc import Iterable

import orjson

from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire.strict_json import point, write

_BACKSLASHES = re.compile(rb"\\\\+")
_CODE_UNITS = re.compile(rb"(?:\\u[0-9a-fA-F]{4})+")


class Markers:
    def __init__(self, texts: Iterable[str]) -> None:
        self.names: tuple[str, ...] = ()
        self._forms: list[tuple[str, bytes]] = []
        for text in dict.fromkeys(texts):
            self.add(text)

    def add(self, text: str) -> None:
        """It counts from the next search on, so a run can gain markers as it goes."""
        self.names += (text,)
        # Values are searched as orjson writes them, which gives each character one spelling.
        self._forms.append((text, orjson.dumps(text)[1:-1]))

    def find(self, value: Json) -> list[str]:
        written = write(value)
        found = []
        flat = None
        for text, form in self._forms:
            if written.find(form) >= 0:
                found.append(text)
            elif written.find(b"\\\\") >= 0:  # a string holds a backslash, so it may be JSON itself
                flat = flat or _flatten(written)
                if flat.find(_flatten(form) or form) >= 0:
                    found.append(text)
        return found

    def locate(self, value: Json, text: str) -> str:
        """A pointer to the top-level field that holds the marker."""
        keys = [key for key, item in value.items() if text in self.find(item)] if type(value) is dict else []
        return point("", keys[0]) if keys else ""


def _flatten(written: bytes) -> bytes:
    """One spelling for a text at any depth of JSON inside strings, whatever each encoder chose to escape."""
    return _CODE_UNITS.sub(_respell, _BACKSLASHES.sub(rb"\\", written)).replace(b"\\", b"")


def _respell(units: re.Match[bytes]) -> bytes:
    return json.dumps(json.loads(b'"%s"' % units[0]), ensure_ascii=False)[1:-1].encode(errors="replace")
