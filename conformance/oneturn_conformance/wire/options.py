"""What the `wire` and `lint` commands share before they start."""

from collections.abc import Iterable
from pathlib import Path

import click

from oneturn_conformance.commands.output import Unusable
from oneturn_conformance.wire.judge import Judge

canary_option = click.option(
    "--canary",
    "canaries",
    multiple=True,
    metavar="TEXT",
    help="Hold only the requests that carry this marker, which must be seen. Repeatable.",
)
strict_option = click.option("--strict", is_flag=True, help="Fail on warnings too.")


def make_judge(canaries: Iterable[str], strict: bool) -> Judge:
    try:
        return Judge(canaries, strict=strict)
    except ValueError as error:
        raise Unusable(str(error)) from None


def clear_outputs(outputs: Iterable[Path | None], *, source: Path | None) -> None:
    """Empties what an earlier run wrote, so that a run that dies leaves no old verdict behind."""
    existing = [path for path in outputs if path and path.is_file()]
    for path in existing:
        if source and source.exists() and path.samefile(source):
            raise Unusable(f"{path} is an input, so it cannot also be an output")
    for path in existing:
        try:
            path.write_bytes(b"")
        except OSError as error:
            raise Unusable(f"cannot write {path}: {error.strerror}") from None
