"""Writes the record of a run, with no credentials in it."""

from typing import BinaryIO

from oneturn_conformance.core.compact import write
from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.markers.redaction import redact
from oneturn_conformance.gate.markers.search import Markers


class Recorder:
    def __init__(self, markers: Markers) -> None:
        self.file: BinaryIO | None = None
        self.errors: list[str] = []
        self._markers = markers

    def write(self, exchange: Exchange) -> None:
        if not self.file or not exchange.number:
            return
        line = {"path": exchange.path or "/", "body": redact(exchange.body, self._markers)}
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
