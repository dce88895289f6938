"""Finds which earlier requests a failure needs. Each trial starts a new adapter process."""

import time
from collections.abc import Sequence

from attrs import define, evolve, frozen

from oneturn_conformance.core.result import Entry
from oneturn_conformance.core.settings import AdapterSettings
from oneturn_conformance.suite.checker import Checker
from oneturn_conformance.suite.corpus import Case
from oneturn_conformance.suite.process import Fault
from oneturn_conformance.suite.protocol import Adapter

SECONDS = 15


@frozen
class Recipe:
    """In a new process, the case fails after these."""

    needs: tuple[Case, ...]
    entry: Entry
    minimal: bool = True  # False if the time ran out before each of them was shown to be needed


def with_needs(case: Case, needs: Sequence[Case]) -> Case:
    before = [request for each in needs for request in each.requests]
    return evolve(case, before=[*before, *case.before])


def find_recipe(settings: AdapterSettings, case: Case, earlier: Sequence[Case]) -> Recipe | None:
    """None if the case does not fail again, even after all of the earlier ones."""
    trials, count = _Trials(settings, case), 0
    # The latest first: state is usually recent, and the inputs that a search has shrunk come last.
    while not trials.fails(tuple(earlier[len(earlier) - count :])):
        if count == len(earlier):
            return None
        count = min(len(earlier), count * 4 or 1)
    return trials.reduce(time.monotonic() + SECONDS)


def find_passing(settings: AdapterSettings, cases: Sequence[Case]) -> Case | None:
    """The first of these that passes when they alone are sent to a new process."""
    with Adapter(settings.command, settings.timeout) as adapter:
        try:
            checker = Checker(adapter, strict=True, fault_limit=1)
        except Fault:
            return None
        return next((case for case in cases if checker.check(case).status == "passed"), None)


@define
class _Trials:
    settings: AdapterSettings
    case: Case
    best: Recipe | None = None

    def fails(self, needs: tuple[Case, ...]) -> bool:
        with Adapter(self.settings.command, self.settings.timeout) as adapter:
            try:
                entry = Checker(adapter, strict=True).check(with_needs(self.case, needs))
            except Fault:  # no hello, so the trial shows nothing
                return False
        if entry.status != "passed":
            self.best = Recipe(needs, entry)
        return entry.status != "passed"

    def reduce(self, deadline: float) -> Recipe:
        """Drops ever smaller runs of requests, until no single one can go."""
        assert self.best
        size = len(self.best.needs)
        while (count := len(self.best.needs)) > 1:
            size, start = (min(size, count) + 1) // 2, 0
            while start < len(needs := self.best.needs) > 1:
                if time.monotonic() > deadline:
                    return evolve(self.best, minimal=False)
                if not self.fails(needs[:start] + needs[start + size :]):
                    start += size
            if size == 1 and len(self.best.needs) == count:
                break
        return self.best
