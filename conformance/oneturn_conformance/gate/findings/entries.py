"""Writes findings as a report's entries: where each is, the way that its text took, and how to repeat it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TypeAlias

from attrs import frozen

from oneturn_conformance.core.findings import SUBJECT_LIMIT, Violation, state
from oneturn_conformance.core.naming import FLAGS, OptionNames
from oneturn_conformance.core.result import BrokenRule, Claim, Entry, Location, Step
from oneturn_conformance.core.secrets import redact_text
from oneturn_conformance.core.settings import FlowSettings, GateSettings
from oneturn_conformance.gate.capture import stacks
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.events import Event, Frames, Incident, Misuse, ModelCall, Site, Trace
from oneturn_conformance.gate.exchange import clean_path
from oneturn_conformance.gate.findings import plans
from oneturn_conformance.gate.findings.advice import advise, explain_choice, list_user_tools
from oneturn_conformance.gate.findings.fold import LISTED, Finding, Findings, Origin, list_reach
from oneturn_conformance.gate.findings.identity import identify, rank
from oneturn_conformance.gate.rules import breaches

# From the word for a run to how it is replayed. The flag is for a terminal, which may show a whole command.
WriteReplay: TypeAlias = Callable[[str, bool], str]

_SHOWN = 4  # violations, tests and files in a detail
_LONGEST_WAY = 12  # calls


def label(name: str, lines: Iterable[str], more: str = "") -> Iterator[str]:
    return (f"{more if n else f'{name}:':<9}{line}" for n, line in enumerate(lines))


def _cap(lines: list[str]) -> list[str]:
    rest = "others" if len(lines) >= LISTED - 1 else f"{len(lines) - _SHOWN + 1} more"
    return lines if len(lines) <= _SHOWN else [*lines[: _SHOWN - 1], f"and {rest}"]


def _quote_effect(misuse: Misuse) -> str:
    start = max(misuse.text.casefold().find(misuse.markers[0]) - 60, 0)
    return "..." * bool(start) + redact_text(" ".join(misuse.text[start : start + 200].split()))


@frozen
class EntryWriter:
    settings: GateSettings
    project: Project
    routes: Collection[Frames]  # of all requests
    names: OptionNames = FLAGS
    write_replay: WriteReplay | None = None  # for `flow`

    def write_all(self, findings: Findings) -> tuple[Entry, ...]:
        found = list(findings.found.values())
        agents = [each for each in found if list_user_tools(each)]
        tools = sorted({tool for each in agents for tool in list_user_tools(each)})
        choice = (
            explain_choice(tools, self.settings, self.names)
            if isinstance(self.settings, FlowSettings)
            else []
        )
        return tuple(
            self._write(each, identity, choice * (each in agents[:1]))
            for each, identity in zip(found, identify(found), strict=True)
        )

    def blame(self, site: Site) -> Frames:
        return (stacks.blame(site.route, self.routes, site.wording),) if site.route else ()

    def explain(
        self, trace: Trace | None, before: Event | None = None, *, private: bool = False
    ) -> list[str]:
        """How to get there again."""
        if not (trace and self.write_replay):
            return []
        choices = label("choices", plans.describe_run(trace, before) or ["none are needed"])
        return [*choices, *label("replay", [self.write_replay(plans.write_replay(trace, before), private)])]

    def _write(self, finding: Finding, identity: tuple[str, tuple[Claim, ...]], choice: list[str]) -> Entry:
        worst, *others = ranked = rank(finding.violations)
        event, explores = finding.event, self.write_replay is not None
        if isinstance(event, ModelCall):
            frames = stacks.list_frames(event.caller)
            route = event.site.route or stacks.find_route(event.caller)
            blamed = self.blame(event.site) or tuple(stacks.blame(route, self.routes) for _ in route[:1])
            guesses = (
                dict(self._guess(event.site, ranked)) if finding.has_source and not event.site.route else {}
            )
            id = f"{finding.label} {clean_path(event.path)[:SUBJECT_LIMIT]}" if finding.label else "command"
        elif isinstance(event, Misuse):
            frames = (*stacks.name_library_frames(event.inside)[:1], *stacks.list_frames(event.caller))
            blamed, id = event.site.route[:1], "tool" if event.reach.startswith("the tool ") else "effect"
            guesses = {} if blamed else dict(self._guess(event.site, ()))
        else:
            frames, blamed, guesses, id = event.at, event.at[:1], {}, "the test" if event.at else "command"
        has_way = finding.has_source or isinstance(event, Misuse)
        root = finding.source
        while isinstance(root, Origin):
            root = root.source
        marker = root if root in self._list_markers() and finding.has_source else ""
        way = self._list_steps(finding, worst) if explores and has_way else []
        results = (
            [tool for each, tool in event.results if each == marker] if isinstance(event, ModelCall) else []
        )
        lines = [
            *label("marker", filter(None, [marker])),
            *label("text", filter(None, [finding.excerpt] * finding.has_source)),
            *label("from", [f"the result of {', '.join(results)}"] * bool(results and not way)),
            *label(
                "probe", [plans.describe_probe(event.probe)] if type(event) is Misuse and event.probe else []
            ),
            *label("test", _cap(list(finding.tests))),
            *label("at", map(str, frames if has_way else blamed)),
            *label("perhaps", (f"{place} has {what}" for place, what in guesses.items())),
            *label("also in", _cap(list(finding.files)[1:])),
            *label("way", (step.text + "".join(f" ({at})" for at in step.locations) for step in way), "  ->"),
            *label(
                "also", _cap([f"{each[0].requirement} at {each[1] or '/'}: {state(each)}" for each in others])
            ),
            *label("choose", choice),
        ]
        output = finding.trace.output if finding.trace and finding.fatal else ""
        broken = dict.fromkeys(each[0].requirement for each in ranked)
        return Entry(
            id=id,
            status="failed" if finding.fatal else "warned",
            profile="flow" if explores else "wire",
            requirements=("FLOW-1", *broken)
            if explores and finding.has_source and type(event) is ModelCall
            else tuple(broken),
            message=state(worst),
            hint=advise(finding, worst, self.settings, self.names, [*guesses, *frames]),
            pointer=worst[1],
            detail="\n".join([*lines, *self.explain(finding.trace, event)]),
            count=1 if explores else finding.count,
            identity=identity[0],
            locations=tuple(dict.fromkeys([*guesses, *blamed, *frames, *finding.files.values()])),
            marker=marker,
            excerpt=finding.excerpt * finding.has_source,
            tests=tuple(finding.tests),
            violations=tuple(BrokenRule(each[0].requirement, each[1], state(each)) for each in ranked),
            way=tuple(way) or tuple(Step(str(frame), (frame,)) for frame in reversed(frames)),
            severity=finding.severity,
            claims=identity[1],
            private_detail="\n".join(
                [
                    *lines,
                    *label("effect", [_quote_effect(event)] if type(event) is Misuse and event.text else []),
                    *self.explain(finding.trace, event, private=True),
                    *label("output", output.splitlines()),
                ]
            ),
        )

    def _list_markers(self) -> list[str]:
        return [*self.settings.canary, *map(str, self.settings.untrusted)]

    def _guess(self, site: Site, violations: Sequence[Violation]) -> Iterator[tuple[Location, str]]:
        """With no stack: the places in the source that have the prompt's words, or a tool's name."""
        found = (self.project.find_phrase(phrase) for phrase in site.wording)
        yield from ((place, "the prompt's text") for place in min(filter(None, found), key=len, default=()))
        for tool in list_reach(each for each in violations if each[0] is breaches.TOOL)[:3]:
            yield from ((place, f"the name {tool}") for place in self.project.find_name(tool))

    def _list_steps(self, finding: Finding, worst: Violation) -> list[Step]:
        reader, source = finding.event, finding.source
        assert not isinstance(reader, Incident)
        assert finding.trace
        if isinstance(reader, Misuse):
            steps = [Step(f"{reader.reach}: {state(worst)}", reader.site.route[:1])]
        else:
            sink = reader.site.title if reader.kind == "held" else reader.path[:SUBJECT_LIMIT]
            steps = [Step(f"request {reader.number}, {sink}: {state(worst)}", self.blame(reader.site))]
        while isinstance(source, Origin) and len(steps) < 2 * _LONGEST_WAY:
            reader, earlier = (
                source.answer.call,
                " of an earlier run" * (source.answer not in finding.trace.answers),
            )
            steps.append(Step(f"its answer: {source.issued.place}"))
            steps.append(
                Step(f"request {reader.number}{earlier}, {reader.site.title}", self.blame(reader.site))
            )
            source = source.source
        results = reader.results if isinstance(reader, ModelCall) else ()
        if tools := [tool for marker, tool in results if marker == source]:
            steps.append(Step(f"the result of {', '.join(tools)}"))
        if source in self._list_markers():
            steps.append(Step(f"{'the marker' if source in self.settings.canary else 'words of'} {source}"))
        elif isinstance(source, str):
            steps.append(
                Step(
                    "an answer from before this exploration, which was stored"
                    if source
                    else "a stranger's text"
                )
            )
        return steps[::-1]
