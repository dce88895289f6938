from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import click

from oneturn_conformance.cli.baselines import BaselineFiles, baseline_options
from oneturn_conformance.cli.gating import command_argument, gate_options, program_options, starting, usable
from oneturn_conformance.cli.output import FILE, Unusable, clear_outputs, finish, report_options, take_reports
from oneturn_conformance.core.settings import WireSettings


@click.command("wire", context_settings={"allow_interspersed_args": False})
@gate_options
@click.option("--bad-first", is_flag=True, help="Make the first answer malformed, to see what a retry sends.")
@program_options(intercept=False)
@click.option("--record", type=FILE, metavar="FILE", help="Save the requests, for `oneturn lint`.")
@baseline_options
@report_options
@command_argument
def command(arguments: tuple[str, ...], record: Path | None, **options: Any) -> None:
    """Judge the requests of one run, against a polite model.

    COMMAND runs against a stand-in model server on loopback. Nothing is forwarded.
    """
    # Imported here because `oneturn --help` loads this module, and the stand-in is slow to load.
    from oneturn_conformance.gate.commands.wire import WireGate

    reports, known = take_reports(options), BaselineFiles.take(options)
    clear_outputs(
        [record, *reports.values()],
        options["reply"],
        *options["untrusted"],
        *known.paths,
        command=arguments,
        kept=[known.to_write],
    )
    with usable():
        baselines = known.read()
        gate = WireGate(WireSettings(**options))
    file = gate.recorder.file = open_record(record) if record else None
    with starting(arguments):
        result = gate.watch(arguments)
    if file:
        with suppress(OSError):  # each line was flushed, so the result already has this error
            file.close()
    finish(baselines.settle(result), reports)


def open_record(path: Path) -> BinaryIO:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("wb")
    except OSError as error:
        raise Unusable(f"cannot write {path}: {error.strerror}") from None
