"""The verdict of `check`: one result from those of several scenarios, with their exceptions."""

from collections.abc import Collection, Iterable, Mapping

from attrs import evolve

from oneturn_conformance.core import spec
from oneturn_conformance.core.configuration import Exemption, Scenario
from oneturn_conformance.core.result import Conclusion, Edge, Entry, Node, Result, Row, RowStatus
from oneturn_conformance.gate.findings.baseline import accept, find_exceptions

_STATUSES: dict[Conclusion, RowStatus] = {
    "conforms": "passed",
    "partial": "partial",
    "known failures": "known failures",
    "fails": "failed",
    "not judged": "not run",
}
_WORST_FIRST: tuple[RowStatus, ...] = ("failed", "known failures", "warned", "partial", "passed", "not run")


def apply_exceptions(result: Result, patterns: Collection[str]) -> tuple[Result, set[str]]:
    """Also gives the patterns that matched a finding. A warning that one matches is left out."""
    matched = {entry: found for entry in result.entries if (found := find_exceptions(entry, patterns))}
    kept = tuple(entry for entry in result.entries if entry.status != "warned" or entry not in matched)
    return accept(evolve(result, entries=kept), {entry.identity for entry in matched}), set().union(
        *matched.values()
    )


def exempt(result: Result, scenario: Scenario) -> tuple[Result, set[Exemption]]:
    """Also gives the exceptions that matched a finding. Entries get the scenario's name."""
    for_findings = [each for each in scenario.exemptions if each.kind == "finding"]
    result, patterns = apply_exceptions(result, [each.pattern for each in for_findings])
    used = {each for each in for_findings if each.pattern in patterns}
    notes = [
        f"Exception for {each.kind} {each.pattern}: {each.reason}"
        for each in scenario.exemptions
        if each in used or each.kind != "finding"
    ]
    return evolve(name_entries(result, scenario.name), notes=(*result.notes, *notes)), used


def name_entries(result: Result, name: str) -> Result:
    named = (
        evolve(each, id=f"{name}: {each.id}", identity=f"{name}: {each.identity}") for each in result.entries
    )
    return evolve(result, entries=tuple(named))


def combine(name: str, results: Mapping[str, Result], stale: Iterable[Entry], *, partial: bool) -> Result:
    """A scenario that fails decides the verdict, even if another could not be judged."""

    def gather(member: str) -> tuple[str, ...]:
        return tuple(f"{name}: {text}" for name, each in results.items() for text in getattr(each, member))

    errors = gather("errors") + tuple(
        f"{name}: nothing was checked."
        for name, each in results.items()
        if each.verdict == "not judged" and not each.errors and not each.entries
    )
    fails = any(each.verdict == "fails" for each in results.values())
    nodes: list[Node] = []
    edges: list[Edge] = []
    for scenario, each in results.items():
        edges += (
            evolve(edge, start=edge.start + len(nodes), end=edge.end + len(nodes)) for edge in each.edges
        )
        nodes += (
            evolve(node, title=f"{scenario}: " * (len(results) > 1) + node.title) for node in each.nodes
        )
    rows = [row for each in results.values() for row in each.requirements]
    return Result(
        command="check",
        name=name,
        strict=all(each.strict for each in results.values()),
        partial=partial or any(each.partial for each in results.values()),
        profiles=tuple(
            _add_up(name, each.profiles, _STATUSES[each.verdict]) for name, each in results.items()
        ),
        requirements=tuple(
            _add_up(id, own, min((row.status for row in own), key=_WORST_FIRST.index))
            for id in spec.requirements()
            if (own := [row for row in rows if row.name == id])
        ),
        entries=(*(entry for each in results.values() for entry in each.entries), *stale),
        notes=gather("notes"),
        problems=gather("problems") + errors * fails,
        errors=() if fails else errors,
        output=next(filter(None, (each.output for each in results.values())), ""),
        nodes=tuple(nodes),
        edges=tuple(edges),
        tools=tuple(
            evolve(row, name=f"{scenario}: " * (len(results) > 1) + row.name)
            for scenario, each in results.items()
            for row in each.tools
        ),
        declarations=gather("declarations"),
        corpus_digest=spec.corpus_digest("wire"),
    )


def _add_up(name: str, rows: Iterable[Row], status: RowStatus) -> Row:
    counts = [(row.passed, row.failed) for row in rows]
    return Row(name, status, sum(each[0] for each in counts), sum(each[1] for each in counts))
