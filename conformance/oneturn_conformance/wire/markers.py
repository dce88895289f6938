"""Finds canary markers in a JSON value: in any string or key, however the sender escaped it."""

import json
from collections.abc import Iterable

import orjson

from oneturn_conformance.wire.rules import Json, point


class Markers:
    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = tuple(dict.fromkeys(texts))
        for text in self.texts:
            if not text.strip():
                raise ValueError("a canary must not be blank: is a variable unset?")
            if any("\ud800" <= character <= "\udfff" for character in text):
                raise ValueError("a canary must be valid Unicode")
        # Values are searched as orjson writes them, which gives each character one spelling.
        # The further forms are for JSON inside a string, such as a tool's result.
        self._forms = [
            (text, orjson.dumps(form)[1:-1])
            for text in self.texts
            for form in {text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]}
        ]

    def find(self, value: Json) -> list[str]:
        written = orjson.dumps(value)
        found = []
        for text, form in self._forms:
            if written.find(form) >= 0 and text not in found:
                found.append(text)
        return found

    def locate(self, value: Json, text: str) -> str:
        """A pointer to the top-level field that holds the marker."""
        keys = [key for key, item in value.items() if text in self.find(item)] if type(value) is dict else []
        return point("", keys[0]) if keys else ""
