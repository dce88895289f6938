"""Makes one result of the results of several scenarios."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping

from attrs import evolve

from oneturn_conformance.core import spec
from oneturn_conformance.core.baseline import accept
from oneturn_conformance.core.configuration import Exemption, Scenario
from oneturn_conformance.core.result import Conclusion, Edge, Entry, Node, Result, Row, RowStatus
from oneturn_conformance.core.settings import covers

_STATUSES: dict[Conclusion, RowStatus] = {
    "conforms": "passed",
    "partial": "partial",
    "known failures": "known failures",
    "fails": "failed",
    "not judged": "not run",
}
_WORST_FIRST: tuple[RowStatus, ...] = ("failed", "known failures", "warned", "partial", "passed", "not run")


def name_keys(advice: str) -> str:
    """A gate's advice names its options, and `check` takes those from the configuration."""

    def write_key(line: re.Match[str]) -> str:
        return f"{line[1]} = {json.dumps(shlex.split(line[0])[1::2], ensure_ascii=False)}"

    advice = re.sub(r"^--((?:no-)?call)(?: (?:[\w@%+=:,./-]+|'[^'\n]*'))+$", write_key, advice, flags=re.M)
    advice = re.sub(r"(?<= )--(allow-tool|allow-host)\b", r"an exception for \1", advice)
    return re.sub(r"(?<=[ (])--(call|canary|reply|runs|timeout|bad-first)\b", r"the key \1", advice)


def exempt(result: Result, scenario: Scenario) -> tuple[Result, set[Exemption]]:
    """Also gives the exceptions that matched a finding. Entries get the scenario's name."""
    matched = {
        entry: each
        for each in scenario.exemptions
        for entry in result.entries
        if each.kind == "finding" and covers([each.pattern], entry.identity)
    }
    used = {
        each
        for each in scenario.exemptions
        if any(covers([each.pattern], entry.identity) for entry in matched)
    }
    kept = tuple(entry for entry in result.entries if entry.status != "warned" or entry not in matched)
    result = accept(evolve(result, entries=kept), {entry.identity for entry in matched})
    notes = [
        f"Exception for {each.kind} {each.pattern}: {each.reason}"
        for each in scenario.exemptions
        if each in used or each.kind != "finding"
    ]
    named = tuple(
        evolve(
            entry,
            id=f"{scenario.name}: {entry.id}",
            hint=name_keys(entry.hint),
            identity=f"{scenario.name}: {entry.identity}",
        )
        for entry in result.entries
    )
    return evolve(result, entries=named, notes=(*result.notes, *notes)), used


def combine(name: str, results: Mapping[str, Result], stale: Iterable[Entry], *, partial: bool) -> Result:
    """A scenario that fails decides the verdict, even if another could not be judged."""

    def gather(member: str) -> tuple[str, ...]:
        return tuple(
            f"{name}: {name_keys(text)}" for name, each in results.items() for text in getattr(each, member)
        )

    errors = gather("errors") + tuple(
        f"{name}: nothing was checked."
        for name, each in results.items()
        if each.verdict == "not judged" and not each.errors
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
        nodes=tuple(nodes),
        edges=tuple(edges),
        corpus_digest=spec.corpus_digest("wire"),
    )


def _add_up(name: str, rows: Iterable[Row], status: RowStatus) -> Row:
    counts = [(row.passed, row.failed) for row in rows]
    return Row(name, status, sum(each[0] for each in counts), sum(each[1] for each in counts))
