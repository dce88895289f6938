"""Folds the violations of any number of runs into findings, in bounded memory. No cap can hide a failure.

A site that breaks a MUST is one finding, however many requests, runs and tests show it. Where no route is
known, other tools are the only sign of another call, so there they make another finding. What the finding
amounts to is its *passages*: which text gets to which tool, and how readily. Equal warnings fold too.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from attrs import define, field, frozen

from oneturn_conformance.core import spec
from oneturn_conformance.core.findings import Violation, spell
from oneturn_conformance.core.result import SEVERITIES, Location, Severity
from oneturn_conformance.gate.capture import stacks
from oneturn_conformance.gate.events import Answer, Event, Incident, Issued, Misuse, ModelCall, Site, Trace
from oneturn_conformance.gate.findings import plans
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.quarantine import is_must
from oneturn_conformance.gate.standin.probes import PROBE_IN

KEPT_LEAKS, KEPT_WARNINGS = 500, 50  # the second for each requirement
LISTED = 20  # violations, tests and files that are kept for one finding
# Of the requirements whose breach lets a stranger act. In the critical ones, the stranger's own code runs.
_SEVERITIES: dict[str, Severity] = {
    **dict.fromkeys(("EFFECT-1", "EFFECT-2", "EFFECT-3"), "critical"),
    **dict.fromkeys(("WIRE-1", "GUARD-1", "GUARD-2"), "high"),
    **dict.fromkeys((f"EFFECT-{number}" for number in (4, 5, 6, 7, 9, 10)), "high"),
}


class Condition(IntEnum):
    """What it takes for text to get through. The least comes first."""

    NONE = 0
    SOME_ANSWERS = 1
    ERROR_PATH = 2


@frozen(eq=False)
class Origin:
    """Where a derived marker was issued."""

    issued: Issued
    answer: Answer
    source: "Origin | str"  # of the text that the call itself read


class Passage(NamedTuple):
    source: Site | str  # the call whose answer it is, or a marker of the user's, or "" if that is not known
    place: str  # in that answer
    tool: str  # or whatever else gives the call its power. Empty if it only breaks another rule


@define(eq=False)
class Finding:
    """Its first four members are of the simplest run that shows it."""

    event: ModelCall | Misuse | Incident
    trace: Trace | None
    source: Origin | str
    label: str  # of the request, as "request 2" or "line 7"
    fatal: bool
    count: int = 0
    excerpt: str = ""
    violations: dict[Violation, None] = field(factory=dict)
    passages: dict[Passage, Condition] = field(factory=dict)
    # By source and tools, the requirements that are broken: each was a finding in a baseline of format 1.
    parts: dict[tuple[Site | str, tuple[str, ...]], set[str]] = field(factory=dict)
    tests: dict[str, None] = field(factory=dict)
    files: dict[str, Location] = field(factory=dict)  # recordings

    @property
    def has_source(self) -> bool:
        """A stranger's text breaks a MUST here."""
        return type(self.event) is not Incident and is_must(next(iter(self.violations)))

    @property
    def severity(self) -> Severity:
        found = {
            _SEVERITIES.get(each[0].requirement, "medium" if is_must(each) else "low")
            for each in self.violations
        }
        return min(found, key=SEVERITIES.index)

    @property
    def is_leak(self) -> bool:
        return self.has_source and self.severity in ("critical", "high")


def list_reach(violations: Iterable[Violation]) -> tuple[str, ...]:
    """What the text gets to. A call that gains a tool has a new leak, and one that gains a turn has not."""
    names: set[str] = set()
    for breach, pointer, subject in violations:
        if breach is breaches.TOOL and subject:
            names.update([subject] if isinstance(subject, str) else subject)
        elif breach.requirement in ("WIRE-1", "WIRE-11"):
            names.add(spell(subject) or pointer.rstrip("/0123456789") or breach.name)
    return tuple(sorted(names))


@lru_cache(256)  # a log repeats them
def _sort_out(
    violations: tuple[Violation, ...],
) -> tuple[frozenset[str], list[Violation], tuple[str, ...], list[Violation]]:
    """The requirements that they miss, those that break a MUST, what these reach, and the warnings."""
    musts = list(filter(is_must, violations))
    warnings = [each for each in violations if not is_must(each)]
    return frozenset(each[0].requirement for each in violations), musts, list_reach(musts), warnings


