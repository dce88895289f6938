"""The entry point. Subcommands load on demand, because start-up is most of a run's time."""

import atexit
import gc
import io
import sys
from importlib import import_module

import click

COMMANDS = ("init", "check", "flow", "wire", "lint", "run", "adapter", "fuzz", "explain", "export", "report")


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"oneturn_conformance.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        # Little of what we load is garbage. Looking for it as often as Python does costs a tenth of a run.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            # Click would exit 1, which here means "does not conform".
            click.echo("Interrupted: nothing was judged.", err=True)
            ctx.exit(2)
        except OSError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="oneturn")
def main() -> None:
    """Check an implementation or an application against the oneturn specification.

    Exit 0: it conforms. Exit 1: it does not. Exit 2: nothing could be judged.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
