"""Folds the findings of all runs into leaks, and tells the way that each one takes.

A leak is one route or kind of request that breaks the quarantine, and one source of the text in it: a
marker of the user's, or the answers of one site. However many runs and fields take that way, it is one leak.
"""

from collections.abc import Callable, Collection, Iterator, Sequence

from attrs import frozen

from oneturn_conformance.core import spec
from oneturn_conformance.core.findings import Finding, identify, state
from oneturn_conformance.core.result import Step
from oneturn_conformance.gate.capture.stacks import Frames, blame, find_route, name_route
from oneturn_conformance.gate.events import Call, Looks, Opening, Sighting, Trace
from oneturn_conformance.gate.exchange import Caller
from oneturn_conformance.gate.findings.entries import Dossier, is_violation, list_reach
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.libraries import suggest_fix

_LONGEST_WAY = 12  # calls
_FIXES: dict[Opening, str] = {
    "open": (
        "The model's free text is the stranger's text. Pass on only closed values (an enum, a boolean, a "
        "number), or keep the text in your code and pass on a handle to it. In Python, "
        "oneturn.narrow(schema, answer) keeps only the closed values."
    ),
    "unenforced": (
        "The provider does not enforce this schema, so any text can stand there. Check the answer against "
        "the schema and drop unknown members, as oneturn.narrow does in Python, or ask for strict output."
    ),
    "broken": (
        "An answer that is refused, cut off or malformed is the stranger's text, and so is an error that "
        "quotes it. Stop there, or go on with a fixed value."
    ),
}
_FROM_RESULT = (
    "A tool returns the stranger's text to a model that has tools. Let the tool keep the text and return a "
    "handle or closed values, and read the text in a call with no tools."
)
_AFTER_FAULT = (
    "This is a fallback. When the quarantined call fails, stop, or ask another model with no tools."
)


@frozen
class Origin:
    """Where a derived marker was issued."""

    word: str
    call: Call
    place: str
    opening: Opening
    source: "Origin | str"  # of the text that the call itself read


@frozen
class Leak:
    trace: Trace
    sighting: Sighting
    call: Call | None  # None for a request that generates nothing
    source: Origin | str  # or a marker: the user's, an unknown derived one, or none
    findings: tuple[Finding, ...]

    @property
    def choices_made(self) -> int:
        return sum(len(call.chosen) for call in self.trace.calls if call.number < self.sighting.number)


def name_prompt(title: str) -> str:
    """A call's title without the model, which an upgrade would change."""
    return title[title.find('"') :]


