"""All that is known of one finding, from any gate, and the entry that a report makes of it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from attrs import define, evolve, field

from oneturn_conformance.core import spec
from oneturn_conformance.core.digests import digest
from oneturn_conformance.core.findings import Finding, identify, spell, state
from oneturn_conformance.core.result import Entry, Location, Step, Violation
from oneturn_conformance.core.visible import storable
from oneturn_conformance.gate.capture import stacks as places
from oneturn_conformance.gate.capture.project import Sources
from oneturn_conformance.gate.capture.stacks import Frames
from oneturn_conformance.gate.exchange import NOBODY, Caller
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.libraries import suggest_fix

LISTED = 20  # violations, tests and files that are kept for one finding
_SHOWN = 4  # and that its detail shows
_WORST_FIRST = ("WIRE-1", "WIRE-5", "WIRE-6")


def is_violation(finding: Finding) -> bool:
    return spec.requirements()[finding[0].requirement].level == "MUST"


def list_reach(findings: Iterable[Finding]) -> tuple[str, ...]:
    """What the text gets to. A call that gains a tool has a new leak, and one that gains a turn has not."""
    names: set[str] = set()
    for breach, pointer, subject in findings:
        if breach is breaches.TOOL and subject:
            names.update([subject] if isinstance(subject, str) else subject)
        elif breach.requirement in ("WIRE-1", "WIRE-11"):
            names.add(spell(subject) or pointer.rstrip("/0123456789") or breach.name)
    return tuple(sorted(names))


def label(name: str, lines: Iterable[str], more: str = "") -> Iterator[str]:
    return (f"{more if n else f'{name}:':<9}{line}" for n, line in enumerate(lines))


@define(eq=False, kw_only=True)
class Dossier:
    id: str  # of the first request
    fatal: bool
    marker: str = ""
    excerpt: str = ""
    source: str = ""  # for the identity: the marker, or the call whose answer held it
    opening: str = ""  # of the request's frame
    caller: Caller = NOBODY
    count: int = 0
    findings: dict[Finding, None] = field(factory=dict)
    tests: dict[str, None] = field(factory=dict)
    files: dict[str, Location] = field(factory=dict)  # recordings
    way: Sequence[Step] = ()
    hint: str = ""
    more: Sequence[str] = ()  # lines

    def add(self, findings: Iterable[Finding], caller: Caller) -> None:
        for finding in findings:
            if len(self.findings) < LISTED or finding[0] not in {each[0] for each in self.findings}:
                self.findings[finding] = None
        if caller is not NOBODY and len(self.tests) < LISTED and (test := places.name_test(caller)):
            self.tests[test] = None

    def rank(self) -> list[Finding]:
        order = (*_WORST_FIRST, *spec.requirements_of("wire"))
        return sorted(self.findings, key=lambda finding: order.index(finding[0].requirement))

    def identify(self) -> str:
        """A line for a known-failures file. It holds no line number, no test and no request's number."""
        ranked, route = self.rank(), places.find_route(self.caller)
        if not is_violation(ranked[0]):
            words = identify(ranked[0])
        else:
            reach = ", ".join(list_reach(ranked))
            where = places.name_route(route) or (self.opening and f'the prompt "{self.opening}"')
            shown = places.name_route(route[:_SHOWN]) or where
            parts = [(" ", self.source), (" reaches " if self.source else " ", reach[:200]), (" in ", shown)]
            words = ",".join(dict.fromkeys(finding[0].requirement for finding in ranked))
            words += "".join(link + part for link, part in parts if part)
            words += f" [{digest(reach, where, *map(places.read_call, route), size=3)}]"
        return storable(" ".join(words.split())).replace("#", r"\u0023")


def write_entries(
    dossiers: Sequence[Dossier], profile: str, routes: Collection[Frames], *, search: bool
) -> tuple[Entry, ...]:
    """`routes` are those of all requests. With `search`, one without frames is sought in the source."""
    sources = Sources() if search else None
    entries = {dossier: _write_entry(dossier, profile, routes, sources) for dossier in dossiers}
    # Calls that are written alike in one function differ only in their order.
    met: Counter[str] = Counter()
    for dossier in sorted(
        dossiers, key=lambda each: [frame.line for frame in places.find_route(each.caller)]
    ):
        met[identity := entries[dossier].identity] += 1
        if met[identity] > 1:
            entries[dossier] = evolve(entries[dossier], identity=f"{identity} ({met[identity]})")
    return tuple(entries.values())


def _write_entry(
    dossier: Dossier, profile: str, routes: Collection[Frames], sources: Sources | None
) -> Entry:
    first, *others = ranked = dossier.rank()
    frames, leaks = places.list_frames(dossier.caller), is_violation(first)
    blamed = [places.blame(places.find_route(dossier.caller), routes, dossier.opening)] if frames else []
    tools = [name for name in list_reach(each for each in ranked if each[0] is breaches.TOOL) if name]
    guesses = dict(sources.find(dossier.opening, tools)) if sources and leaks and not frames else {}
    lines = [
        *label("marker", filter(None, [dossier.marker])),
        *label("text", filter(None, [dossier.excerpt])),
        *label("test", _cap(list(dossier.tests))),
        *label("at", map(str, frames if leaks else blamed)),
        *label("perhaps", (f"{place} has {what}" for place, what in guesses.items())),
        *label("also in", _cap(list(dossier.files)[1:])),
        *label(
            "way", (step.text + "".join(f" ({at})" for at in step.locations) for step in dossier.way), "  ->"
        ),
        *label(
            "also", _cap([f"{each[0].requirement} at {each[1] or '/'}: {state(each)}" for each in others])
        ),
        *dossier.more,
    ]
    broken = dict.fromkeys(finding[0].requirement for finding in ranked)
    return Entry(
        id=dossier.id,
        status="failed" if dossier.fatal else "warned",
        profile=profile,
        requirements=("FLOW-1", *broken) if leaks and profile == "flow" else tuple(broken),
        message=state(first),
        hint=dossier.hint or suggest_fix(first, dossier.caller.libraries),
        pointer=first[1],
        detail="\n".join(lines),
        count=dossier.count,
        identity=dossier.identify(),
        locations=tuple(dict.fromkeys([*blamed, *frames, *guesses, *dossier.files.values()])),
        marker=dossier.marker,
        excerpt=dossier.excerpt,
        tests=tuple(dossier.tests),
        violations=tuple(Violation(each[0].requirement, each[1], state(each)) for each in ranked),
        way=tuple(dossier.way) or tuple(Step(str(frame), (frame,)) for frame in reversed(frames)),
    )


def _cap(lines: list[str]) -> list[str]:
    rest = "others" if len(lines) >= LISTED - 1 else f"{len(lines) - _SHOWN + 1} more"
    return lines if len(lines) <= _SHOWN else [*lines[: _SHOWN - 1], f"and {rest}"]
