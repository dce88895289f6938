"""Folds a run's requests into findings, in bounded memory. No cap can hide a failure.

A leak is one marker that takes one route through the program to the same tools. However many requests,
tests and fields show it, it is one finding. Where no route is known, the opening of the request's frame
stands in for it. Warnings fold when they are equal.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from copy import copy

from oneturn_conformance.core import spec
from oneturn_conformance.core.findings import SUBJECT_LIMIT, Finding
from oneturn_conformance.core.result import Entry, Location, Row, RowStatus
from oneturn_conformance.gate.capture.stacks import Frames, find_route
from oneturn_conformance.gate.exchange import Exchange, clean_path
from oneturn_conformance.gate.findings.entries import LISTED, Dossier, is_violation, list_reach, write_entries
from oneturn_conformance.gate.markers.redaction import quote
from oneturn_conformance.gate.markers.search import Markers

KEPT_LEAKS, KEPT_WARNINGS = 500, 50  # the second for each requirement
_REMEMBERED, _FEW = 256, 16


class Tally:
    def __init__(self, strict: bool, markers: Markers) -> None:
        self.left_out: Counter[bool] = Counter()  # by whether they fail
        self.fatal = {id for id, each in spec.requirements().items() if strict or each.level == "MUST"}
        self._markers = markers
        self._file, self._unit = "", "request"
        self._dossiers: dict[object, Dossier] = {}
        self._kept: Counter[str] = Counter()  # warnings by their requirement, and leaks under ""
        self._missed: set[str] = set()
        self._requests: dict[frozenset[str], int] = defaultdict(int)  # by the requirements that they miss
        self._lately: dict[object, tuple[list[Dossier], frozenset[str]]] = {}  # a log repeats itself

    def begin_file(self, name: str, unit: str) -> None:
        """`unit` says what the numbers of its requests count."""
        self._file, self._unit, self._lately = name, unit, {}

    def add(
        self, found: Sequence[Finding], exchange: Exchange, carried: Sequence[str] = (), opening: str = ""
    ) -> None:
        """Takes all the findings of one request."""
        key = (opening, exchange.caller, *carried, *found)
        if not (filed := self._lately.get(key)):
            before = self.left_out.total()
            filed = (
                self._file_away(found, exchange, carried, opening),
                frozenset(f[0].requirement for f in found),
            )
            if len(self._lately) < _REMEMBERED and len(found) < _FEW and self.left_out.total() == before:
                self._lately[key] = filed
        for dossier in filed[0]:
            dossier.count += 1
        self._requests[filed[1]] += 1

    def including(self, about_run: Iterable[Finding]) -> "Tally":
        """A copy, since a run can be concluded more than once."""
        other = copy(self)
        other._dossiers, other._missed = dict(self._dossiers), set(self._missed)
        for finding in about_run:
            fatal = finding[0].requirement in self.fatal
            other._dossiers[finding] = Dossier(id="command", fatal=fatal, count=1, findings={finding: None})
            other._missed.add(finding[0].requirement)
        return other

    def _file_away(
        self, found: Sequence[Finding], exchange: Exchange, carried: Sequence[str], opening: str
    ) -> list[Dossier]:
        self._missed.update(finding[0].requirement for finding in found)
        violations = list(filter(is_violation, found))
        where = (find_route(exchange.caller) or opening, list_reach(violations))
        groups: dict[object, tuple[str, str, list[Finding]]] = {
            (marker, where): ("", marker, violations) for marker in carried or [""] if violations
        }
        groups |= {each: (each[0].requirement, "", [each]) for each in found if not is_violation(each)}
        dossiers = []
        for key, (kind, marker, findings) in groups.items():
            fatal = findings[0][0].requirement in self.fatal
            if key not in self._dossiers and self._kept[kind] < (KEPT_WARNINGS if kind else KEPT_LEAKS):
                self._kept[kind] += 1
                self._dossiers[key] = self._open(exchange, fatal, marker, opening)
            if dossier := self._dossiers.get(key):
                dossier.add(findings, exchange.caller)
                if self._file and len(dossier.files) < LISTED:
                    line = exchange.number if self._unit.endswith("line") else 0
                    dossier.files.setdefault(self._file, Location(self._file, line))
                dossiers.append(dossier)
            else:
                self.left_out[fatal] += 1
        return dossiers

    def _open(self, exchange: Exchange, fatal: bool, marker: str, opening: str) -> Dossier:
        path = clean_path(exchange.path)[:SUBJECT_LIMIT]
        return Dossier(
            id=f"{self._unit} {exchange.number} {path}" if exchange.number else "command",
            fatal=fatal,
            marker=marker,
            excerpt=marker and quote(exchange.body, marker, self._markers),
            source=marker,
            opening=opening,
            caller=exchange.caller,
        )

    def count(self, requirements: set[str]) -> int:
        """How many requests miss any of these."""
        return sum(count for missed, count in self._requests.items() if missed & requirements)

    @property
    def fails(self) -> bool:
        return not self.fatal.isdisjoint(self._missed)

    def list_entries(self, routes: Collection[Frames], *, search: bool) -> tuple[Entry, ...]:
        return write_entries(list(self._dossiers.values()), "wire", routes, search=search)

    def build_row(self, name: str, requirements: set[str], checked: int) -> Row:
        failed = self.count(requirements & self.fatal)
        missed = requirements & self._missed
        status: RowStatus = "passed" if checked else "not run"
        if missed:
            status = "failed" if missed & self.fatal else "warned"
        return Row(name, status, passed=max(checked - failed, 0), failed=failed)
