"""What the commands that judge an application share before they start."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any, cast

import click

from oneturn_conformance.cli.output import FILE, Command, Unusable
from oneturn_conformance.core.files import BadFile
from oneturn_conformance.core.secrets import show_command
from oneturn_conformance.core.settings import CLOUDS, BadSetting


class _Text(click.types.StringParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """With a variable unset, `--canary $MARKER -- app` would take the next word as its value."""
        options = {name for each in (ctx.command.params if ctx else ()) for name in each.opts}
        if value.startswith("-") and value.partition("=")[0] in ("--", *options):
            self.fail(f"found {value} in place of a value: is a variable unset?", param, ctx)
        return value


def text_option(name: str, metavar: str, help: str) -> Callable[[Command], Command]:
    return click.option(name, multiple=True, type=_Text(), metavar=metavar, help=f"{help} Repeatable.")


_OPTIONS: tuple[Callable[[Any], Any], ...] = (
    text_option("--canary", "TEXT", "A marker in a stranger's text. It must be seen."),
    click.option(
        "--untrusted",
        multiple=True,
        type=FILE,
        metavar="FILE",
        help="A stranger's text, followed by any distinctive run of its words. Repeatable.",
    ),
    text_option("--allow-tool", "TOOL", "A harmless tool, such as a clock or an output tool. It may hold *."),
    text_option("--privileged", "TEXT", "A request that holds this text can act, even with no tools."),
    click.option("--strict", is_flag=True, help="Fail on warnings too."),
)
reply_option = click.option("--reply", type=FILE, metavar="FILE", help="Take answers from these JSON lines.")
command_argument = click.argument("arguments", nargs=-1, required=True, metavar="-- COMMAND...")


def marker_options(command: Command) -> Command:
    return cast(Command, _OPTIONS[0](_OPTIONS[1](command)))


def gate_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def program_options(*, intercept: bool) -> Callable[[Command], Command]:
    """For the gates that run a command."""
    options = (
        click.option(
            "--intercept/--no-intercept",
            default=intercept,
            show_default=True,
            help="Be the command's HTTPS proxy, to catch a client with an address of its own.",
        ),
        text_option(
            "--allow-host", "HOST", "Let the command reach this address, or this host and its subdomains."
        ),
        click.option(
            "--keep-credentials",
            multiple=True,
            type=click.Choice(CLOUDS),
            help="Leave the command your real credentials for this cloud, in place of dummies. Repeatable.",
        ),
        click.option(
            "--hooks/--no-hooks",
            default=True,
            show_default=True,
            help="Load a hook into Python and Node, to name the lines that send each request.",
        ),
        reply_option,
    )
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


@contextmanager
def usable() -> Iterator[None]:
    try:
        yield
    except BadFile as error:
        raise Unusable(str(error)) from None
    except BadSetting as error:
        raise Unusable(error.describe(lambda name: f"--{name.replace('_', '-')}")) from None


@contextmanager
def starting(arguments: tuple[str, ...]) -> Iterator[None]:
    if os.name != "posix":
        raise Unusable("this command needs POSIX processes: use the pytest fixture, or WSL")
    try:
        with usable():
            yield
    except OSError as error:
        raise Unusable(f"cannot run {show_command(arguments[:1])}: {error.strerror}") from None