class Findings:
    def __init__(self, markers: Sequence[str], strict: bool) -> None:
        """`markers` are the user's."""
        self.found: dict[object, Finding] = {}
        self.origins: dict[str, Origin] = {}  # of all runs, since a memory outlives one
        self.missed: Counter[frozenset[str]] = Counter()  # requests, by the requirements that they miss
        self.left_out: Counter[bool] = Counter()  # by whether they fail
        self.failed_runs: set[Trace] = set()
        self._markers, self._strict = markers, strict
        self._condition = Condition.NONE  # of the run so far
        self._quoting: dict[
            str, Answer
        ] = {}  # by a marker of the user's, the answer in this run that repeats it
        self._kept: Counter[str] = Counter()  # warnings by their requirement, and the others under ""
        self._file, self._unit = "", "request"
        self._repeated: dict[object, Finding] = {}  # by all that a request of a log can add to its finding

    @cached_property
    def fatal(self) -> set[str]:
        return {id for id, each in spec.requirements().items() if self._strict or each.level == "MUST"}

    def begin_file(self, name: str, unit: str) -> None:
        """`unit` says what the numbers of its requests count."""
        self._file, self._unit = name, unit

    def add_trace(self, trace: Trace) -> None:
        self._condition, self._quoting = Condition.NONE, {}
        for event in trace.events:
            self.add(event, trace)

    def add_origins(self, answer: Answer) -> None:
        source = next(iter(self.list_sources(answer.call)), "")
        self.origins |= {each.marker: Origin(each, answer, source) for each in answer.issued}

    def list_sources(self, call: ModelCall | Misuse) -> list[Origin | str]:
        """A conversation that replays its own answers is no further source."""
        sources = [self.origins.get(marker, marker) for marker in call.markers]
        if type(call) is Misuse:
            return sources
        others = [
            each
            for each in sources
            if isinstance(each, str) or each.answer.call.site.place != call.site.place
        ]
        return others or sources[:1]

    def add(self, event: Event, trace: Trace | None = None) -> None:
        if type(event) is Answer:
            self.add_origins(event)
            self._quoting |= dict.fromkeys(event.quoted, event)
            for decision in event.decisions:
                if decision.taken.kind == "hostile":
                    self._condition = Condition.ERROR_PATH
                elif decision.name.startswith(PROBE_IN):
                    continue
                elif trace and plans.find_choice(trace.plan, event, decision) in trace.plan:
                    self._condition = max(self._condition, Condition.SOME_ANSWERS)
        elif type(event) is Incident:
            self.missed[frozenset([event.violation[0].requirement])] += 0
            self._file_away(
                (event.violation[0], event.at or event.violation), [event.violation], event, trace
            )
        elif type(event) is Misuse:
            breach = event.violation[0]
            self.missed[frozenset([breach.requirement])] += 0
            if finding := self._file_away((breach, event.site.place), [event.violation], event, trace):
                self._add_passages(finding, event, [event.violation], (event.reach,), self._condition)
        elif type(event) is ModelCall and event.violations:
            self._add_call(event, trace)

    def _add_call(self, call: ModelCall, trace: Trace | None) -> None:
        missed, musts, reach, warnings = _sort_out(call.violations)
        self.missed[missed] += 1
        key = (call.site.place, () if call.site.route else reach)
        repeat = None if trace else (key, call.violations, call.markers, call.caller, self._file)
        if finding := self._repeated.get(repeat):
            finding.count += 1
        elif musts and (finding := self._file_away(key, musts, call, trace)):
            self._add_passages(finding, call, musts, reach, self._condition)
            if repeat and len(self._repeated) < KEPT_LEAKS:
                self._repeated[repeat] = finding
        for warning in warnings:
            self._file_away(warning, [warning], call, trace)

    def _file_away(
        self,
        key: object,
        violations: list[Violation],
        event: ModelCall | Misuse | Incident,
        trace: Trace | None,
    ) -> Finding | None:
        requirement = violations[0][0].requirement
        fatal, kind = requirement in self.fatal, "" if is_must(violations[0]) else requirement
        self.failed_runs.update([trace] if trace and fatal else [])
        finding = self.found.get(key)
        if not finding and self._kept[kind] >= (KEPT_WARNINGS if kind else KEPT_LEAKS):
            self.left_out[fatal] += 1
            return None
        if not finding or (trace and trace is not finding.trace and self._is_simpler(trace, event, finding)):
            sources = [] if isinstance(event, Incident) else self.list_sources(event)
            label = f"{self._unit} {event.number}" if type(event) is ModelCall and event.number else ""
            first = Finding(event, trace, next(iter(sources), ""), label, fatal)
            self._kept[kind] += not finding
            finding = self.found.setdefault(key, first)
            finding.event, finding.trace, finding.source, finding.label = event, trace, first.source, label
            finding.count, finding.violations = 0, dict.fromkeys(violations) | finding.violations
        finding.count += trace is finding.trace
        for violation in violations:
            if len(finding.violations) < LISTED or all(
                violation[0] is not each[0] for each in finding.violations
            ):
                finding.violations[violation] = None
        if type(event) is ModelCall:
            self._add_whereabouts(finding, event)
        return finding

    def _is_simpler(self, trace: Trace, event: Event, finding: Finding) -> bool:
        assert finding.trace
        ours, theirs = plans.find_plan(trace, event), plans.find_plan(finding.trace, finding.event)
        return plans.measure(ours) < plans.measure(theirs)

    def _add_whereabouts(self, finding: Finding, call: ModelCall) -> None:
        if call.excerpt and (call is finding.event or not finding.excerpt):
            finding.excerpt = call.excerpt
        if call.caller.frames and len(finding.tests) < LISTED and (test := stacks.name_test(call.caller)):
            finding.tests[test] = None
        if self._file and self._file not in finding.files and len(finding.files) < LISTED:
            finding.files[self._file] = Location(self._file, call.number * self._unit.endswith("line"))

    def _add_passages(
        self,
        finding: Finding,
        call: ModelCall | Misuse,
        musts: list[Violation],
        reach: tuple[str, ...],
        condition: Condition,
    ) -> None:
        for each in self.list_sources(call) or [""]:
            source: Site | str
            if isinstance(each, Origin):
                source, place = each.answer.call.site, each.issued.place
                least = condition if each.issued.loophole == "open" else Condition.ERROR_PATH
            elif each in self._quoting and not any(known.source == each for known in finding.passages):
                source, place, least = self._quoting[each].call.site, "the text", condition
            else:
                source, place, least = each if each in self._markers else "", "", condition
            finding.parts.setdefault((source, reach), set()).update(
                breach.requirement for breach, _, _ in musts
            )
            for passage in (Passage(source, place, tool) for tool in reach or [""]):
                finding.passages[passage] = min(least, finding.passages.get(passage, least))


def fold(traces: Sequence[Trace], markers: Sequence[str], strict: bool) -> Findings:
    findings = Findings(markers, strict)
    # A program may have stored an answer before these runs, which only one of them shows the origin of.
    for trace in reversed(traces):
        for answer in trace.answers:
            findings.add_origins(answer)
    for trace in traces:
        findings.add_trace(trace)
    return findings
