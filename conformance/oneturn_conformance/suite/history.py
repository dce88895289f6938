"""Finds which earlier requests a failure needs. Each trial starts a new adapter process."""

import json
import math
import time
from collections.abc import Sequence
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
    """In a new process, the case fails after these."""

    needs: tuple[Case, ...]
    entry: Entry
    minimal: bool = False  # each of them was shown to be needed


def with_needs(case: Case, needs: Sequence[Case]) -> Case:
    before = [request for each in needs for request in each.requests]
    return evolve(case, before=[*before, *case.before])


def find_recipe(
    settings: AdapterSettings, case: Case, earlier: Sequence[Case], *, rewrite: bool = False
) -> Recipe | None:
    """None if the case passes even after all the earlier ones. `rewrite` also shrinks their inputs."""
    trials, count, minimal = _Trials(settings, case), 0, False
    # The latest first: state is usually recent, and the inputs that a search has shrunk come last.
    while not trials.fails(earlier[len(earlier) - count :]):
        if count == len(earlier):
            return None
        count = min(len(earlier), count * 4 or 1)
    trials.deadline = time.monotonic() + SECONDS
    with suppress(_OutOfTime):
        needs = thin(earlier[len(earlier) - count :], trials.fails)
        minimal = True
        for index in range(len(needs) if rewrite else 0):
            smaller = shrink(needs[index].input, partial(trials.fails_with, needs, index))
            needs[index] = evolve(needs[index], input=smaller)
    assert trials.last
    return evolve(trials.last, minimal=minimal)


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
    case: Case
    deadline: float = math.inf
    last: Recipe | None = None  # that failed
    harmless: set[int] = field(factory=set)

    def fails(self, needs: Sequence[Case]) -> bool:
        if (sent := hash(json.dumps([each.requests for each in needs]))) in self.harmless:
            return False
        if time.monotonic() > self.deadline:
            raise _OutOfTime
        # A fault before the case itself is some other bug, so that trial shows nothing.
        with Adapter(self.settings.command, self.settings.timeout) as adapter, suppress(Fault):
            checker = Checker(adapter, strict=True, fault_limit=1)
            for each in needs:
                checker.check(each)
            if (entry := checker.check(self.case)).status == "failed":
                self.last = Recipe(tuple(needs), entry)
                return True
        self.harmless.add(sent)
        return False

    def fails_with(self, needs: Sequence[Case], index: int, input: Json) -> bool:
        if spec.find_misfit("operations", f"{needs[index].op}.input", input):
            return False
        return self.fails([*needs[:index], evolve(needs[index], input=input), *needs[index + 1 :]])
