import sys
from pathlib import Path
from typing import Any, BinaryIO, cast

import click

from oneturn_conformance.cli.baselines import BaselineFiles, baseline_options
from oneturn_conformance.cli.gating import gate_options, usable
from oneturn_conformance.cli.output import Unusable, clear_outputs, finish, report_options, take_reports
from oneturn_conformance.core.result import Result
from oneturn_conformance.core.settings import GateSettings
from oneturn_conformance.gate.capture.recordings.files import Recording, list_files
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.rules.quarantine import Judge

SKIPPED_SHOWN = 10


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


def expand(paths: tuple[str, ...], errors: list[str]) -> list[str]:
    files = []
    for path in paths:
        found = list(list_files(path, errors)) if path != "-" and Path(path).is_dir() else [path]
        errors += [] if found else [f"{path}: the folder holds no JSON, HAR or YAML file"]
        files += found
    return list(dict.fromkeys(files))


def lint(settings: GateSettings, paths: tuple[str, ...], files: list[str], errors: list[str]) -> Result:
    """Raises BadFile."""
    judge, skipped = Judge(settings, Markers(settings.canary, settings.untrusted)), []
    for name in files:
        try:
            with click.open_file(name, "rb") as file:
                recording = Recording(cast(BinaryIO, file), name)
                alone = paths == (name,) and recording.unit == "line"
                judge.tally.begin_file(name * (name != "-"), f"{name}, " * (not alone) + recording.unit)
                for exchange in recording.exchanges:
                    judge.see(exchange)
        except OSError as error:
            errors.append(f"cannot read {name}: {error.strerror}")
            continue
        if recording.is_something_else and name not in paths:
            skipped.append(name)
        else:
            errors += recording.list_errors()
    listed = ", ".join(skipped[:SKIPPED_SHOWN]) + ", and more" * (len(skipped) > SKIPPED_SHOWN)
    notes = [f"Skipped, as they hold no request: {listed}."] if skipped else []
    return judge.conclude("lint", " ".join(paths), errors=errors, notes=notes)
