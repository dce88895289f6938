"""What the `wire` and `lint` commands share before they start."""

from collections.abc import Iterable

import click

from oneturn_conformance.cli.output import Unusable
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
