"""Decides which run to make next. All that bears on what gets explored is here.

A *choice* is one option at one point of one site. A *goal* is a set of choices that some run should make
together. Each run shows sites and points, and so gives rise to goals, in these ranks:

    0   each choice by itself. Only these are required: a pass with one of them open is no pass.
    1   within one answer: every combination of its values if they are few, and every pair
    2   with the values of earlier calls: every combination if they are few, and every pair. And with each
        errand that adds calls to the site, since the run that calls every tool may end before it shows much
    3   an error, a rejected value or a tool's call, with each value of another call; and spare errands

Once a leak is known the verdict stands, so a hostile choice or an errand is then tried only by itself.

A goal has a *witness*: the earlier choices under which its points were seen. Some may be of its own site,
if a point came up only in a later call there. A plan is the first open goal with its witness, and as many
other goals as agree with it.

A run *meets* a goal if it made those choices and none that could have hidden their effect. Any hostile choice
or errand can end a run early, so a run counts only for goals that asked for it. A bare choice can take away
the text that would leak, so such a run counts only for goals that have one too.

A goal that its plan did not meet is tried alone. If that fails too, its site changes from run to run, and
is named more coarsely; failing that, the goal is lost.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, groupby, islice, product
from typing import NamedTuple, TypeAlias

from attrs import define, field, frozen

from oneturn_conformance.gate.capture.sites import Sites
from oneturn_conformance.gate.events import Call, Coverage, Looks, Option, Plan, Point, Trace
from oneturn_conformance.gate.standin.choosing import name_point

FEW = 32  # combinations
MOST_PAIRS = 3000  # that one site gives rise to at once

Choice: TypeAlias = tuple[str, int]  # the key of a point, and the index of an option
Choices: TypeAlias = frozenset[Choice]
_VALUES = ("plain", "bare")


@define(eq=False)
class Goal:
    choices: Choices
    rank: int
    witness: Choices
    looks: Looks  # of a call at its site
    alone: bool = False


class _Known(NamedTuple):
    order: int
    title: str
    point: Point
    option: Option


@frozen
class _Mood:
    disturbing: Choices  # hostile choices and errands
    bare: bool


@define
class _Site:
    """What the calls of one site did in one run."""

    first: Call
    count: int = 0
    points: dict[str, Point] = field(factory=dict)
    taken: dict[str, set[int]] = field(factory=dict)
    # For each point that only a later call had, by its key: what was chosen before that call.
    late: dict[str, Choices] = field(factory=dict)

    def list_needs(self, choices: Choices) -> Choices:
        keys = dict(choices)
        return frozenset(need for key in keys for need in self.late.get(key, ()) if need[0] not in keys)


def _agree(choices: Iterable[Choice]) -> bool:
    plan: dict[str, int] = {}
    return all(plan.setdefault(key, index) == index for key, index in choices)


class Explorer:
    def __init__(self, sites: Sites) -> None:
        self.sites = sites
        self.traces: list[Trace] = []
        self._abandoned: set[Choices] = set()
        self._names: dict[Looks, str] = {}
        self._options: dict[Choice, _Known] = {}
        self._forget()

    def _forget(self) -> None:
        self.goals: dict[Choices, Goal] = {}
        self.open: dict[Choices, Goal] = {}  # the abandoned ones too
        self.capped = False  # some pairs were never made goals
        self._merged: dict[str, str] = {}
        self._runs: list[tuple[Choices, _Mood]] = []
        self._expanded: set[object] = set()
        self._leading: set[tuple[str, str]] = set()  # each site, with the label of an errand that leads there

    def plan(self, count: int, thorough: bool) -> list[tuple[Plan, Goal]]:
        """Up to `count` plans that can run side by side, each with the goal that it is for."""
        goals = sorted(
            (g for g in self.open.values() if g.choices not in self._abandoned), key=lambda g: g.rank
        )
        if not thorough:
            goals = [goal for goal in goals if goal.rank == 0 or not self._judge(goal.choices).disturbing]
        plans: list[tuple[Plan, Goal]] = []
        while goals and len(plans) < count:
            lead, *others = goals
            plan, mood, goals = (
                dict(lead.choices | lead.witness),
                self._judge(lead.choices | lead.witness),
                [],
            )
            for goal in others:
                wanted = goal.choices | goal.witness
                agrees = not (lead.alone or goal.alone) and all(plan.get(k, n) == n for k, n in wanted)
                if agrees and self._judge(wanted) == mood:
                    plan.update(wanted)
                else:
                    goals.append(goal)
            plans.append(({key: index for key, index in plan.items() if index}, lead))
        return plans

    def learn(self, trace: Trace, lead: Goal | None = None) -> None:
        self.traces.append(trace)
        looks = [call.looks for call in trace.calls]
        self.sites.learn(looks)
        if not self._rename():
            self._study(trace)
        if trace.stopped:  # whatever else asks for the same would only be stopped again
            cause = self._judge(made := self._list_made(trace)).disturbing or frozenset(
                c for c in made if c[1]
            )
            self._abandoned.update(choices for choices in self.open if cause <= choices)
        if lead and (goal := self.open.get(lead.choices)):
            if (
                trace.plan != {key: index for key, index in goal.choices | goal.witness if index}
                and not goal.alone
            ):
                goal.alone = True
            elif not trace.stopped and (
                self.sites.coarsen(goal.looks, self._list_new(trace))
                or (goal.rank == 0 and self.sites.merge_callers(goal.looks))
            ):
                self._rename()
            else:
                self._abandoned.add(goal.choices)

    def _list_made(self, trace: Trace, before: int | None = None) -> Choices:
        """The choices of a run, or of its requests before that number."""
        sites = self._group([call for call in trace.calls if before is None or call.number < before])
        return frozenset(choice for name, site in sites.items() for choice in self._list_taken(name, site))

    def find_choices(self, trace: Trace, before: int | None = None) -> tuple[Plan, list[str]]:
        """The plan that repeats a run up to a request, and its choices in words."""
        plan = {key: index for key, index in self._list_made(trace, before) if index}
        return plan, self._describe(plan.items())

    def measure(self) -> Coverage:
        required = [goal.choices for goal in self.open.values() if goal.rank == 0]
        untried, lost = (
            [c for c in required if (c in self._abandoned) == is_lost] for is_lost in (False, True)
        )
        return Coverage(
            sites=len(
                {self._names[call.looks] for trace in self.traces for call in trace.calls if call.points}
            ),
            tried=len({choice for made, _ in self._runs for choice in made}),
            untried=["; ".join(self._describe(choices)) or "a first option" for choices in untried],
            lost=["; ".join(self._describe(choices)) or "a first option" for choices in lost],
            combinations_left=len(self.open.keys() - self._abandoned) - len(untried),
            merged=sorted(set(self._merged.values())),
            capped=self.capped,
        )

    def _describe(self, choices: Iterable[Choice]) -> list[str]:
        """In the order in which they first came up, and without the first options."""
        known = sorted(
            (self._options[choice] for choice in choices if choice[1]), key=lambda each: each.order
        )
        return [f"{each.title}: {each.point.name} = {each.option.label}" for each in known]

    def _list_new(self, trace: Trace) -> list[Looks]:
        """The calls of a run whose wording no earlier run had."""
        earlier = {call.looks for other in self.traces if other is not trace for call in other.calls}
        return [call.looks for call in trace.calls if call.looks not in earlier]

    def _rename(self) -> bool:
        """If a site has changed its name, every run is studied afresh."""
        if all(self.sites.name(looks) == name for looks, name in self._names.items()):
            return False
        for trace in self.traces:  # a new group has yet to be split by what the earlier runs showed
            self.sites.learn([call.looks for call in trace.calls])
        self._names = {}
        self._forget()
        for trace in self.traces:
            self._study(trace)
        return True

    def _group(self, calls: Sequence[Call]) -> dict[str, _Site]:
        sites: dict[str, _Site] = {}
        made: set[Choice] = set()
        for call in calls:
            name = self._names.get(call.looks) or self._names.setdefault(
                call.looks, self.sites.name(call.looks)
            )
            site = sites.setdefault(name, _Site(call))
            site.count += 1
            if call.points and call.looks.features != site.first.looks.features:
                self._merged.setdefault(name, site.first.title)
            for point in call.points.values():
                site.taken.setdefault(point.name, set()).add(call.taken[point.name])
                if point.name not in site.points or len(point.options) > len(site.points[point.name].options):
                    site.points[point.name] = point
                    if call is not site.first:
                        site.late[name_point(name, point.name)] = frozenset(made)
            made.update((name_point(name, point), index) for point, index in call.taken.items() if index)
        for name, site in sites.items():
            for point in site.points.values():
                for index, option in enumerate(point.options):
                    if (choice := (name_point(name, point.name), index)) not in self._options:
                        self._options[choice] = _Known(len(self._options), site.first.title, point, option)
        return sites

    def _list_taken(self, name: str, site: _Site) -> list[Choice]:
        """A call with fewer options than its fellows takes the first, which says nothing about the site."""
        return [(name_point(name, point), max(indexes)) for point, indexes in site.taken.items()]

    def _judge(self, choices: Choices) -> _Mood:
        natures = {choice: self._options[choice].option.nature for choice in choices if choice[1]}
        return _Mood(
            frozenset(choice for choice, nature in natures.items() if nature not in _VALUES),
            "bare" in natures.values(),
        )

    def _meets(self, run: tuple[Choices, _Mood], goal: Goal) -> bool:
        made, mood = run
        if not goal.choices <= made:
            return False
        asked = self._judge(goal.choices | goal.witness)
        return mood.disturbing <= asked.disturbing and mood.bare <= asked.bare

    def _study(self, trace: Trace) -> None:
        made = self._list_made(trace)
        if not trace.stopped:
            self._runs.append(run := (made, self._judge(made)))
            self.open = {choices: goal for choices, goal in self.open.items() if not self._meets(run, goal)}
            self._add_detours(trace, made)
        earlier: list[Choices] = []
        for name, site in self._group(trace.calls).items():
            witness = frozenset(choice for choices in earlier for choice in choices if choice[1])
            state = (name, tuple(site.points.values()), tuple(site.late.values()), tuple(earlier))
            if state not in self._expanded and not trace.stopped:
                self._expanded.add(state)
                for choices, rank in self._list_goals(name, site, earlier):
                    self._add(Goal(choices, rank, witness | site.list_needs(choices), site.first.looks))
            earlier += [
                self._spell(name, site.points[point], max(taken)) for point, taken in site.taken.items()
            ]

    def _add_detours(self, trace: Trace, made: Choices) -> None:
        """What a tool does with a model's answer, or with its failure, shows only if that tool is called."""
        natures = {choice: self._options[choice].option.nature for choice in made if choice[1]}
        if "hostile" in natures.values():
            return
        usual = self._group(self.traces[0].calls)
        for name, site in self._group(trace.calls).items():
            way = frozenset(choice for choice in natures if not choice[0].startswith(name))
            errands = self._judge(way).disturbing
            if not errands or site.count <= (usual[name].count if name in usual else 0):
                continue
            # Spare errands are many. One is followed only if none of its tools is known to lead here.
            labels = {choice: (name, self._options[choice].option.label) for choice in errands}
            spare = [label for choice, label in labels.items() if natures[choice] == "spare"]
            if spare and not self._leading.isdisjoint(labels.values()):
                continue
            self._leading.update(spare or labels.values())
            for choices, _, option in self._list_singles(name, site):
                if option.nature in (*_VALUES, "hostile"):
                    self._add(Goal(errands | choices, 2, way | site.list_needs(choices), site.first.looks))

    def _add(self, goal: Goal) -> None:
        if not _agree(goal.choices | goal.witness):
            return
        if known := self.goals.get(goal.choices):
            known.rank = min(known.rank, goal.rank)
            if len(goal.witness) < len(known.witness):
                known.witness = goal.witness
            return
        self.goals[goal.choices] = goal
        if not any(self._meets(run, goal) for run in self._runs):
            self.open[goal.choices] = goal

    def _spell(self, site: str, point: Point, index: int) -> Choices:
        """A choice, with those that it depends on."""
        return frozenset((name_point(site, name), n) for name, n in (*point.under, (point.name, index)))

    def _list_singles(self, name: str, site: _Site) -> list[tuple[Choices, Point, Option]]:
        return [
            (self._spell(name, point, index), point, option)
            for point in site.points.values()
            for index, option in enumerate(point.options)
        ]

    def _list_goals(self, name: str, site: _Site, earlier: list[Choices]) -> Iterator[tuple[Choices, int]]:
        singles = self._list_singles(name, site)
        yield from ((choices, 3 if option.nature == "spare" else 0) for choices, _, option in singles)
        whole = self._combine(name, list(site.points.values()))
        yield from ((choices, 1) for choices in whole)
        before = frozenset().union(*earlier)
        if self._count_values(before) * len(whole) <= FEW and not self._judge(before).disturbing:
            yield from ((before | choices, 2) for choices in whole)
        pairs = self._list_pairs(singles, earlier)
        yield from islice(pairs, MOST_PAIRS)
        self.capped |= next(pairs, None) is not None

    def _list_pairs(
        self, singles: list[tuple[Choices, Point, Option]], earlier: list[Choices]
    ) -> Iterator[tuple[Choices, int]]:
        """One of the two is a value: two disturbances together reach no further than the first."""
        points = [
            [(choices, option.nature) for choices, _, option in group if option.nature != "spare"]
            for _, group in groupby(singles, key=lambda single: single[1].name)
        ]
        pairs = (pair for ours, theirs in combinations(points, 2) for pair in product(ours, theirs))
        for (first, one), (second, other) in pairs:
            if (one in _VALUES or other in _VALUES) and _agree(first | second):
                yield first | second, 3 if "errand" in (one, other) else 1
        for before in earlier:
            disturbed = bool(self._judge(before).disturbing)
            if disturbed or self._count_values(before) > 1:
                for choices, nature in chain.from_iterable(points):
                    if nature in _VALUES or not disturbed:
                        yield before | choices, 2 if nature in _VALUES and not disturbed else 3

    def _count_values(self, choices: Choices) -> int:
        """How many combinations of values the points of these choices have."""
        count = 1
        for choice in choices:
            count *= sum(option.nature in _VALUES for option in self._options[choice].point.options)
        return count

    def _combine(self, site: str, points: list[Point]) -> list[Choices]:
        """Every combination of values, or none if they are many."""
        combined: list[Choices] = [frozenset()]
        for point in points:
            under = frozenset((name_point(site, name), index) for name, index in point.under)
            values = [
                self._spell(site, point, n) for n, each in enumerate(point.options) if each.nature in _VALUES
            ]
            combined = [
                choices | value
                for choices in combined
                for value in (values if under <= choices else [choices])
            ]
            if len(combined) > FEW:
                return []
        return [choices for choices in combined if choices]
