"""Accepts findings: those that a baseline lists, and those that an exception's pattern matches."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable
from pathlib import Path

from attrs import evolve, field, frozen

from oneturn_conformance.core import known_failures
from oneturn_conformance.core.known_failures import KnownFailures
from oneturn_conformance.core.result import Entry, Result, Row
from oneturn_conformance.core.settings import covers

_LINE = re.compile(r"(?:([\w.-]+): )?[A-Z]+-\d+(,[A-Z]+-\d+)* .+")
_DIGEST = re.compile(r" \[2:[0-9a-f]+\]$")
_REPEAT = re.compile(r"(?<=\]) \(\d+\)$")  # how format 1 told calls apart that were written alike


def _name_scenario(line: str) -> str:
    match = _LINE.fullmatch(line)
    return (match and match[1]) or ""


def _find_key(line: str) -> str:
    """A line of format 2 is known by its digest, so its words can improve. Others go by their words."""
    digest = _DIGEST.search(line)
    return _name_scenario(line) + digest[0] if digest else _REPEAT.sub("", line)


def _list_released(entry: Entry) -> list[str]:
    scenario = _name_scenario(entry.identity)
    return list(dict.fromkeys(f"{scenario}: " * bool(scenario) + claim.released for claim in entry.claims))


@frozen
class Baseline:
    file: KnownFailures = field(factory=KnownFailures)

    def list_lines(self, is_wanted: Callable[[str], bool]) -> list[str]:
        """`is_wanted` gets a line's scenario, or "" if it names none."""
        return [line for line in self.file.ids if is_wanted(_name_scenario(line))]

    def _match(self, entries: Iterable[Entry]) -> dict[str, list[Entry]]:
        """For each line, the findings that it stands for."""
        by_key: dict[str, list[Entry]] = defaultdict(list)
        for entry in (each for each in entries if each.status not in ("stale", "gap")):
            for key in (_find_key(entry.identity), *_list_released(entry)):
                by_key[key].append(entry)
        return {line: by_key[_find_key(line)] for line in self.file.ids}

    def list_accepted(self, entries: Collection[Entry]) -> set[str]:
        """A line of format 1 said less. It accepts nothing if it now stands for more findings than it did."""
        listed = Counter(map(_find_key, self.file.ids))
        sharing = Counter(line for entry in entries for line in _list_released(entry))
        return {
            entry.identity
            for entry in entries
            if entry.status != "gap"
            and (
                listed[_find_key(entry.identity)]
                or (entry.claims and all(listed[line] >= sharing[line] for line in _list_released(entry)))
            )
        }

    def apply(self, result: Result, scenario: str | None = None) -> Result:
        """With a scenario, only its own lines count."""
        matches, own = self._match(result.entries), self.list_lines(lambda name: scenario in (None, name))
        accepted = self.list_accepted(result.entries)
        # A finding that an unfinished run did not meet may well be there.
        gone = [line for line in own if not matches[line] and is_finished(result)]
        notes = [
            f"{self.file.path}, line {self.file.ids[line]}: this line of an earlier release now stands for "
            f"{len(matches[line])} findings. Check each, and write the file again."
            for line in own
            if sum(each.identity not in accepted for each in matches[line]) > 1
        ]
        result = accept(result, accepted)
        stale = self.file.list_stale(gone, "it was not found. Remove the line.")
        return evolve(result, entries=(*result.entries, *stale), notes=(*result.notes, *notes))

    def updated(self, entries: Collection[Entry], was_run: Callable[[str], bool]) -> str:
        """The file's next text, in today's format. The lines of scenarios that were not run stay."""
        matches = self._match(entries)
        changes = {
            line: matches[line][0].identity if matches[line] else "" for line in self.list_lines(was_run)
        }
        failing = {entry.identity for entry in entries if entry.status in ("failed", "known")}
        return self.file.rewrite(changes, sorted(failing - set(changes.values())))


def read(path: Path) -> Baseline:
    """Raises BadFile."""
    return Baseline(
        known_failures.read(path, _LINE.pattern, "a finding, as --write-known-failures writes it,")
    )


def find_exceptions(entry: Entry, patterns: Collection[str]) -> set[str]:
    """The patterns that accept the finding between them, or none.

    Each source and each tool must be accepted for itself. Otherwise the `*` in "reaches label*" would also
    stand for a tool that the call gains later.
    """
    if not entry.claims or entry.identity in patterns:
        return {pattern for pattern in patterns if covers([pattern], entry.identity)}
    used = [
        {
            pattern
            for pattern in patterns
            for line in (*claim.alone, *claim.together * (claim.tool in re.split(r"[ ,*]+", pattern)))
            if covers([pattern], line)
        }
        for claim in entry.claims
    ]
    return set().union(*used) if all(used) else set()


def is_finished(result: Result) -> bool:
    """A gap does not count: it is reported in any case, and says nothing about what was found."""
    return not (result.problems or result.errors or result.partial) and any(
        row.passed or row.failed for row in result.profiles
    )


def accept(result: Result, identities: Container[str]) -> Result:
    """The failures and gaps with these identities become known. What else kept the run from passing stays."""
    entries = tuple(
        evolve(entry, status="known")
        if entry.status in ("failed", "gap") and entry.identity in identities
        else entry
        for entry in result.entries
    )
    if entries == result.entries:
        return result

    def list_names(*statuses: str) -> set[str]:
        return {
            name for each in entries if each.status in statuses for name in (each.profile, *each.requirements)
        }

    failing, known = list_names("failed"), list_names("known") - list_names("failed")

    def review(row: Row) -> Row:
        return evolve(row, status="known failures") if row.name in known else row

    return evolve(
        result,
        entries=entries,
        profiles=tuple(map(review, result.profiles)),
        requirements=tuple(map(review, result.requirements)),
        problems=result.problems if failing else (),
        errors=result.errors if failing else (*result.errors, *result.problems),
    )
