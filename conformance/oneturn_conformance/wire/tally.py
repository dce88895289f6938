"""Counts requests and findings in bounded memory. Equal findings fold into one; no cap can hide a failure."""

from collections import Counter

from attrs import define

from oneturn_conformance.core import spec
from oneturn_conformance.core.result import Entry, Row, RowStatus
from oneturn_conformance.wire.endpoints import clean_path
from oneturn_conformance.wire.faults import SUBJECT_LIMIT, Finding, suggest_fix

KEPT = 50  # distinct findings for each requirement


@define
class _Folded:
    number: int  # of the first request
    path: str
    count: int = 1


class Tally:
    def __init__(self, strict: bool) -> None:
        self.left_out = 0
        self._folded: dict[Finding, _Folded] = {}
        self._kept: Counter[int] = Counter()
        self._requests: dict[int, int] = {}  # by the bits of the requirements that they break
        self._levels = {
            int(id.removeprefix("WIRE-")): requirement.level
            for id, requirement in spec.requirements().items()
            if requirement.profile == "wire"
        }
        self._fatal = sum(1 << number for number, level in self._levels.items() if strict or level == "MUST")

    def add(self, found: list[Finding], number: int, path: str) -> None:
        """Takes all the findings of one request."""
        bits = 0
        for finding in found:
            fault = finding[0]
            bits |= fault.bit
            if folded := self._folded.get(finding):
                folded.count += 1
            elif self._kept[fault.number] < KEPT:
                self._kept[fault.number] += 1
                self._folded[finding] = _Folded(number, path and clean_path(path)[:SUBJECT_LIMIT])
            else:
                self.left_out += 1
        self._requests[bits] = self._requests.get(bits, 0) + 1

    def count_failed(self) -> int:
        return self._count(self._fatal)

    def list_entries(self, unit: str) -> tuple[Entry, ...]:
        return tuple(
            Entry(
                id=f"{unit} {folded.number} {folded.path}".rstrip() if folded.number else "command",
                status="failed" if fault.bit & self._fatal else "warned",
                profile="wire",
                requirements=(f"WIRE-{fault.number}",),
                message=fault.message.format(subject),
                hint=suggest_fix(fault, subject),
                pointer=pointer,
                count=folded.count,
            )
            for (fault, pointer, subject), folded in self._folded.items()
        )

    def build_row(self, number: int, checked: int) -> Row:
        return self._build_row(f"WIRE-{number}", 1 << number, checked)

    def build_total(self, checked: int) -> Row:
        return self._build_row("wire", -1, checked)

    def _count(self, bits: int) -> int:
        return sum(count for broken, count in self._requests.items() if broken & bits)

    def _build_row(self, name: str, bits: int, checked: int) -> Row:
        failed = self._count(bits & self._fatal)
        status: RowStatus = (
            "failed" if failed else "warned" if self._count(bits) else "passed" if checked else "not run"
        )
        return Row(name, status, passed=max(checked - failed, 0), failed=failed)
