import sys
from pathlib import Path
from typing import BinaryIO, cast

import click

from oneturn_conformance.cli.gating import canary_option, make_judge, strict_option
from oneturn_conformance.cli.output import Unusable, clear_outputs, finish, report_options
from oneturn_conformance.wire.record import judge_record


@click.command("lint")
@click.argument("file")
@canary_option
@strict_option
@report_options
def command(file: str, canaries: tuple[str, ...], strict: bool, **reports: Path | None) -> None:
    """Judge recorded requests.

    FILE holds a JSON object to a line, with "path" and "body". Use - for standard input.
    """
    clear_outputs(reports.values(), Path(file))
    if file == "-" and sys.stdin is None:
        raise Unusable("cannot read standard input: it is closed")
    judge = make_judge(canaries, strict)
    try:
        with click.open_file(file, "rb") as lines:
            errors = judge_record(cast(BinaryIO, lines), file, judge)
    except OSError as error:
        errors = [f"cannot read {file}: {error.strerror}"]
    finish(judge.conclude("lint", file, errors=errors), reports)
