"""A known-failures file: one failure a line, and `#` starts a comment.

For `run` a line is the ID of a case. For a gate it is a finding, and the file is called a baseline.
"""

import re
from collections.abc import Container, Iterable, Mapping
from pathlib import Path

from attrs import frozen

from oneturn_conformance.core.files import BadFile, read_text
from oneturn_conformance.core.result import Entry, Location
from oneturn_conformance.core.visible import brief

SIZE_LIMIT = 2**20
HEADER = (
    "# Known oneturn failures, one a line. A new failure fails the run, and so does a line that is mended."
)


@frozen
class KnownFailures:
    path: Path | None = None
    lines: tuple[str, ...] = (HEADER,)

    @property
    def ids(self) -> dict[str, int]:
        """Each listed failure, with the number of its line."""
        return {id: number for number, line in enumerate(self.lines, 1) if (id := _read_id(line))}

    def list_stale(self, ids: Iterable[str], cause: str) -> list[Entry]:
        numbers = self.ids
        return [
            Entry(
                id,
                "stale",
                "",
                (),
                f"{self.path}, line {numbers[id]}: {cause}",
                locations=(Location(str(self.path), numbers[id]),),
            )
            for id in ids
        ]

    def rewrite(self, changes: Mapping[str, str], added: Iterable[str]) -> str:
        """The file's next text. A failure that is changed to "" loses its line. Other comments stay."""
        lines: list[str] = []
        for line in self.lines:
            if (id := _read_id(line)) not in changes:
                lines.append(line)
            elif changes[id] and (changed := changes[id] + "".join(re.findall(r"\s*#.*", line))) not in lines:
                lines.append(changed)
        return "".join(f"{line}\n" for line in (*lines, *added))

    def vanished(self, cases: Container[str]) -> list[Entry]:
        gone = (id for id in self.ids if id not in cases)
        return self.list_stale(gone, "no such case exists. Remove the line.")

    def updated(self, entries: Iterable[Entry], cases: Container[str]) -> str:
        """After a run of cases. Those that it did not try stay."""
        statuses, listed = {entry.id: entry.status for entry in (*entries, *self.vanished(cases))}, self.ids
        return self.rewrite(
            {id: "" for id, status in statuses.items() if status in ("passed", "stale")},
            (id for id, status in statuses.items() if status in ("failed", "known") and id not in listed),
        )


def read(path: Path, form: str = r"[\w-]+", expected: str = "one case ID") -> KnownFailures:
    """Raises BadFile."""
    lines = read_text(path, SIZE_LIMIT).rstrip().splitlines()
    for number, line in enumerate(lines, 1):
        if _read_id(line) and not re.fullmatch(form, _read_id(line)):
            raise BadFile(
                f"{path}, line {number}: expected {expected} or a # comment, found {brief(line, 60)}."
            )
    return KnownFailures(path, tuple(lines))


def _read_id(line: str) -> str:
    return " ".join(line.partition("#")[0].split())
