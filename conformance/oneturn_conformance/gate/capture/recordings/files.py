"""Finds the recordings that `lint` is given, tells their format, and reads their entries."""

import gzip
import os
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import (
    SIZE_LIMIT,
    TOO_LARGE,
    Unreadable,
    dig,
    parse,
    read_lines,
    split_lines,
)
from oneturn_conformance.gate.capture.recordings.cassettes import read_capture
from oneturn_conformance.gate.capture.recordings.records import NoRequest, holds_request, read_entry
from oneturn_conformance.gate.exchange import Exchange

ERRORS_SHOWN = 10
_NAMED = re.compile(r"(?i)\.(jsonl|ndjson|json|har|ya?ml)(\.(gz|bz2|xz|zstd?|br|zip|lz4))?\Z")
_OPENING = re.compile(rb'(\xef\xbb\xbf)?\s*(\[?\s*\{\s*"|(---\s*)?(http_)?interactions:)')
_HINT = re.compile(rb"messages|contents|model|interactions|entries")
_HEAD = 2**16
# Where a document keeps its entries, and how one of them is read.
_DOCUMENTS: dict[tuple[str, ...], Callable[[int, Json], Exchange]] = {
    ("log", "entries"): read_capture,
    ("interactions",): read_capture,
    ("http_interactions",): read_capture,
    ("requests",): read_entry,
    (): read_entry,
}
_YAML = re.compile(rb"---|%YAML|(interactions|http_interactions|version):")
_UNFINISHED = re.compile(rb'\[|\{\s*("(log|interactions|requests|version)"\s*:.*[\[{,]\s*)?$')


def list_files(folder: str, errors: list[str]) -> Iterator[str]:
    """In a fixed order, without what is hidden. Linked folders are followed, each once."""
    met: set[str] = set()
    walk = os.walk(
        folder, onerror=lambda e: errors.append(f"cannot read {e.filename}: {e.strerror}"), followlinks=True
    )
    for parent, folders, names in walk:
        if (real := os.path.realpath(parent)) in met:
            folders.clear()
            continue
        met.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (
            str(path) for n in sorted(names) if n[0] != "." and _may_be_recording(path := Path(parent, n))
        )


def _may_be_recording(path: Path) -> bool:
    """By its name, or else by how it begins, as a log that was rotated does."""
    if _NAMED.search(path.name):
        return True
    head = b""
    with suppress(OSError, EOFError, zlib.error):
        if path.is_file():
            with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                head = file.read(_HEAD)
    return bool(_OPENING.match(head) and _HINT.search(head))


class Recording:
    """Each entry that is not a request adds an error, and reading goes on."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.name, self.unit = name, "line"
        self._errors: list[str] = []
        self._refused = self._others = 0
        self._any_request = False
        is_packed = name.lower().endswith(".gz")
        self.exchanges = self._open(self._unpack(file) if is_packed else split_lines(file))

    @property
    def is_something_else(self) -> bool:
        """Once it is read: it is well-formed, and has nothing like a request in it."""
        return not self._any_request and self._others == self._refused

    def list_errors(self) -> list[str]:
        units = "lines" if self.unit == "line" else "entries"
        more = f"{self.name}: {self._refused - ERRORS_SHOWN} more {units} could not be read"
        return self._errors + [more] * (self._refused > ERRORS_SHOWN)

    def _refuse(self, number: int, cause: str | Unreadable) -> None:
        self._refused += 1
        self._others += isinstance(cause, NoRequest)
        if self._refused <= ERRORS_SHOWN:
            self._errors.append(f"{self.name}{f', {self.unit} {number}' if number else ''}: {cause}")

    def _unpack(self, file: BinaryIO) -> Iterator[bytes]:
        try:
            yield from split_lines(cast(BinaryIO, gzip.GzipFile(fileobj=file)))
        except (gzip.BadGzipFile, EOFError, zlib.error):
            self._refuse(0, "it is not one whole gzip file")

    def _open(self, lines: Iterator[bytes]) -> Iterator[Exchange]:
        head = []
        for line in lines:
            head.append(line)
            if line.removeprefix(BOM_UTF8).strip():
                break
        first = head[-1].removeprefix(BOM_UTF8).strip() if head else b""
        lines = chain(head, lines)
        if _YAML.match(first) or self.name.lower().removesuffix(".gz").endswith((".yaml", ".yml")):
            from oneturn_conformance.gate.capture.recordings.yaml_values import read_yaml  # slow to load

            return self._read_document(lines, read_yaml, captures_only=True)
        try:
            is_document = bool(_find_entries(parse(first)))
        except Unreadable:
            is_document = bool(_UNFINISHED.match(first[:SIZE_LIMIT]))
        return self._read_document(lines, parse) if is_document else self._read_lines(lines)

    def _read_lines(self, lines: Iterator[bytes]) -> Iterator[Exchange]:
        for number, entry in read_lines(lines, self._refuse):
            try:
                yield read_entry(number, entry)
                self._any_request = True
            except Unreadable as error:
                self._refuse(number, error)

    def _read_document(
        self, lines: Iterator[bytes], read: Callable[[bytes], Json], *, captures_only: bool = False
    ) -> Iterator[Exchange]:
        content = bytearray()
        try:
            for line in lines:
                content += line
                if len(content) > SIZE_LIMIT:
                    raise Unreadable(TOO_LARGE)
            document = read(bytes(content.removeprefix(BOM_UTF8)))
        except Unreadable as error:
            self._refuse(error.line, error)
            return iter(())
        entries, read_one = _find_entries(document) or ([document], read_entry)
        if captures_only and read_one is not read_capture:
            kind = Unreadable if holds_request(document) else NoRequest
            self._refuse(0, kind('expected a cassette, with a list of "interactions"'))
            return iter(())
        self.unit = "entry"
        return self._read_entries(entries, read_one)

    def _read_entries(self, entries: list[Json], read: Callable[[int, Json], Exchange]) -> Iterator[Exchange]:
        for number, entry in enumerate(entries, 1):
            try:
                yield read(number, entry)
                self._any_request = True
            except Unreadable as error:
                self._refuse(number, error)


def _find_entries(document: Json) -> tuple[list[Json], Callable[[int, Json], Exchange]] | None:
    if dig(document, "path") is None:
        for path, read in _DOCUMENTS.items():
            if type(entries := dig(document, *path)) is list:
                return entries, read
    return None
