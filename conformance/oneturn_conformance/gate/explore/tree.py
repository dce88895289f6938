"""A record of what the runs reached. It decides nothing: strategies ask it what is left."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from attrs import frozen

from oneturn_conformance.gate.events import (
    Answer,
    Branch,
    Choice,
    Decision,
    Option,
    OptionKind,
    Plan,
    Site,
    Trace,
)
from oneturn_conformance.gate.findings.plans import find_choice
from oneturn_conformance.gate.standin.hostile_values import LONG_ENUM
from oneturn_conformance.gate.standin.probes import NONE, PROBE_IN

VALUES: tuple[OptionKind, ...] = ("plain", "rare")


class Goal(NamedTuple):
    """Choices that some run should make together."""

    choices: Plan
    witness: Plan = frozenset()  # the earlier choices under which they were offered
    aim: Hashable = None  # if it is only a means to turn a comparison: which, see `steering`


class Offer(NamedTuple):
    option: Option
    site: Site
    is_first: bool


@frozen(eq=False)
class Visit:
    """One answer, with how its run got there."""

    answer: Answer
    witness: Plan  # the plan's choices up to here
    earlier: tuple[Plan, ...]  # every choice up to here, first options too, each with those that it is under
    turns: int  # how many requests its site began in this run
    is_new: bool  # no earlier answer of its site had these decisions

    def spell(self, decision: Decision, value: str) -> Plan:
        """A choice, with those that it depends on."""
        site = self.answer.call.site.key
        return frozenset(Choice(site, *each) for each in (*decision.under, (decision.name, value)))


class Tree:
    def __init__(self) -> None:
        self.traces: list[Trace] = []
        self.plans: set[Plan] = set()
        self.offers: dict[Choice, Offer] = {}
        # The runs that made each choice, and ended by themselves.
        self.made: dict[Choice, set[int]] = defaultdict(set)
        self.usual_turns: Counter[str] = Counter()  # of each site, in the first run
        self.was_idle = False  # the last run had a learnt value or a form, and led nowhere new
        self._disturbances: list[Plan] = []  # of each run
        self._values: Counter[tuple[str, str]] = Counter()  # how many each decision has offered
        self._seen: set[object] = set()

    def kind(self, choice: Choice) -> OptionKind:
        offer = self.offers.get(choice._replace(start=1))
        return offer.option.kind if offer else "learnt"

    def count_values(self, choice: Choice) -> int:
        """How many plain values its decision has."""
        return self._values[choice[:2]]

    def is_risky(self, plan: Plan) -> bool:
        offers = (self.offers.get(choice._replace(start=1)) for choice in plan)
        return any(not offer or offer.option.risky for offer in offers)

    def to_plan(self, choices: Plan) -> Plan:
        """Without the first options, which need no saying."""
        return frozenset(each for each in choices if not (each in self.offers and self.offers[each].is_first))

    def list_disturbances(self, choices: Plan) -> Plan:
        """The choices that can end a run early or take a marker away, and so can hide what others lead to."""
        return frozenset(
            each for each in self.to_plan(choices) if each.start > 1 or self.kind(each) not in VALUES
        )

    def has_met(self, goal: Goal) -> bool:
        """Whether a run made its choices, with no disturbance that the goal did not ask for."""
        runs = set.intersection(*(self.made[choice] for choice in goal.choices))
        asked = goal.choices | goal.witness
        return any(self._disturbances[run] <= asked for run in runs)

    def add(self, trace: Trace) -> list[Visit]:
        """Gives the visits that no earlier run had."""
        turns = Counter({answer.call.site.key: answer.turn for answer in trace.answers})
        self.usual_turns = self.usual_turns if self.traces else turns
        made = {find_choice(trace.plan, a, decision) for a in trace.answers for decision in a.decisions}
        for choice in () if trace.stopped else made:
            self.made[choice].add(len(self.traces))
        signs: set[object] = {(each.at, each.went) for each in trace.events if type(each) is Branch}
        signs |= {answer.call.site for answer in trace.answers} | trace.reached
        # Most learnt values and forms lead nowhere new, and are not worth combining with anything.
        is_guess = any(self.kind(each) in ("learnt", "form") for each in trace.plan)
        self.was_idle = trace.is_probed or (is_guess and signs <= self._seen)
        self._seen |= signs
        visits = [] if trace.stopped else list(self._list_visits(trace, turns))
        self._disturbances.append(self.list_disturbances(trace.plan & made))
        self.traces.append(trace)
        self.plans.add(trace.plan)
        return visits

    def _list_visits(self, trace: Trace, turns: Counter[str]) -> Iterator[Visit]:
        witness: Plan = frozenset()
        earlier: dict[Plan, None] = {}
        met: set[object] = set()
        for answer in trace.answers:
            site = answer.call.site.key
            offered = tuple(each for each in answer.decisions if each.options != (NONE,))
            shape, others = (site, offered), frozenset(each for each in witness if each.site != site)
            visit = Visit(answer, witness, tuple(earlier), turns[site], shape not in self._seen)
            if (shape, others) not in met:
                met.add((shape, others))
                context = (
                    shape,
                    visit.earlier,
                    witness,
                    turns[site],
                    trace.plan if turns[site] > 1 else None,
                )
                if visit.is_new or (context not in self._seen and not self.was_idle):
                    self._seen |= {shape, context}
                    self._add_offers(answer)
                    yield visit
            for decision in answer.decisions:
                if not decision.name.startswith(PROBE_IN):
                    earlier[visit.spell(decision, decision.taken.value)] = None
                witness |= {find_choice(trace.plan, answer, decision)} & trace.plan

    def _add_offers(self, answer: Answer) -> None:
        site = answer.call.site
        for decision in answer.decisions:
            for option in decision.options:
                if (choice := Choice(site.key, decision.name, option.value)) not in self.offers:
                    # A program that fills an enum in for each mail has a long one.
                    self._values[choice[:2]] += option.kind == "plain"
                    is_rare = option.kind == "plain" and self._values[choice[:2]] > LONG_ENUM
                    kept = option._replace(kind="rare") if is_rare else option
                    self.offers[choice] = Offer(kept, site, option == decision.options[0])
