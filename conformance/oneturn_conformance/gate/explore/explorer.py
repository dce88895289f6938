"""Decides which run to make next.

Each run adds visits to the tree, and each strategy turns those into goals. The next run is for the first open
goal of the first strategy that has one, and for as many other goals as agree with it. If that run does not
meet its goal, the goal is tried alone. If that fails too, the goal is lost: the program does not
repeat itself.
"""

from collections.abc import Callable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from attrs import define

from oneturn_conformance.gate.events import Choice, LibraryUse, Plan, Trace
from oneturn_conformance.gate.explore import strategies
from oneturn_conformance.gate.explore.probing import Prober, Probing
from oneturn_conformance.gate.explore.shrinking import list_simpler
from oneturn_conformance.gate.explore.steering import Steering
from oneturn_conformance.gate.explore.tree import Goal, Tree, Visit
from oneturn_conformance.gate.standin.probes import drop_probes


class Stage(NamedTuple):
    strategy: Callable[[Tree, Visit], Iterator[Goal]] | None = (
        None  # None for those that `steering` or `probing` fills
    )
    required: bool = False  # a pass must have met each of its goals, by one way at least
    after_leak: bool = False  # once the verdict stands, it is still worth its runs


OWN_CODE, LIBRARIES, FURTHER_VALUES = Stage(after_leak=True), Stage(), Stage()
PROBES = Stage(required=True, after_leak=True)
FORMS, FORMS_AGAIN = Stage(strategies.each_form), Stage(lambda tree, visit: iter(()))
STAGES = (
    OWN_CODE,
    Stage(strategies.each_value, required=True, after_leak=True),
    Stage(strategies.probes_with_no_hook, required=True, after_leak=True),
    Stage(strategies.each_deed, required=True, after_leak=True),
    PROBES,
    Stage(strategies.each_disturbance, required=True, after_leak=True),
    Stage(strategies.pairs_with_no_hook, required=True, after_leak=True),
    LIBRARIES,
    FURTHER_VALUES,
    Stage(strategies.all_of_few_values, after_leak=True),
    Stage(strategies.pairs_of_values),
    Stage(strategies.values_across_calls, after_leak=True),
    Stage(strategies.inside_each_tool),
    Stage(strategies.each_place_with_no_hook),
    FORMS,
    Stage(strategies.later_requests),
    Stage(strategies.pairs_with_a_disturbance),
    Stage(strategies.disturbances_across_calls),
    Stage(strategies.pairs_of_words),
    Stage(strategies.each_spare),
    Stage(strategies.inside_a_second_tool),
    Stage(strategies.all_of_few_with_a_disturbance),
    FORMS_AGAIN,
)
_RANKS = {id(stage): rank for rank, stage in enumerate(STAGES)}


@define(eq=False)
class _Open:
    goal: Goal
    rank: int
    plan: Plan  # for this goal alone
    disturbances: Plan
    alone: bool


class Remaining(NamedTuple):
    untried: list[Plan]  # required goals that were still to come
    lost: list[Plan]  # required goals that no run could get back to
    optional: int


