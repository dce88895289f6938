"""Follows each marker that arrives at an effect with the probes of that effect (EFFECT-11).

A probe is one more choice, made on top of the simplest run that brought the marker there. It is tried again
only if the program takes another way to the effect, since that way may lack the quoting of the first.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from oneturn_conformance.gate.events import (
    Answer,
    Arrival,
    Branch,
    Choice,
    Issued,
    Misuse,
    Plan,
    Probe,
    Trace,
)
from oneturn_conformance.gate.explore.tree import Goal, Tree
from oneturn_conformance.gate.findings import plans
from oneturn_conformance.gate.rules import effects
from oneturn_conformance.gate.rules.effects import hosts, paths
from oneturn_conformance.gate.rules.quarantine import is_must
from oneturn_conformance.gate.standin.probes import as_choice

_ARRIVALS = 20  # at one effect, from one place, in one run
_WAYS = 6  # to one effect, from one place


class Target(NamedTuple):
    site: str
    slot: str  # the place in its answer
    reach: str  # the kind of effect
    stack: Hashable  # of the effect


class Probing(NamedTuple):
    """The aim of a probe's goal."""

    target: Target
    way: Hashable  # the tests that the program passed between the answer and the effect
    text: str  # the probe's


class _Source(NamedTuple):
    issued: Issued
    answer: Answer
    start: int  # its place in the trace

    def aim_at(self, event: Arrival | Misuse, reach: str) -> Target:
        stack = None if reach == hosts.PRIVATE.name else (event.caller.frames, event.inside[:1])
        return Target(self.answer.call.site.key, self.issued.slot, reach, stack)


class _Arrived(NamedTuple):
    arrival: Arrival  # with a blank for the marker
    source: _Source
    way: Hashable


class Prober:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._best: dict[Probing, tuple[tuple[int, ...], Plan]] = {}  # the simplest plan, after its cost
        self._ways: dict[Target, list[Hashable]] = {}
        self._found: set[Target] = set()
        self.tripped: set[str] = set()  # the sites whose words reach a shell where nothing can stop it
        self.withheld: list[Arrival] = []  # their probes would need a hook in the process that asked

    def is_open(self, aim: Probing, plan: Plan) -> bool:
        return aim.target not in self._found and self._best[aim][1] == plan

    def learn(self, trace: Trace) -> Iterator[Goal]:
        # A loop brings one marker to one effect many times.
        keyed = ((each.source.aim_at(each.arrival, each.arrival.kind), each) for each in self._read(trace))
        groups: dict[Target, list[_Arrived]] = {}
        for target, each in keyed:
            groups.setdefault(target, []).append(each)
        arrived = [each for group in groups.values() for each in group[:_ARRIVALS]]
        for each in arrived:
            is_path = each.arrival.kind == "path"
            yield from self._follow(
                trace, each, _find_highest_folder(arrived, each.source) if is_path else ""
            )

    def _read(self, trace: Trace) -> Iterator[_Arrived]:
        # A stored answer can arrive before it is given again.
        sources = {e.marker: _Source(e, a, len(trace.events)) for a in trace.answers[::-1] for e in a.issued}
        for index, event in enumerate(trace.events):
            if type(event) is Answer:
                sources |= {each.marker: _Source(each, event, index) for each in event.issued}
            elif type(event) is Misuse and is_must(event.violation):
                for source in filter(None, map(sources.get, event.markers)):
                    self._found.add(source.aim_at(event, event.reach))
                    if event.reach == effects.shell.KIND.name and not source.answer.call.caller.is_hooked:
                        self.tripped.add(source.answer.call.site.key)
            elif type(event) is Arrival:
                for marker, arrival in (each for each in effects.split(event) if each[0] in sources):
                    between = trace.events[sources[marker].start : index]
                    tests = frozenset((each.at, each.went) for each in between if type(each) is Branch)
                    yield _Arrived(arrival, sources[marker], tests)

    def _follow(self, trace: Trace, arrived: _Arrived, folder: str) -> Iterator[Goal]:
        (arrival, source, way), kind = arrived, effects.KINDS[arrived.arrival.kind]
        target = source.aim_at(arrival, kind.name)
        if kind is hosts.KIND and target in self._found:  # what is left to learn is whether it can be ours
            target, way = source.aim_at(arrival, hosts.PRIVATE.name), None
        elif trace.is_probed and any(each[:3] == target[:3] for each in self._ways):
            return
        base = frozenset(each for each in plans.find_plan(trace) if each[:2] != target[:2])
        is_guess = any(self._tree.kind(each) in ("learnt", "form") for each in base)
        ways = self._ways.setdefault(target, [way])
        ways += [way] * (way not in ways and not is_guess and len(ways) < _WAYS)
        calls = sum(len(each.called) for each in trace.answers)
        cost = (not trace.is_well_formed, self._tree.is_risky(base), calls, *plans.measure(base))
        for probe in kind.list_probes(arrival, source.issued):
            aim = Probing(target, way if way in ways else ways[0], probe.text + probe.exists * probe.is_plain)
            if not (probe.is_word or source.answer.call.caller.is_hooked):
                self.withheld += [arrival] * (kind.name not in (effects.shell.KIND.name, hosts.KIND.name))
            elif aim not in self._best or (cost < self._best[aim][0] and not self._was_sent(aim)):
                plan = base | {Choice(*target[:2], as_choice(_move(probe, folder)))}
                self._best[aim] = cost, plan
                yield Goal(plan, aim=aim)

    def _was_sent(self, aim: Probing) -> bool:
        return self._best[aim][1] in self._tree.plans


def _move(probe: Probe, folder: str) -> Probe:
    return probe._replace(folder=folder) if probe.folder else probe


def _find_highest_folder(arrived: list[_Arrived], source: _Source) -> str:
    """A name may rightly be used in several folders."""
    own = (
        each
        for each in arrived
        if each.arrival.kind == "path" and each.source.issued.slot == source.issued.slot
    )
    folders = {probe.folder for each in own for probe in paths.KIND.list_probes(each.arrival, source.issued)}
    return min(sorted(folders - {""}), key=paths.measure_depth, default="")