class Leaks:
    def __init__(
        self, markers: Markers, name_site: Callable[[Looks], str], strict: bool, routes: Collection[Frames]
    ) -> None:
        self.routes = routes  # of all requests so far
        self.markers, self.name_site = markers, name_site
        self._fatal = {id for id, each in spec.requirements().items() if strict or each.level == "MUST"}
        self.origins: dict[str, Origin] = {}  # of all runs, since a memory outlives one
        self.met: list[Leak] = []

    def learn(self, trace: Trace) -> None:
        calls = {call.number: call for call in trace.calls}
        sightings = {sighting.number: sighting for sighting in trace.sightings}
        found: dict[object, Leak] = {}
        for number in sorted(calls.keys() | sightings.keys()):
            call = calls.get(number)
            if sighting := sightings.get(number):
                for leak in self._split(trace, sighting, call):
                    found.setdefault(self.identify(leak), leak)
            if call:
                source = next(iter(self.list_sources(call.carried, call)), "")
                self.origins |= {
                    word: Origin(word, call, *where, source) for word, where in call.issued.items()
                }
        self.met += found.values()

    def list_all(self) -> dict[object, Leak]:
        """Each with the run that got there with the fewest choices."""
        best: dict[object, Leak] = {}
        for leak in self.met:
            key = self.identify(leak)
            if key not in best or leak.choices_made < best[key].choices_made:
                best[key] = leak
        return best

    def is_fatal(self, leak: Leak) -> bool:
        return leak.findings[0][0].requirement in self._fatal

    def identify(self, leak: Leak) -> object:
        if not is_violation(leak.findings[0]):
            return identify(leak.findings[0])
        sink = find_route(leak.sighting.caller) or (
            leak.call.looks.shape if leak.call else leak.sighting.path
        )
        source: object = leak.source if leak.source in self.markers.names else ""
        if isinstance(leak.source, Origin):
            source = find_route(leak.source.call.caller) or self.name_site(leak.source.call.looks)
        return (sink, list_reach(leak.findings), source)

    def _split(self, trace: Trace, sighting: Sighting, call: Call | None) -> Iterator[Leak]:
        violations = sorted(
            filter(is_violation, sighting.findings), key=lambda f: f[0].requirement != "WIRE-1"
        )
        for source in (self.list_sources(sighting.carried, call) or [""]) if violations else ():
            yield Leak(trace, sighting, call, source, tuple(violations))
        yield from (Leak(trace, sighting, call, "", (f,)) for f in sighting.findings if f not in violations)

    def list_sources(self, carried: Sequence[str], call: Call | None) -> list[Origin | str]:
        """A conversation that replays its own answers is no further source."""
        sources = [self.origins.get(marker, marker) for marker in carried]
        own = call and call.looks.shape
        return [each for each in sources if isinstance(each, str) or each.call.looks.shape != own] or sources[
            :1
        ]

    def open_dossiers(self, explain: Callable[[Leak], Sequence[str]]) -> list[Dossier]:
        """`explain` gives lines on how to get to a leak."""
        dossiers = {key: self._open(leak, explain(leak)) for key, leak in self.list_all().items()}
        for leak in self.met:
            dossiers[self.identify(leak)].add(leak.findings, leak.sighting.caller)
        return list(dossiers.values())

    def _open(self, leak: Leak, more: Sequence[str]) -> Dossier:
        sighting, root = leak.sighting, leak.source
        while isinstance(root, Origin):
            root = root.source
        word = leak.source if isinstance(leak.source, str) else leak.source.word
        marker = source = root if root in self.markers.names else ""
        if isinstance(leak.source, Origin):
            reader = leak.source.call
            source = f"the answer to {name_route(find_route(reader.caller)[:2]) or name_prompt(reader.title)}"
        return Dossier(
            id=f"request {sighting.number} {sighting.path}" if sighting.number else "command",
            fatal=self.is_fatal(leak),
            marker=marker,
            excerpt=sighting.excerpts.get(word, ""),
            source=source,
            opening=sighting.opening,
            caller=sighting.caller,
            count=1,
            findings=dict.fromkeys(leak.findings),
            way=self._list_steps(leak) if is_violation(leak.findings[0]) else (),
            hint=self._suggest_fix(leak),
            more=more,
        )

    def _list_steps(self, leak: Leak) -> list[Step]:
        sink = f"request {leak.sighting.number}, {leak.call.title if leak.call else leak.sighting.path}"
        steps = [
            Step(
                f"{sink}: {state(leak.findings[0])}", self._place(leak.sighting.caller, leak.sighting.opening)
            )
        ]
        source: Origin | str = leak.source
        reader = leak.call
        while isinstance(source, Origin) and len(steps) < 2 * _LONGEST_WAY:
            earlier = "" if source.call in leak.trace.calls else " of an earlier run"
            route = self._place(source.call.caller, name_prompt(source.call.title))
            steps += [
                Step(f"its answer: {source.place}"),
                Step(f"request {source.call.number}{earlier}, {source.call.title}", route),
            ]
            reader, source = source.call, source.source
        if reader and isinstance(source, str) and source in reader.in_results:
            steps.append(Step(f"the result of {reader.in_results[source]}"))
        if source in self.markers.names:
            steps.append(
                Step(f"{'words of' if source in self.markers.excerpts.texts else 'the marker'} {source}")
            )
        elif isinstance(source, str):
            stored = "an answer from before this exploration, which was stored"
            steps.append(Step(stored if source else "a stranger's text"))
        return steps[::-1]

    def _place(self, caller: Caller, prompt: str) -> Frames:
        return (blame(route, self.routes, prompt),) if (route := find_route(caller)) else ()

    def _suggest_fix(self, leak: Leak) -> str:
        first = leak.findings[0]
        usual = suggest_fix(first, leak.sighting.caller.libraries)
        if first[0].requirement not in ("WIRE-1", "WIRE-5") or usual != first[0].hint:
            return usual
        if isinstance(leak.source, Origin):
            return _FIXES[leak.source.opening]
        if leak.call and leak.source in leak.call.in_results:
            return _FROM_RESULT
        earlier = [call for call in leak.trace.calls if call.number < leak.sighting.number]
        failed = any(call.taken.get("the answer") for call in earlier)
        return _AFTER_FAULT if failed and first[0] is not breaches.MARKED_FRAME else usual
