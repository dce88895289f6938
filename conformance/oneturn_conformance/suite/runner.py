"""Runs the corpus against one adapter, and tallies it by profile and by requirement."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from attrs import evolve

from oneturn_conformance.core import spec
from oneturn_conformance.core.known_failures import KnownFailures
from oneturn_conformance.core.result import Entry, Result, Row, RowStatus
from oneturn_conformance.core.secrets import show_command
from oneturn_conformance.core.settings import AdapterSettings
from oneturn_conformance.suite import corpus, history
from oneturn_conformance.suite.checker import FAULT_LIMIT, Checker
from oneturn_conformance.suite.corpus import Case, NothingSelected, Selection
from oneturn_conformance.suite.process import Fault
from oneturn_conformance.suite.protocol import Adapter, Hello


def run(
    adapter: Adapter,
    settings: AdapterSettings,
    *,
    selection: Selection = Selection(),  # noqa: B008 (frozen)
    known: KnownFailures = KnownFailures(),  # noqa: B008
    progress: Callable[[list[Case]], Iterable[Case]] = iter,
) -> Result:
    command, strict = settings.command, settings.strict
    with adapter:  # it must have ended before `_trace_state` starts others
        try:
            _ = corpus.cases(), spec.requirements()  # read while the adapter starts
            checker = Checker(adapter, strict=strict, known=known.ids, whole=bool(selection.cases))
            chosen = selection.choose(checker.hello.profiles)
        except Fault as fault:
            return no_hello(Result(command="run", name=show_command(command), strict=strict), fault)
        except NothingSelected as nothing:
            return Result(command="run", name=checker.hello.name, strict=strict, errors=(str(nothing),))
        entries: list[Entry] = []
        doubted: dict[str, list[Case]] = {}  # each new failure that was no fault, after the cases before it
        checker.expect(chosen)
        for case in progress(chosen):
            entries.append(checker.check(case))
            if entries[-1].status in ("failed", "warned") and case.op and checker.sent:
                doubted[case.id] = checker.sent.copy()
        leaving = adapter.finish()
    hello = checker.hello
    problems = unclaimed(hello, settings.require)
    if skipped := sum(entry.status == "not run" for entry in entries):
        problems.append(f"The run stopped after {FAULT_LIMIT} faults in a row, with {skipped} cases not run.")
    notes = [
        f"The adapter claims {name!r}, which is no profile of this suite." for name in hello.unknown_profiles
    ]
    profiles, requirements = _tally(entries, hello.profiles)
    return Result(
        command="run",
        name=hello.name,
        version=hello.version,
        strict=strict,
        partial=len(chosen) < sum(case.profile in hello.profiles for case in corpus.cases()),
        profiles=profiles,
        requirements=requirements,
        entries=(*entries, *known.vanished(corpus.ids())),
        notes=tuple(filter(None, [*notes, _trace_state(settings, doubted), leaving])),
        problems=tuple(problems),
    )


def _trace_state(settings: AdapterSettings, doubted: dict[str, list[Case]]) -> str:
    """A note on the first failure that would vanish under `--case`. One is enough to show the bug."""
    if all(len(sent) == 1 for sent in doubted.values()):
        return ""
    if not (case := history.find_passing(settings, [sent[-1] for sent in doubted.values()])):
        return ""
    recipe = history.find_recipe(settings, case, doubted[case.id][:-1])
    if not recipe or not recipe.needs:
        return f"{case.id} does not fail every time. Look for chance, such as the order of a hash map."
    flags = " ".join(f"--case {each.id}" for each in (*recipe.needs, case))
    return f"{case.id} fails only after other cases, so the adapter keeps state. To repeat that: {flags}"


def no_hello(result: Result, fault: Fault) -> Result:
    return evolve(result, errors=(f"No hello. {fault}",), output=fault.output)


def unclaimed(hello: Hello, required: Sequence[str]) -> list[str]:
    missing = [name for name in dict.fromkeys(required) if name not in hello.profiles]
    return [f"The profile {name} is required, and the adapter does not claim it." for name in missing]


def _tally(entries: list[Entry], claimed: Sequence[str]) -> tuple[tuple[Row, ...], tuple[Row, ...]]:
    by_id = {entry.id: entry for entry in entries}
    statuses: dict[str, list[str]] = defaultdict(list)
    for case in corpus.cases():
        if case.profile not in claimed:
            continue
        entry = by_id.get(case.id) or Entry(case.id, "not run", case.profile, tuple(case.requirements))
        statuses[case.profile].append(entry.status)
        for id in {*case.requirements, *entry.requirements}:
            statuses[id].append(entry.status if id in entry.requirements else "passed")

    def row(name: str, profile: str) -> Row:
        return _row(name, statuses[name]) if profile in claimed else Row(name, "not claimed")

    requirements = [each for each in spec.requirements().values() if each.profile in spec.PROFILES]
    return tuple(row(name, name) for name in spec.PROFILES), tuple(row(r.id, r.profile) for r in requirements)


def _row(name: str, statuses: list[str]) -> Row:
    passed, not_run = statuses.count("passed") + statuses.count("stale"), statuses.count("not run")
    worst_first: list[tuple[bool, RowStatus]] = [
        ("failed" in statuses, "failed"),
        ("known" in statuses, "known failures"),
        (not_run == len(statuses), "not run"),
        (not_run > 0, "partial"),
        ("warned" in statuses, "warned"),
        (True, "passed"),
    ]
    status = next(status for holds, status in worst_first if holds)
    return Row(name, status, passed, len(statuses) - passed - not_run, not_run)
