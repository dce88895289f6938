import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import click

from oneturn_conformance.cli.options import ADAPTER_COMMAND, adapter_argument, timeout_option
from oneturn_conformance.cli.output import FILE, clear_outputs, finish, report_options, write_baseline
from oneturn_conformance.core import spec
from oneturn_conformance.core.secrets import show_command
from oneturn_conformance.suite.process import Fault
from oneturn_conformance.suite.protocol import Adapter

Case = TypeVar("Case")
PROFILE = click.Choice(spec.PROFILES)


def progress(cases: list[Case]) -> Iterator[Case]:
    with click.progressbar(
        cases, label=f"{len(cases)} cases", file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        yield from bar


@click.command("run", context_settings=ADAPTER_COMMAND)
@click.option("--strict", is_flag=True, help="Fail on SHOULD too.")
@timeout_option
@click.option("--profile", multiple=True, type=PROFILE, help="Run only this profile.")
@click.option("--requirement", multiple=True, metavar="ID", help="Run only its cases; * is a wildcard.")
@click.option(
    "--case",
    multiple=True,
    metavar="ID",
    help="Run only this case, and show its input whole; * is a wildcard.",
)
@click.option("--require", multiple=True, type=PROFILE, help="Fail unless the adapter claims this profile.")
@click.option(
    "--known-failures", "baseline", type=FILE, metavar="FILE", help="Expect the cases in it to fail."
)
@click.option(
    "--write-known-failures", "update", type=FILE, metavar="FILE", help="List the failing cases in it."
)
@report_options
@adapter_argument
def command(
    adapter: tuple[str, ...],
    strict: bool,
    timeout: float,
    profile: tuple[str, ...],
    requirement: tuple[str, ...],
    case: tuple[str, ...],
    require: tuple[str, ...],
    baseline: Path | None,
    update: Path | None,
    **reports: Path | None,
) -> None:
    """Run the corpus against an adapter."""
    clear_outputs(reports.values(), baseline, command=adapter, kept=[update])
    with Adapter(adapter, timeout) as started:
        with suppress(Fault):  # the runner will try again, and report it
            started.start()
        # The rest of the suite loads while the adapter does.
        from attrs import evolve

        from oneturn_conformance.core import known_failures
        from oneturn_conformance.core.files import BadFile
        from oneturn_conformance.core.result import Result
        from oneturn_conformance.core.settings import AdapterSettings
        from oneturn_conformance.suite import corpus, runner

        try:
            empty = known_failures.KnownFailures()
            known = known_failures.read(baseline) if baseline else empty
            earlier = known_failures.read(update) if update and update.is_file() else empty
        except BadFile as error:
            finish(Result(command="run", name=show_command(adapter), errors=(str(error),)), reports)
        result = runner.run(
            started,
            AdapterSettings(command=adapter, strict=strict, timeout=timeout, require=require),
            selection=corpus.Selection(profile, requirement, case),
            known=known,
            progress=progress,
        )
    if update:
        if result.errors or any(entry.status == "not run" for entry in result.entries):
            note = f"{update} was not written, since the run did not finish."
            result = evolve(result, notes=(*result.notes, note))
        else:
            note = f"Wrote {update}. To use it, run with --known-failures {update}."
            result = write_baseline(result, update, earlier.updated(result.entries, corpus.ids()), note)
    finish(result, reports)
