"""The known failures of a gate: one finding's identity a line. `#` after a space starts a comment."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from pathlib import Path

from attrs import evolve, frozen

from oneturn_conformance.core.files import BadFile, read_text
from oneturn_conformance.core.result import Entry, Location, Result, Row
from oneturn_conformance.core.visible import brief

SIZE_LIMIT = 2**20
HEADER = (
    "# Known oneturn findings, one a line. A new finding fails the run, and so does a line that is mended."
)
_LINE = re.compile(r"(?:([\w.-]+): )?[A-Z]+-\d+(,[A-Z]+-\d+)* .+")


@frozen
class Baseline:
    path: Path | None = None
    lines: tuple[str, ...] = (HEADER,)

    def list_identities(self, is_wanted: Callable[[str], bool]) -> dict[str, int]:
        """With the numbers of their lines. `is_wanted` gets a line's scenario, or "" if it names none."""
        matches = ((_LINE.fullmatch(_identity(line)), number) for number, line in enumerate(self.lines, 1))
        return {match[0]: number for match, number in matches if match and is_wanted(match[1] or "")}

    def apply(self, result: Result, scenario: str | None = None) -> Result:
        """With a scenario, only its own lines count."""
        listed = self.list_identities(lambda name: scenario in (None, name))
        found = {entry.identity for entry in result.entries}
        # A finding that an unfinished run did not meet may well be there.
        gone = {id: number for id, number in listed.items() if id not in found and is_finished(result)}
        result = accept(result, listed)
        return evolve(result, entries=(*result.entries, *self.list_stale(gone, "it was not found")))

    def list_stale(self, identities: Mapping[str, int], cause: str) -> list[Entry]:
        return [
            Entry(
                id=identity,
                status="stale",
                profile="",
                requirements=(),
                message=f"{self.path}, line {number}: {cause}. Remove the line.",
                identity=identity,
                locations=(Location(str(self.path), number),),
            )
            for identity, number in identities.items()
        ]

    def updated(self, entries: Iterable[Entry], was_run: Callable[[str], bool]) -> str:
        """The file's next text. Comments stay, and so do the lines of scenarios that were not run."""
        statuses = {entry.identity: entry.status for entry in entries if entry.status != "stale"}
        listed = self.list_identities(was_run)
        kept = [line for line in self.lines if _identity(line) in statuses or _identity(line) not in listed]
        added = sorted(id for id, status in statuses.items() if status != "warned" and id not in listed)
        return "".join(f"{line}\n" for line in kept + added)


def is_finished(result: Result) -> bool:
    return not (result.problems or result.partial) and result.verdict != "not judged"


def accept(result: Result, identities: Container[str]) -> Result:
    """The failures with these identities become known ones. What else kept the run from passing stays."""
    entries = tuple(
        evolve(entry, status="known") if entry.status == "failed" and entry.identity in identities else entry
        for entry in result.entries
    )
    if entries == result.entries:
        return result
    failing = {
        name for each in entries if each.status == "failed" for name in (each.profile, *each.requirements)
    }
    known = {
        name for each in entries if each.status == "known" for name in (each.profile, *each.requirements)
    }

    def review(row: Row) -> Row:
        return evolve(row, status="known failures") if row.name in known - failing else row

    return evolve(
        result,
        entries=entries,
        profiles=tuple(map(review, result.profiles)),
        requirements=tuple(map(review, result.requirements)),
        problems=result.problems if failing else (),
        errors=result.errors if failing else (*result.errors, *result.problems),
    )


def read(path: Path) -> Baseline:
    lines = read_text(path, SIZE_LIMIT).rstrip().splitlines()
    for number, line in enumerate(lines, 1):
        if _identity(line) and not _LINE.fullmatch(_identity(line)):
            raise BadFile(
                f"{path}, line {number}: expected a finding, as --write-known-failures writes it, "
                f"or a # comment. Found {brief(line, 60)}."
            )
    return Baseline(path, tuple(lines))


def _identity(line: str) -> str:
    return " ".join(f" {line}".expandtabs(1).partition(" #")[0].split())
