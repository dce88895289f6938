"""Finds which earlier requests a failure needs. Each trial starts a new adapter process."""

import json
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from attrs import define, evolve, field, frozen

from oneturn_conformance.core import spec
from oneturn_conformance.core.result import Entry
from oneturn_conformance.core.settings import AdapterSettings
from oneturn_conformance.core.spec import Json
from oneturn_conformance.suite.checker import Checker
from oneturn_conformance.suite.corpus import Case
from oneturn_conformance.suite.process import Fault
from oneturn_conformance.suite.protocol import Adapter
from oneturn_conformance.suite.shrinking import shrink, thin

SECONDS = 15


@frozen
class Recipe:
    """In a new process, the case fails after those that it needs."""

    case: Case
    needs: tuple[Case, ...]
    entry: Entry
    minimal: bool = False  # each of them was shown to be needed

    def combine(self) -> Case:
        before = [request for each in self.needs for request in each.requests]
        return evolve(self.case, before=[*before, *self.case.before])


def find_recipe(
    settings: AdapterSettings,
    case: Case,
    earlier: Sequence[Case],
    redraft: Callable[[Case, Json], Case] | None = None,
) -> Recipe | None:
    """None if the case passes even after all the earlier ones.

    `redraft` gives a case another input, and the output due for it. With it, the inputs are shrunk too.
    """
    trials, count, minimal = _Trials(settings), 0, False
    # The latest first: state is usually recent, and the inputs that a search has shrunk come last.
    while not trials.fails(case, earlier[len(earlier) - count :]):
        if count == len(earlier):
            return None
        count = min(len(earlier), count * 4 or 1)
    trials.deadline = time.monotonic() + SECONDS
    with suppress(_OutOfTime):
        needs = thin(earlier[len(earlier) - count :], partial(trials.fails, case))
        minimal = True
        if redraft and needs:
            sequence = [*needs, case]
            for index, each in reversed(list(enumerate(sequence))):
                smaller = shrink(each.input, partial(trials.fails_with, redraft, sequence, index))
                sequence[index] = redraft(each, smaller)
    return evolve(trials.found[-1], minimal=minimal)


def find_passing(settings: AdapterSettings, cases: Sequence[Case]) -> Case | None:
    """The first of these that passes when they alone are sent to a new process."""
    with Adapter(settings.command, settings.timeout) as adapter, suppress(Fault):
        checker = Checker(adapter, strict=True, fault_limit=1)
        return next((case for case in cases if checker.check(case).status == "passed"), None)
    return None


class _OutOfTime(Exception):
    pass


@define
class _Trials:
    settings: AdapterSettings
    deadline: float = math.inf
    found: list[Recipe] = field(factory=list)  # ever smaller
    tried: dict[int, Entry | None] = field(factory=dict)

    def fails(self, case: Case, needs: Sequence[Case]) -> bool:
        if entry := self._try(case, needs):
            self.found.append(Recipe(case, tuple(needs), entry))
        return bool(entry)

    def fails_with(
        self, redraft: Callable[[Case, Json], Case], sequence: Sequence[Case], index: int, input: Json
    ) -> bool:
        old = sequence[index]
        if input.get("hardened") != old.input.get("hardened"):  # that would be a case of another profile
            return False
        if spec.find_misfit("operations", f"{old.op}.input", input):
            return False
        changed = [*sequence[:index], redraft(old, input), *sequence[index + 1 :]]
        *needs, case = changed
        # An input that fails alone shows some other bug, or something that the specification leaves open.
        return bool(self._try(case, needs)) and not self._try(case, []) and self.fails(case, needs)

    def _try(self, case: Case, needs: Sequence[Case]) -> Entry | None:
        sent = hash(json.dumps([each.requests for each in (*needs, case)]))
        if sent not in self.tried:
            if time.monotonic() > self.deadline:
                raise _OutOfTime
            self.tried[sent] = self._run(case, needs)
        return self.tried[sent]

    def _run(self, case: Case, needs: Sequence[Case]) -> Entry | None:
        # A fault before the case itself is some other bug, so that trial shows nothing.
        with Adapter(self.settings.command, self.settings.timeout) as adapter, suppress(Fault):
            checker = Checker(adapter, strict=True, fault_limit=1)
            for each in needs:
                checker.check(each)
            if (entry := checker.check(case)).status == "failed":
                return entry
        return None
