import json
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click
from attrs import evolve

from oneturn_conformance.cli.baselines import BaselineFiles, Baselines, baseline_options
from oneturn_conformance.cli.flow import explore, show_progress
from oneturn_conformance.cli.gating import starting, usable
from oneturn_conformance.cli.output import (
    FILE,
    Unusable,
    clear_outputs,
    finish,
    printing,
    report_options,
    take_reports,
)
from oneturn_conformance.core import configuration
from oneturn_conformance.core.configuration import Configuration, Exemption, Scenario
from oneturn_conformance.core.files import BadFile, find_repository
from oneturn_conformance.core.naming import KEYS
from oneturn_conformance.core.result import Entry, Location, Result
from oneturn_conformance.core.settings import FlowSettings, WireSettings
from oneturn_conformance.gate.commands.check import combine, exempt
from oneturn_conformance.gate.commands.lint import expand, lint
from oneturn_conformance.gate.findings.baseline import is_finished


@click.command("check")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--config", type=FILE, metavar="FILE", help="Read this file, and do not look for one.")
@click.option(
    "--list", "only_list", is_flag=True, help="Print the scenarios' names as JSON, for a CI matrix."
)
@click.option("--strict", is_flag=True, help="Fail on warnings too, in every scenario.")
@click.option(
    "--jobs", default=1, type=click.IntRange(1, 256), metavar="N", help="Scenarios to run side by side."
)
@click.option("--replay", metavar="CHOICES", help="Make only the run of one scenario that a finding names.")
@baseline_options
@report_options
def command(
    names: tuple[str, ...],
    config: Path | None,
    only_list: bool,
    strict: bool,
    jobs: int,
    replay: str | None,
    **options: Any,
) -> None:
    """Run the scenarios of the project's configuration, or only those named.

    They stand in oneturn.toml, or under [tool.oneturn] in pyproject.toml. `oneturn init` writes a first one.
    """
    reports = {name: path and path.absolute() for name, path in take_reports(options).items()}
    given = BaselineFiles.take(options)
    try:
        with usable():
            project = configuration.read(config or _find())
    except Unusable:
        clear_outputs([path for path in reports.values() if path and path.suffix != ".toml"], *given.paths)
        raise
    if only_list:
        with printing():
            click.echo(json.dumps(list(project.scenarios)))
        return
    folder = project.path.absolute().parent
    to_use, to_write = (
        path and Path(os.path.relpath(path, folder)) for path in (given.to_use, given.to_write)
    )
    files = BaselineFiles(to_use or project.known_failures, to_write)
    with chdir(folder), usable():
        scenarios = project.scenarios.values()
        clear_outputs(
            reports.values(),
            Path(project.path.name),
            *files.paths,
            *(path for each in scenarios for path in (each.settings.reply, *each.settings.untrusted)),
            command=[word for each in scenarios for word in each.arguments],
            kept=[files.to_write],
        )
        for name in set(names) - project.scenarios.keys():
            raise Unusable(
                f"{project.path} has no scenario {name}{configuration.suggest(name, project.scenarios)}"
            )
        chosen = [
            evolve(each, settings=evolve(each.settings, strict=strict or each.settings.strict))
            for each in scenarios
            if each.name in names or not names
        ]
        if replay is not None:
            (first, *others) = chosen
            if others or to_write or not isinstance(first.settings, FlowSettings):
                raise Unusable("--replay needs the name of one flow scenario, and writes no known failures")
            chosen = [evolve(first, settings=evolve(first.settings, replay=replay))]
        again = ["oneturn", "check", *["--strict"] * strict, *(["--config", str(config)] if config else [])]
        finish(_check(project, chosen, files.read(), again, jobs), reports)


def _find() -> Path:
    """Here, or above within the checkout."""
    top = find_repository(Path.cwd())
    for folder in (Path.cwd(), *(each for each in Path.cwd().parents if each.is_relative_to(top))):
        if found := configuration.find(Path(os.path.relpath(folder))):
            return found
    raise Unusable("there is no oneturn.toml, and no [tool.oneturn]. Write one with: oneturn init -- COMMAND")


