"""The gate of `lint`: the requests in recordings, as one trace."""

from pathlib import Path
from typing import BinaryIO, cast

import click

from oneturn_conformance.core.findings import list_briefly
from oneturn_conformance.core.naming import FLAGS, OptionNames
from oneturn_conformance.core.result import Result
from oneturn_conformance.core.settings import GateSettings
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.capture.recordings.files import Recording, list_files
from oneturn_conformance.gate.commands.one_trace import OneTrace
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.providers.request import Request
from oneturn_conformance.gate.rules.quarantine import Judge
from oneturn_conformance.gate.rules.repeats import Repeats

SKIPPED_SHOWN = 10


def expand(paths: tuple[str, ...], errors: list[str]) -> list[str]:
    files = []
    for path in paths:
        found = list(list_files(path, errors)) if path != "-" and Path(path).is_dir() else [path]
        errors += [] if found else [f"{path}: the folder holds no JSON, HAR or YAML file"]
        files += found
    return list(dict.fromkeys(files))


def lint(
    settings: GateSettings,
    paths: tuple[str, ...],
    files: list[str],
    errors: list[str],
    names: OptionNames = FLAGS,
) -> Result:
    """Raises BadFile."""
    markers, skipped = Markers(settings.canary, settings.untrusted), []
    # A recording may be of other code than what stands here today, so no source is read.
    judge = Repeats(Judge(settings, markers))
    trace = OneTrace(settings, markers.names, Project(paths=()), names)
    for name in files:
        try:
            with click.open_file(name, "rb") as file:
                recording = Recording(cast(BinaryIO, file), name)
                alone = paths == (name,) and recording.unit == "line"
                trace.findings.begin_file(name * (name != "-"), f"{name}, " * (not alone) + recording.unit)
                for exchange in recording.exchanges:
                    trace.add(judge.judge(Request(exchange)))
        except OSError as error:
            errors.append(f"cannot read {name}: {error.strerror}")
            continue
        if recording.is_something_else and name not in paths:
            skipped.append(name)
        else:
            errors += recording.list_errors()
    notes = [f"Skipped, as they hold no request: {list_briefly(skipped, SKIPPED_SHOWN)}."] if skipped else []
    return trace.conclude("lint", " ".join(paths), errors=errors, notes=notes)
