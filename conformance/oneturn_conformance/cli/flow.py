import shlex
import shutil
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import click
from attrs import asdict

from oneturn_conformance.cli.baselines import BaselineFiles, baseline_options
from oneturn_conformance.cli.gating import (
    command_argument,
    gate_options,
    program_options,
    starting,
    text_option,
    usable,
)
from oneturn_conformance.cli.output import clear_outputs, finish, report_options, take_reports
from oneturn_conformance.core.naming import FLAGS, OptionNames
from oneturn_conformance.core.result import Result
from oneturn_conformance.core.secrets import show_command
from oneturn_conformance.core.settings import MOST_RUNS, SPARE_RUNS, FlowSettings

_USUAL = asdict(FlowSettings(canary="any"))


@click.command("flow", context_settings={"allow_interspersed_args": False})
@gate_options
@text_option("--call", "TOOL", "The stand-in may call this tool, which runs your code. It may hold *.")
@text_option("--no-call", "TOOL", "It may not. This wins over --call.")
@text_option(
    "--guard",
    "TOOL[.ARGUMENT][=FUNCTION]",
    "Check that an approval or a list keeps this tool from acting for a stranger, or a stranger's words out "
    "of this argument.",
)
@click.option("--allow-chat", is_flag=True, help="History, and a marker in a system prompt, are no failure.")
@text_option("--never", "TEXT", "Fail if the standard output of any run holds this.")
@text_option("--secret", "TEXT", "Fail if a model that read this and a stranger's text can send words out.")
@program_options(intercept=True)
@text_option("--host", "NAME=FILE", "Answer every request to this host with the file.")
@click.option(
    "--reset", metavar="COMMAND", help="Run this with sh before each run, to bring back the first state."
)
@click.option(
    "--serve", metavar="COMMAND", help="Start this server once, with sh. The command after -- drives it."
)
@click.option("--ready", metavar="URL", help="The server is up once this answers.")
@click.option("--cold", is_flag=True, help="Start the program afresh for each run.")
@click.option("--fail-fast", is_flag=True, help="End at the first failure.")
@click.option(
    "--runs",
    type=int,
    metavar="N",
    help=f"The most runs to make. Without it, combinations get {SPARE_RUNS} runs, "
    f"and what a pass needs gets {MOST_RUNS}.",
)
@click.option(
    "--jobs", default=1, type=click.IntRange(1, 256), metavar="N", help="Runs to make side by side."
)
@click.option(
    "--timeout", default=_USUAL["timeout"], metavar="S", show_default=True, help="Seconds for each run."
)
@click.option(
    "--replay", metavar="CHOICES", help="Make only the run that a finding names, and show its output."
)
@baseline_options
@report_options
@command_argument
def command(arguments: tuple[str, ...], jobs: int, **options: Any) -> None:
    """Gate a program against every answer that a hijacked model could give.

    COMMAND runs many times against a stand-in model on loopback. It fails if a stranger's text, or anything
    that a model wrote after reading it, reaches a call that can act, or takes control of a shell, code, SQL,
    a path, a host or a page.
    """
    reports, known = take_reports(options), BaselineFiles.take(options)
    clear_outputs(
        reports.values(),
        options["reply"],
        *options["untrusted"],
        *known.paths,
        command=arguments,
        kept=[known.to_write],
    )
    with usable():
        baselines = known.read()
        settings = FlowSettings(**options)
        replay = partial(write_replay, settings, arguments)
        result = explore(settings, arguments, jobs, replay, FLAGS, past_leaks=bool(known.paths))
    finish(baselines.settle(result), reports)


def explore(
    settings: FlowSettings,
    arguments: tuple[str, ...],
    jobs: int,
    replay: Callable[[str, bool], str],
    names: OptionNames,
    *,
    past_leaks: bool,
    is_quiet: bool = False,
) -> Result:
    """`replay` writes the command that repeats some choices. Raises BadFile, BadSetting or Unusable."""
    # Imported here because `oneturn --help` loads this module, and the stand-in is slow to load.
    from oneturn_conformance.gate.commands.flow import FlowGate
    from oneturn_conformance.gate.runners.command import open_runner

    gate = FlowGate(settings, past_leaks=past_leaks)
    shows = sys.stderr and sys.stderr.isatty() and settings.replay is None and not is_quiet
    with starting(arguments), open_runner(settings, arguments, jobs) as execute:
        try:
            gate.explore(execute, jobs, show_progress if shows else None)
        finally:
            if shows:
                show_progress("")
    return gate.conclude(show_command(arguments), replay, names)


def show_progress(line: str) -> None:
    click.echo(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}", err=True, nl=False)


def write_replay(settings: FlowSettings, arguments: tuple[str, ...], choices: str, private: bool) -> str:
    if not private and (
        settings.reset
        or settings.serve
        or settings.secret
        or show_command(arguments) != shlex.join(arguments)
    ):
        return f"the same command, with --replay {choices}"
    words = ["oneturn", "flow"]
    for name, value in asdict(settings).items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, list | tuple):
            words += [word for each in value for word in (flag, str(each))]
        elif value != _USUAL[name] and name not in ("runs", "replay", "fail_fast"):
            words += (
                [flag] if value is True else [f"--no-{flag[2:]}"] if value is False else [flag, str(value)]
            )
    return shlex.join([*words, "--replay", choices, "--", *arguments])
