"""The verdict of `wire` and of `lint`. Their one trace is folded as it comes, since a log can be long."""

from collections.abc import Sequence
from copy import copy
from typing import Literal

from oneturn_conformance.core import spec
from oneturn_conformance.core.naming import OptionNames
from oneturn_conformance.core.result import Result, Row, RowStatus
from oneturn_conformance.core.settings import GateSettings
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.events import CallKind, Event, Incident
from oneturn_conformance.gate.findings.evidence import Evidence
from oneturn_conformance.gate.findings.fold import Findings

# The kinds of request that each requirement is checked on. The others are checked on those that are held.
_CHECKED_ON: dict[str, tuple[CallKind, ...]] = {
    "WIRE-6": ("held", "stored"),
    "WIRE-10": ("unmarked",),
    "WIRE-11": ("held", "stored", "unjudged"),
}
_NEED_MARKERS = ("WIRE-5", "WIRE-6")
_EVIDENCE = "WIRE-12"
_WORDS: dict[CallKind, str] = {
    "unmarked": "with no marker",
    "stored": "storing a marker",
    "unjudged": "not understood",
    "harmless": "generating nothing",
}


class OneTrace:
    def __init__(
        self, settings: GateSettings, markers: Sequence[str], project: Project, names: OptionNames
    ) -> None:
        self.evidence, self.findings = Evidence(settings), Findings(markers, settings.strict)
        self._settings, self._markers, self._project, self._names = settings, markers, project, names

    def add(self, event: Event) -> None:
        self.evidence.add(event)
        self.findings.add(event)

    def conclude(
        self,
        command: Literal["wire", "lint"],
        name: str,
        *,
        errors: Sequence[str] = (),
        unfinished: str = "",
        notes: Sequence[str] = (),
        incidents: Sequence[Incident] = (),
    ) -> Result:
        """`unfinished` says why the run is incomplete. That rules out a pass; a violation stands."""
        from oneturn_conformance.gate.findings.entries import EntryWriter  # so that the program starts sooner

        evidence, findings = self.evidence, copy(self.findings)  # a run can be concluded more than once
        findings.found, findings.missed = dict(findings.found), copy(findings.missed)
        for incident in incidents:
            findings.add(incident)
        # Missing evidence is no news when the input itself could not be read.
        missing = [] if errors else evidence.list_missing(command)
        failed = any(findings.fatal & missed for missed in findings.missed) and not missing
        reasons = (unfinished,) if unfinished else ()
        errors = (*errors, *(() if failed else reasons), *missing)
        requirements = spec.requirements_of("wire")
        rows = {id: _build_row(findings, id, {id}, self._count_checked(id)) for id in requirements}
        if errors or reasons:
            rows[_EVIDENCE] = Row(_EVIDENCE, "failed", failed=1)
        left_out = {
            fatal: f"{count} more {'failures' if fatal else 'warnings'} are counted but not listed."
            for fatal, count in findings.left_out.items()
        }
        others = "".join(
            f", {evidence.counts[kind]} {words}" for kind, words in _WORDS.items() if evidence.counts[kind]
        )
        # An unmarked request counts among those checked only when something was found in it.
        checked = self._count_checked("WIRE-11") + (evidence.doubted if self._settings.strict else 0)
        allowed = ", ".join(sorted(evidence.excused))
        return Result(
            command=command,
            name=name,
            strict=self._settings.strict,
            profiles=(_build_row(findings, "wire", set(requirements), checked),),
            requirements=tuple(rows.values()),
            entries=EntryWriter(self._settings, self._project, evidence.routes, self._names).write_all(
                findings
            ),
            notes=(
                f"Requests: {evidence.counts['held']} held to the quarantine{others}.",
                *evidence.describe_traffic(refused=command == "wire"),
                *([left_out[False]] if False in left_out else ()),
                *([f"Tools allowed as harmless: {allowed}."] if allowed else ()),
                *notes,
            ),
            problems=(*(reasons if failed else ()), *([left_out[True]] if True in left_out else ())),
            errors=errors,
            corpus_digest=spec.corpus_digest("wire"),
        )

    def _count_checked(self, requirement: str) -> int:
        if requirement in _NEED_MARKERS and not self._markers:
            return 0
        return sum(self.evidence.counts[kind] for kind in _CHECKED_ON.get(requirement, ("held",)))


def _build_row(findings: Findings, name: str, requirements: set[str], checked: int) -> Row:
    failed = sum(count for missed, count in findings.missed.items() if missed & requirements & findings.fatal)
    missed = requirements & set().union(*findings.missed)
    status: RowStatus = "passed" if checked else "not run"
    if missed:
        status = "failed" if missed & findings.fatal else "warned"
    return Row(name, status, passed=max(checked - failed, 0), failed=failed)
