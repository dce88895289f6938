"""Names a finding by a line that stays the same while its leak does, for baselines and exceptions.

The line holds no line number, no test and no request's number. It ends in a digest of all that it stands for.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from oneturn_conformance.core import spec
from oneturn_conformance.core.digests import digest
from oneturn_conformance.core.findings import Violation
from oneturn_conformance.core.result import Claim
from oneturn_conformance.core.visible import storable
from oneturn_conformance.gate.capture.stacks import find_route, name_route, read_call
from oneturn_conformance.gate.events import Incident, Misuse, ModelCall, Site
from oneturn_conformance.gate.findings.fold import Condition, Finding, Passage
from oneturn_conformance.gate.markers.derived import FILLER

_WORST_FIRST = ("WIRE-1", "WIRE-5", "WIRE-6")
_CONDITIONS = {
    Condition.NONE: "",
    Condition.SOME_ANSWERS: " for some answers",
    Condition.ERROR_PATH: " on an error path",
}


def as_line(words: str) -> str:
    return storable(" ".join(words.split())).replace("#", r"\u0023")


def rank(violations: Iterable[Violation]) -> list[Violation]:
    return sorted(violations, key=lambda each: _rank(each[0].requirement))


def _rank(requirement: str) -> int:
    return (*_WORST_FIRST, *spec.requirements()).index(requirement)


def identify(findings: Sequence[Finding]) -> list[tuple[str, tuple[Claim, ...]]]:
    """For each, its line and its claims."""
    alike: dict[str, list[Site]] = defaultdict(list)
    for finding in findings:
        if not isinstance(finding.event, Incident) and finding.passages:
            alike[_name_site(finding.event.site)].append(finding.event.site)
    return [_identify(finding, alike) for finding in findings]


def _identify(finding: Finding, alike: Mapping[str, list[Site]]) -> tuple[str, tuple[Claim, ...]]:
    call = finding.event
    if isinstance(call, Incident) or not finding.passages:
        breach, pointer, subject = next(iter(finding.violations))
        names = [subject] if isinstance(subject, str) else sorted(subject)
        return as_line(" ".join([breach.requirement, breach.name, pointer, *names])), ()
    broken = ",".join(dict.fromkeys(each[0].requirement for each in rank(finding.violations)))
    facts = sorted(
        f"{getattr(source, 'place', source)}\n{place}\n{tool}\n{condition:d}"
        for (source, place, tool), condition in finding.passages.items()
    )
    stamp = f" [2:{digest(broken, call.site.place, *dict.fromkeys(facts), size=5)}]"
    # Two lines must differ in more than their digests, or a reviewer could not tell them apart.
    others = [each for each in alike[_name_site(call.site)] if each.place != call.site.place]
    own = [
        w
        for w in (*call.site.wording, *call.site.calls)
        if any(w not in (*o.wording, *o.calls) for o in others)
    ]
    where = _name_site(call.site) + "".join(f' at "{words[:80]}"' for words in own[:2])

    def write(passages: Mapping[Passage, Condition]) -> str:
        return as_line(f"{broken} {_write_passages(passages, where)}{stamp}")

    claims = []
    for passage, condition in finding.passages.items():
        fellows = {each: condition for each in finding.passages if each[:2] == passage[:2]}
        for (source, reach), requirements in finding.parts.items():
            if source == passage.source and passage.tool in (reach or ("",)):
                released, alone = (
                    _write_released(call, source, t, requirements) for t in (reach, [passage.tool])
                )
                claims.append(
                    Claim(
                        passage.tool,
                        (write({passage: condition}), alone),
                        (write(fellows), released),
                        released,
                    )
                )
    return write(finding.passages), tuple(dict.fromkeys(claims))


def _name_site(site: Site) -> str:
    prompt = f'the prompt "{site.wording[0]}"' if site.wording else ""
    return ", ".join(filter(None, [name_route(site.route), prompt]))


def _write_passages(passages: Mapping[Passage, Condition], where: str) -> str:
    """As in: /summary of the answer to A reaches pay in B; on an error path also CANARY-mail"""
    groups: dict[Condition, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for (source, place, _), condition in passages.items():
        name = f"the answer to {_name_site(source) or 'another call'}" if isinstance(source, Site) else source
        groups[condition][name].add(place)
    (least, first), *rest = (
        (
            condition,
            " and ".join(
                filter(None, (_join(places, name) for name, places in sorted(groups[condition].items())))
            ),
        )
        for condition in sorted(groups)
    )
    tools = ", ".join(sorted({each.tool for each in passages} - {""}))
    words = first + (" reaches " if first else "") * bool(tools) + tools + f" in {where}" * bool(where)
    return (
        words
        + _CONDITIONS[least]
        + "".join(f";{_CONDITIONS[each]} also {text}" for each, text in rest if text)
    )


def _join(places: set[str], source: str) -> str:
    return f"{', '.join(sorted(places))} of {source}" if any(places) else source


def _write_released(
    call: ModelCall | Misuse, source: Site | str, tools: Sequence[str], broken: set[str]
) -> str:
    """The line that a baseline of format 1 has for one source of a finding. It can never change."""
    if isinstance(source, Site):
        source = "the answer to " + (name_route(source.route[:2]) or f'"{source.first_words}"')
    reach, route = ", ".join(tools), find_route(call.caller)
    opening = call.opening if isinstance(call, ModelCall) else ""
    where = name_route(route) or (opening and f'the prompt "{opening}"')
    parts = [
        (" ", source),
        (" reaches " if source else " ", reach[:200]),
        (" in ", name_route(route[:4]) or where),
    ]
    words = ",".join(sorted(broken, key=_rank)) + "".join(link + part for link, part in parts if part)
    words, where = (each.replace(FILLER, FILLER.replace("-", " ")) for each in (words, where))
    return as_line(f"{words} [{digest(reach, where, *map(read_call, route), size=3)}]")