def _check(
    project: Configuration, chosen: list[Scenario], baselines: Baselines, again: list[str], jobs: int
) -> Result:
    results: dict[str, Result] = {}
    used: set[Exemption] = set()
    has_baseline = bool(baselines.known.file.path or baselines.earlier.file.path)
    for scenario, found in zip(chosen, _run_all(chosen, again, has_baseline, jobs), strict=False):
        result, matched = exempt(found, scenario)
        used |= matched
        results[scenario.name] = baselines.known.apply(result, scenario.name)
        if result.interrupted:
            break
    strays = baselines.known.list_lines(lambda name: name not in project.scenarios)
    stale = [
        *baselines.known.file.list_stale(strays, "there is no such scenario. Remove the line."),
        *_list_idle(project, results, used),
    ]
    result = combine(project.path.name, results, stale, partial=len(results) < len(project.scenarios))
    return baselines.update(
        result, lambda name: name in results or name not in project.scenarios, selected=True
    )


def _run_all(chosen: list[Scenario], again: list[str], has_baseline: bool, jobs: int) -> Iterator[Result]:
    """Side by side, each needs a process, since it has variables of its own."""
    run = partial(_run, again=again, has_baseline=has_baseline, is_quiet=jobs > 1)
    if jobs == 1 or len(chosen) == 1:
        yield from map(run, chosen)
        return
    from oneturn_conformance.gate.runners.child import catch_interrupts

    # Ctrl-C reaches those processes too, and each reports what it has found.
    with ProcessPoolExecutor(jobs, get_context("fork")) as pool, catch_interrupts():
        try:
            for done, result in enumerate(pool.map(run, chosen), 1):
                if sys.stderr and sys.stderr.isatty():
                    show_progress(f"{done} of {len(chosen)} scenarios are done." * (done < len(chosen)))
                yield result
        finally:
            pool.shutdown(cancel_futures=True)


def _run(scenario: Scenario, *, again: list[str], has_baseline: bool, is_quiet: bool) -> Result:
    """What keeps one scenario from running does not keep the others."""
    from oneturn_conformance.gate.commands.wire import WireGate  # slow to load

    def write_replay(choices: str, _private: bool) -> str:
        return shlex.join([*again, scenario.name, "--replay", choices])

    settings, arguments = scenario.settings, scenario.arguments
    past_leaks = has_baseline or bool(scenario.exemptions)
    try:
        with _setting(scenario.environment):
            if isinstance(settings, FlowSettings):
                return explore(
                    settings,
                    arguments,
                    scenario.jobs,
                    write_replay,
                    KEYS,
                    past_leaks=past_leaks,
                    is_quiet=is_quiet,
                )
            if isinstance(settings, WireSettings):
                with starting(arguments):
                    return WireGate(settings, names=KEYS).watch(arguments)
            errors: list[str] = []
            return lint(settings, arguments, expand(arguments, errors), errors, KEYS)
    except (BadFile, Unusable) as error:
        return Result(command="check", name=scenario.name, errors=(str(error),))


def _list_idle(project: Configuration, results: dict[str, Result], used: set[Exemption]) -> Iterator[Entry]:
    """An exception for a finding is stale once every scenario that it covers has finished without one."""
    finished = {name for name, result in results.items() if is_finished(result)}
    for each in dict.fromkeys(
        each for scenario in project.scenarios.values() for each in scenario.exemptions
    ):
        if (
            each.kind == "finding"
            and each not in used
            and finished >= set(each.scenarios or project.scenarios)
        ):
            message = f"{project.path.name}: this exception matches no finding. Remove it."
            yield Entry(each.pattern, "stale", "", (), message, locations=(Location(project.path.name),))


@contextmanager
def _setting(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
