"""Lets the program say what it wants to hear (FLOW-14).

A hook reports each comparison of a value from an answer. For one that has not yet come out the other way,
`attempts` plans the same run with that value rewritten. The new run reports the comparisons behind it, so a
guard of four conditions costs about four runs. This module keeps the score: which aims are still worth a run.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator

from oneturn_conformance.gate.events import Comparison, Plan, Position, Trace
from oneturn_conformance.gate.explore.attempts import NO_OWNER, Aim, Attempt, list_attempts, spell
from oneturn_conformance.gate.explore.tree import Goal
from oneturn_conformance.gate.standin.rewriting import has_marker

ATTEMPTS = 8  # that may fail, for one aim
# And for one comparison, whose other side may change with each answer, as in `text == text * 2`.
ATTEMPTS_AT_ONE_POSITION = 12
# And for one library, in a row, that change nothing in the program. It may only be printing the answer.
IDLE_RUNS = 10
_PACKAGE = re.compile(r".*/(?:site-packages|dist-packages|node_modules)/((?:@[^/]+/)?[^/]+)")
_ONLY_FAILURES = ("key", "convert", "schema")  # a hook reports these only when they fail


def _name_package(aim: Aim) -> str:
    return found[1] if (found := _PACKAGE.match(aim.at.path)) else ""


class Steering:
    def __init__(self, forbidden: Callable[[Plan], set[str]]) -> None:
        """`forbidden` gives the names in a plan that are those of forbidden tools, which are never learnt."""
        self._forbidden = forbidden
        self._outcomes: set[Aim] = set()  # with no owner
        self._constants: set[tuple[Position, str]] = set()  # compared with a marker, or in no answer
        self._reached: set[Position] = set()
        self._achieved: set[Aim] = set()
        self._attempts: dict[Plan, dict[Aim, Attempt]] = defaultdict(dict)
        self._failed: Counter[Hashable] = Counter()
        self._idle: Counter[str] = Counter()
        self._first_runs: dict[Aim, Trace] = {}
        self._record = 0  # the most comparisons that held in one run

    def is_open(self, aim: Hashable) -> bool:
        assert isinstance(aim, Aim)
        is_seen = not aim.owner[0] and aim._replace(owner=NO_OWNER) in self._outcomes
        is_done = aim.at in self._reached if aim.operation == "raised" else is_seen
        return not is_done and aim not in self._achieved and self._has_attempts_left(aim)

    def _has_attempts_left(self, aim: Aim) -> bool:
        if self._idle[_name_package(aim)] >= IDLE_RUNS:
            return False
        return self._failed[aim] < ATTEMPTS and self._failed[aim.at, aim.owner] < ATTEMPTS_AT_ONE_POSITION

    def learn(
        self, trace: Trace, is_idle: bool, to_plan: Callable[[Plan], Plan]
    ) -> Iterator[tuple[Goal, bool]]:
        """Goals, each with whether the program's own code asks for it. One with no aim is a further value."""
        outcomes = self._note_outcomes(trace)
        made_for = self._attempts.get(trace.plan, {}).values()
        for package in {_name_package(each.aim) for each in made_for if not each.own} - {""}:
            self._idle[package] = (self._idle[package] + 1) * is_idle
        held = len({aim[:3] for aim in outcomes if aim.result and not has_marker(aim.constant)})
        is_record, self._record = held > self._record, max(held, self._record)
        attempts = () if trace.is_probed else list_attempts(trace, self._constants)
        for attempt in (*self._review(trace, outcomes), *attempts):
            aim, goal = attempt.aim, attempt.goal
            if self._forbidden(goal.choices) - self._forbidden(attempt.base):
                continue
            if self.is_open(aim):
                self._attempts[to_plan(goal.choices)][aim] = attempt
                yield goal, attempt.own
            # A table has other entries, and a parser may need what two runs each had a half of.
            is_new = self._first_runs.setdefault(aim, trace) is trace or is_record
            if is_new and attempt.own and aim.owner != NO_OWNER and self._has_attempts_left(aim):
                yield goal._replace(aim=None), True

    def _note_outcomes(self, trace: Trace) -> set[Aim]:
        outcomes: set[Aim] = set()
        said = spell([each.written for answer in trace.answers for each in answer.decisions]).casefold()
        for event in (event for event in trace.events if type(event) is Comparison):
            sides = [spell(event.value), spell(event.other)]
            outcomes.update(Aim(event.at, event.operation, side, event.result) for side in sides)
            plain = [side for side in sides if not has_marker(side) and side not in ("null", "true", "false")]
            is_marked = any(map(has_marker, sides))
            constants = (side for side in plain if is_marked or side.strip('"').casefold() not in said)
            self._constants.update((event.at, side) for side in constants)
        self._outcomes |= outcomes
        self._reached |= trace.reached
        return outcomes

    def _review(self, trace: Trace, outcomes: set[Aim]) -> Iterator[Attempt]:
        """Scores the attempts that this run was made for. One that broke an earlier check is halved."""
        for attempt in self._attempts.pop(trace.plan, {}).values():
            aim, changes = attempt.aim, attempt.changes
            wanted = aim._replace(owner=NO_OWNER)
            is_past = aim.operation in _ONLY_FAILURES and wanted._replace(result=False) not in outcomes
            if wanted in outcomes or is_past:
                self._achieved.add(aim)
            elif len(changes) == 1 or any(each.at == aim.at for each in outcomes):
                self._failed.update([aim, (aim.at, aim.owner)])
            else:
                halves = changes[: len(changes) // 2], changes[len(changes) // 2 :]
                yield from (attempt._replace(changes=half) for half in halves)