class Explorer:
    def __init__(self, forbidden: Callable[[Plan], set[str]] = lambda plan: set()) -> None:
        """`forbidden` gives the tools that a plan names, and that must not be called."""
        self.tree = Tree()
        self.libraries: set[str] = set()  # the files of libraries that were handed an answer
        self._steering = Steering(forbidden)
        self.prober = Prober(self.tree)
        self._open: dict[object, _Open] = {}
        self._met: set[Plan] = set()  # the choices of goals. Another way there makes them a goal again
        self._leads: dict[Plan, _Open] = {}
        self._again: list[Plan] = []
        self._leaking: set[str] = set()  # the sites where a marked request has tools

    def learn(self, trace: Trace) -> None:
        tree, visits = self.tree, self.tree.add(trace)
        libraries = {event.path for event in trace.events if type(event) is LibraryUse}
        # A program may store an answer and use it the next time, and a hook listens to a library only then.
        if not trace.stopped and (len(tree.traces) == 1 or not libraries <= self.libraries):
            self._again.append(trace.plan)
        self.libraries |= libraries
        self._leaking.update(
            answer.call.site.key
            for answer in trace.answers
            if any(breach.requirement == "WIRE-1" for breach, _, _ in answer.call.violations)
        )
        if lead := self._leads.pop(trace.plan, None):
            lead.alone = True
        for key in [key for key, each in self._open.items() if self._is_done(each)]:
            self._met.add(self._open.pop(key).goal.choices)
        if trace.stopped:  # a run with the same cause would be stopped again
            cause = tree.list_disturbances(trace.plan) or trace.plan
            self._open = {key: each for key, each in self._open.items() if not cause <= each.plan}
        for goal, own in self._steering.learn(trace, tree.was_idle, tree.to_plan):
            self._add(goal, FURTHER_VALUES if goal.aim is None else OWN_CODE if own else LIBRARIES)
        for goal in self.prober.learn(trace) if not trace.stopped else ():
            self._add(goal, PROBES)
        for stage in STAGES:
            for visit in visits if stage.strategy else ():
                assert stage.strategy
                for goal in stage.strategy(tree, visit):
                    self._add(goal, stage)

    def _is_done(self, each: _Open) -> bool:
        tree, goal = self.tree, each.goal
        if not STAGES[each.rank].strategy:
            return each.plan in tree.plans
        return all(len(tree.traces) - 1 in tree.made[choice] for choice in goal.choices) and tree.has_met(
            goal
        )

    def _add(self, goal: Goal, stage: Stage) -> None:
        if stage is FORMS and goal.choices in self._met:
            stage = FORMS_AGAIN
        tree, rank, wanted = self.tree, _RANKS[id(stage)], goal.choices | goal.witness
        known = self._open.get(key := (goal.choices, goal.aim))
        if known and known.rank <= rank and len(known.goal.witness) <= len(goal.witness):
            return
        if len({_slot(choice) for choice in wanted}) < len(wanted):
            return
        plan = tree.to_plan(wanted)
        if tree.has_met(goal) if stage.strategy else plan in tree.plans:
            self._met.add(goal.choices)
        else:
            new = _Open(
                goal,
                min(rank, known.rank) if known else rank,
                plan,
                tree.list_disturbances(plan),
                not stage.strategy,
            )
            if known and (len(known.disturbances), len(known.plan)) <= (len(new.disturbances), len(plan)):
                known.rank = new.rank
            else:
                self._open[key] = new

    def _list_open(self, has_leak: bool) -> list[_Open]:
        """Behind a leak the attacker has tools, so what that call answers no longer matters."""
        return sorted(
            (
                each
                for each in self._open.values()
                if each.plan not in self.tree.plans
                and self._is_wanted(each)
                and not (has_leak and self._is_needless(each))
            ),
            key=lambda each: each.rank,
        )

    def _is_wanted(self, each: _Open) -> bool:
        at_a_shell = frozenset(choice for choice in each.plan if choice.site in self.prober.tripped)
        if self.tree.is_risky(drop_probes(at_a_shell)):
            return False
        if isinstance(aim := each.goal.aim, Probing):
            return self.prober.is_open(aim, each.goal.choices)
        return aim is None or self._steering.is_open(aim)

    def _is_required(self, each: _Open) -> bool:
        return STAGES[each.rank].required and each.goal.choices not in self._met

    def _is_needless(self, each: _Open) -> bool:
        stage = STAGES[each.rank]
        if not stage.after_leak or (each.disturbances and stage.strategy and not stage.required):
            return True
        return any(choice.site in self._leaking for choice in each.goal.choices & each.plan)

    def plan(
        self,
        count: int,
        leaks: Sequence[Plan] = (),
        *,
        past_leaks: bool = True,
        runs_left: float = inf,
        is_lean: bool = False,
    ) -> list[Plan]:
        """Up to `count` plans that can run side by side. `leaks` are the simplest for each failure.

        With `is_lean`, they are only for what a pass needs, and for what the program's own code asks.
        """
        if self._again:
            return [self._again.pop(0)]
        for simpler in (each for leak in leaks for each in list_simpler(leak)):
            if simpler not in self.tree.plans:
                return [simpler]
        waiting, plans = self._list_open(bool(leaks) and not past_leaks), list[Plan]()
        if is_lean:
            waiting = [each for each in waiting if self._is_required(each) or STAGES[each.rank] is OWN_CODE]
        if len(self.tree.traces) >= runs_left:  # a long parser must not use up the runs
            waiting.sort(key=lambda each: not self._is_required(each))
        while waiting and len(plans) < count:
            lead, *others = waiting
            plan, waiting = self._pack(lead, others)
            if plan in self.tree.plans:
                plan = lead.plan
            if plan not in plans:
                self._leads[plan] = lead
                plans.append(plan)
        return plans

    def _pack(self, lead: _Open, others: list[_Open]) -> tuple[Plan, list[_Open]]:
        """A plan for the lead and for the goals that agree with it, and the goals that are left."""
        if lead.alone:
            return lead.plan, others
        chosen, left = {_slot(each): each for each in lead.goal.choices | lead.goal.witness}, []
        for each in others:
            wanted = each.goal.choices | each.goal.witness if each.disturbances == lead.disturbances else None
            if (
                wanted
                and not each.alone
                and all(chosen.get(_slot(choice), choice) == choice for choice in wanted)
            ):
                chosen |= {_slot(choice): choice for choice in wanted}
            else:
                left.append(each)
        return self.tree.to_plan(frozenset(chosen.values())), left

    def give_up(self) -> None:
        """From now on it only looks for simpler ways to what it has found."""
        self._open.clear()
        self._again.clear()

    def list_remaining(self, has_leak: bool = False) -> Remaining:
        waiting = self._list_open(has_leak)
        untried = [each.plan for each in waiting if self._is_required(each)]
        lost = (
            each
            for each in self._open.values()
            if STAGES[each.rank].required
            and each.plan in self.tree.plans
            and each.plan == drop_probes(each.plan)
        )
        return Remaining(
            untried,
            [each.goal.choices for each in lost],
            len({each.plan for each in waiting}) - len(set(untried)),
        )


def _slot(choice: Choice) -> tuple[str, str, int]:
    return choice.site, choice.name, choice.start
