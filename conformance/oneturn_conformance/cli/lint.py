import sys
from pathlib import Path
from typing import Any, BinaryIO, cast

import click

from oneturn_conformance.cli.gating import gate_options, usable
from oneturn_conformance.cli.output import Unusable, clear_outputs, finish, report_options, take_reports
from oneturn_conformance.core.settings import GateSettings
from oneturn_conformance.wire.judge import Judge
from oneturn_conformance.wire.markers import Markers
from oneturn_conformance.wire.sources.record import read_record


@click.command("lint")
@click.argument("file")
@gate_options
@report_options
def command(file: str, **options: Any) -> None:
    """Judge recorded requests.

    FILE holds a JSON object to a line, with "path" and "body". Use - for standard input.
    """
    reports = take_reports(options)
    clear_outputs(reports.values(), Path(file), *options["untrusted"])
    if file == "-" and sys.stdin is None:
        raise Unusable("cannot read standard input: it is closed")
    with usable():
        settings = GateSettings(**options)
        judge = Judge(settings, Markers(settings.canary, settings.untrusted))
    errors: list[str] = []
    try:
        with click.open_file(file, "rb") as lines:
            for exchange in read_record(cast(BinaryIO, lines), file, errors):
                judge.see(exchange)
    except OSError as error:
        errors.append(f"cannot read {file}: {error.strerror}")
    finish(judge.conclude("lint", file, errors=errors), reports)
