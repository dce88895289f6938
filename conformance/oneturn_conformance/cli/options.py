"""What the commands that start an adapter have in common."""

import math

import click

# Everything from the adapter's name on is the adapter's, with or without `--`.
ADAPTER_COMMAND = {"allow_interspersed_args": False}


def seconds(_context: click.Context, _option: click.Parameter, value: float) -> float:
    if not 0 < value < math.inf:
        raise click.BadParameter("give a number of seconds above 0")
    return value


adapter_argument = click.argument("adapter", nargs=-1, required=True, metavar="-- ADAPTER...")
timeout_option = click.option(
    "--timeout", default=10.0, callback=seconds, metavar="S", help="Seconds allowed for each answer (10)."
)
