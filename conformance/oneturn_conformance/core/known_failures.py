"""The known-failures file: one case ID a line, and `#` starts a comment."""

import re
from collections.abc import Container, Iterable
from pathlib import Path

from attrs import frozen

from oneturn_conformance.core.files import BadFile, read_text
from oneturn_conformance.core.result import Entry
from oneturn_conformance.core.visible import brief

SIZE_LIMIT = 2**20
HEADER = "# Known oneturn failures: one case ID a line. The run fails when a listed case passes."
_ID = re.compile(r"[\w-]*")


@frozen
class KnownFailures:
    path: Path | None = None
    lines: tuple[str, ...] = (HEADER,)

    @property
    def ids(self) -> dict[str, int]:
        """Each listed ID, with the number of its line."""
        return {id: number for number, line in enumerate(self.lines, 1) if (id := _id(line))}

    def vanished(self, real: Container[str]) -> list[Entry]:
        return [
            Entry(id, "stale", "", (), f"{self.path}, line {number}: no such case exists. Remove the line.")
            for id, number in self.ids.items()
            if id not in real
        ]

    def updated(self, entries: Iterable[Entry], real: Container[str]) -> str:
        """The file's next text. Comments stay, and so do the cases that this run did not try."""
        statuses = {entry.id: entry.status for entry in (*entries, *self.vanished(real))}
        listed = self.ids
        kept = [line for line in self.lines if statuses.get(_id(line)) not in ("passed", "stale")]
        added = [id for id, status in statuses.items() if status in ("failed", "known") and id not in listed]
        return "".join(f"{line}\n" for line in kept + added)


def read(path: Path) -> KnownFailures:
    lines = read_text(path, SIZE_LIMIT).rstrip().splitlines()
    for number, line in enumerate(lines, 1):
        if not _ID.fullmatch(_id(line)):
            raise BadFile(
                f"{path}, line {number}: expected one case ID or a # comment, found {brief(line, 60)}."
            )
    return KnownFailures(path, tuple(lines))


def _id(line: str) -> str:
    return line.partition("#")[0].strip()
