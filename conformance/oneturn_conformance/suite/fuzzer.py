"""Searches for an input on which an adapter and the reference differ, and shrinks it."""

import json
import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from random import Random

from attrs import define, evolve, field, frozen

from oneturn_conformance.core.result import Entry, Result, Row
from oneturn_conformance.core.secrets import show_command
from oneturn_conformance.core.settings import AdapterSettings
from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies import generator
from oneturn_conformance.strategies.dice import Dice
from oneturn_conformance.strategies.simplifying import simplify
from oneturn_conformance.suite import drafting, history
from oneturn_conformance.suite.checker import Checker
from oneturn_conformance.suite.corpus import Case
from oneturn_conformance.suite.process import Fault
from oneturn_conformance.suite.profiles import PROFILES
from oneturn_conformance.suite.protocol import Adapter
from oneturn_conformance.suite.runner import no_hello

SHRINK_SECONDS = 15
BATCH = 10  # inputs in a row for one operation, so that state kept from one can meet the next
LEAST_ROUNDS = 4  # however short the time, so that no operation goes untried
# A process that has had this much is replaced, so that all it was sent can be kept and sent again.
PROCESS_REQUESTS, PROCESS_BYTES = 10_000, 16 * 2**20

# The profile, the operation, and the requirements that a difference there may break.
TARGETS = [(name, *target) for name, profile in PROFILES.items() for target in profile.operations.items()]


class _OutOfTime(Exception):
    pass


@frozen
class _Finding:
    case: Case
    entry: Entry
    earlier: list[Case]  # all that the same process had been sent


@define
class _Search:
    adapter: Adapter
    checker: Checker
    deadline: float
    tried: Counter[str] = field(factory=Counter)
    first: _Finding | None = None
    smallest: _Finding | None = None

    def differs(self, case: Case, may_stop: bool) -> bool:
        if time.monotonic() > self.deadline and (self.smallest or may_stop):
            raise _OutOfTime
        if len(self.checker.sent) >= PROCESS_REQUESTS or self.adapter.sent_bytes >= PROCESS_BYTES:
            self.checker.restart()
        sent = self.checker.sent
        entry = self.checker.check(case)
        if entry.status == "passed":
            self.tried[case.profile] += not self.smallest
            return False
        if not self.smallest:
            self.deadline = time.monotonic() + SHRINK_SECONDS
        if not self.smallest or _size(case) <= _size(self.smallest.case):
            self.smallest = _Finding(case, entry, sent[:-1])
        self.first = self.first or self.smallest
        return True

    def batch(
        self, target: tuple[str, str, tuple[str, ...]], random: Random, strict: bool, round: int
    ) -> None:
        profile, op, prefixes = target
        cited = drafting.candidates(*prefixes)
        generate = generator(op, strict=strict, hardened=profile == "hardened")

        def differs(input: Json) -> bool:
            return self.differs(drafting.draft(op, input, profile, cited), round >= LEAST_ROUNDS)

        for _ in range(BATCH):
            if differs(generate(dice := Dice(random))):
                simplify(generate, dice, differs)
                return


def _size(case: Case) -> int:
    return len(json.dumps(case.input))


def fuzz(given: AdapterSettings, *, seed: int, seconds: float, ops: Sequence[str] = ()) -> Result:
    command, strict = given.command, given.strict
    with Adapter(command, given.timeout) as adapter:
        try:
            checker = Checker(adapter, strict=True, fault_limit=math.inf)  # shrinking a crash repeats it
        except Fault as fault:
            return no_hello(Result(command="fuzz", name=show_command(command)), fault)
        search = _Search(adapter, checker, time.monotonic() + seconds)
        hello, random = checker.hello, Random(seed)
        targets = [
            target for target in TARGETS if target[0] in hello.profiles and (not ops or target[1] in ops)
        ]
        if missing := [op for op in ops if all(op != target[1] for target in targets)]:
            error = f"--op {missing[0]} is no operation of the profiles that the adapter claims."
            return Result(command="fuzz", name=hello.name, errors=(error,))
        with suppress(_OutOfTime):
            for round, target in ((round, target) for round in count() for target in targets):
                search.batch(target, random, strict, round)
                if search.smallest:
                    break
        adapter.finish()
    case, entries, notes = None, [], [f"The seed was {seed}."]
    if search.first and search.smallest:
        case, entry, note = _confirm(given, search.smallest, search.first)
        case = drafting.complete(case, seed)
        notes += filter(None, [note, "To try the case again, save it to a file and add --replay FILE."])
        if case.level == "MUST":
            case = evolve(case, requirements=list(entry.requirements))
        entries = [evolve(entry, id=case.id, requirements=tuple(case.requirements), hint="")]
    return Result(
        command="fuzz",
        name=hello.name,
        version=hello.version,
        strict=strict,
        partial=True,
        profiles=tuple(_row(name, search.tried[name], case) for name in hello.profiles),
        entries=tuple(entries),
        notes=tuple(notes),
        found_case=drafting.written(case) if case else "",
    )


def _confirm(given: AdapterSettings, smallest: _Finding, first: _Finding) -> tuple[Case, Entry, str]:
    """The case with the requests that make it fail in a new process, that failure, and a note on it."""
    for finding in [smallest] if smallest is first else [smallest, first]:
        if recipe := history.find_recipe(given, finding.case, finding.earlier, drafting.redraft):
            note = (
                'The case fails only after the requests under "before", so the adapter keeps state.'
                + " The time ran out, so some of them may not be needed." * (not recipe.minimal)
            )
            return recipe.combine(), recipe.entry, note * bool(recipe.needs)
    note = (
        "The case passed in a new process, even after the same requests. "
        "Look for chance, such as the order of a hash map."
    )
    return smallest.case, smallest.entry, note


def _row(profile: str, passed: int, found: Case | None) -> Row:
    if found and found.profile == profile:
        return Row(profile, "failed", passed, 1)
    return Row(profile, "passed" if passed else "not run", passed)
