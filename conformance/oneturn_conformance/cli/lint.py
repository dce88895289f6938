import sys
from pathlib import Path
from typing import Any

import click

from oneturn_conformance.cli.baselines import BaselineFiles, baseline_options
from oneturn_conformance.cli.gating import gate_options, usable
from oneturn_conformance.cli.output import Unusable, clear_outputs, finish, report_options, take_reports
from oneturn_conformance.core.settings import GateSettings
from oneturn_conformance.gate.commands.lint import expand, lint


@click.command("lint")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@gate_options
@baseline_options
@report_options
def command(paths: tuple[str, ...], **options: Any) -> None:
    """Judge recorded requests.

    Each PATH is a file, a folder, or - for standard input. A file is a VCR cassette, a HAR file, a batch
    file, or JSON records with "path" and "body", as lines or as an array.
    """
    reports, known = take_reports(options), BaselineFiles.take(options)
    errors: list[str] = []
    files = expand(paths, errors)
    clear_outputs(
        reports.values(), *map(Path, files), *options["untrusted"], *known.paths, kept=[known.to_write]
    )
    if "-" in paths and sys.stdin is None:
        raise Unusable("cannot read standard input: it is closed")
    with usable():
        baselines = known.read()
        result = lint(GateSettings(**options), paths, files, errors)
    finish(baselines.settle(result), reports)
