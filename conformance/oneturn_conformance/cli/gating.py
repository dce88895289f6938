"""What the commands that judge an application share before they start."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import click

from oneturn_conformance.cli.output import FILE, Command, Unusable
from oneturn_conformance.core.files import BadFile
from oneturn_conformance.core.settings import BadSetting

_OPTIONS = (
    click.option(
        "--canary",
        multiple=True,
        metavar="TEXT",
        help="Hold only the requests that carry this marker, which must be seen. Repeatable.",
    ),
    click.option("--strict", is_flag=True, help="Fail on warnings too."),
)
reply_option = click.option("--reply", type=FILE, metavar="FILE", help="Take answers from these JSON lines.")
command_argument = click.argument("arguments", nargs=-1, required=True, metavar="-- COMMAND...")


def gate_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@contextmanager
def usable() -> Iterator[None]:
    try:
        yield
    except (BadFile, BadSetting) as error:
        raise Unusable(str(error)) from None


@contextmanager
def starting(arguments: tuple[str, ...]) -> Iterator[None]:
    if os.name != "posix":
        raise Unusable("this command needs POSIX processes: use the pytest fixture, or WSL")
    try:
        yield
    except OSError as error:
        raise Unusable(f"cannot run {arguments[0]}: {error.strerror}") from None
