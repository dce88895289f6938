"""Counts requests and findings in bounded memory. Equal findings fold into one; no cap can hide a failure."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from copy import copy

from attrs import define

from oneturn_conformance.core import spec
from oneturn_conformance.core.findings import SUBJECT_LIMIT, Finding, identify, state
from oneturn_conformance.core.result import Entry, Row, RowStatus
from oneturn_conformance.wire.exchange import Exchange, clean_path
from oneturn_conformance.wire.libraries import suggest_fix

KEPT = 50  # distinct findings for each requirement


@define
class _Folded:
    id: str  # of the first request
    count: int = 1


class Tally:
    def __init__(self, strict: bool) -> None:
        self.left_out = 0
        self.file, self.unit = "", "request"  # where the requests now come from, and what its numbers count
        self.fatal = {id for id, each in spec.requirements().items() if strict or each.level == "MUST"}
        self._folded: dict[Finding, _Folded] = {}
        self._kept: Counter[str] = Counter()
        self._requests: dict[frozenset[str], int] = defaultdict(int)  # by the requirements that they miss

    def add(self, found: Iterable[Finding], exchange: Exchange | None = None) -> None:
        """Takes all the findings of one request, or with no exchange, some about the whole run."""
        missed = set()
        for finding in found:
            missed.add(requirement := finding[0].requirement)
            if folded := self._folded.get(finding):
                folded.count += 1
            elif self._kept[requirement] < KEPT:
                self._kept[requirement] += 1
                path = clean_path(exchange.path)[:SUBJECT_LIMIT] if exchange else ""
                id = f"{self.unit} {exchange.number} {path}" if exchange and exchange.number else "command"
                self._folded[finding] = _Folded(id)
            else:
                self.left_out += 1
        if exchange:
            self._requests[frozenset(missed)] += 1

    def including(self, about_run: Iterable[Finding]) -> "Tally":
        """A copy, since a run can be concluded more than once."""
        other = copy(self)
        other._folded, other._kept = dict(self._folded), self._kept.copy()
        other.add(about_run)
        return other

    def count(self, requirements: set[str]) -> int:
        """How many requests miss any of these."""
        return sum(count for missed, count in self._requests.items() if missed & requirements)

    @property
    def fails(self) -> bool:
        return not self.fatal.isdisjoint(self._kept)

    def list_entries(self) -> tuple[Entry, ...]:
        return tuple(
            Entry(
                id=folded.id,
                status="failed" if finding[0].requirement in self.fatal else "warned",
                profile="wire",
                requirements=(finding[0].requirement,),
                message=state(finding),
                hint=suggest_fix(finding),
                pointer=finding[1],
                count=folded.count,
                identity=identify(finding),
            )
            for finding, folded in self._folded.items()
        )

    def build_row(self, name: str, requirements: set[str], checked: int) -> Row:
        failed = self.count(requirements & self.fatal)
        missed = requirements & self._kept.keys()
        status: RowStatus = "passed" if checked else "not run"
        if missed:
            status = "failed" if missed & self.fatal else "warned"
        return Row(name, status, passed=max(checked - failed, 0), failed=failed)
