import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import click

from oneturn_conformance.cli.gating import canary_option, make_judge, strict_option
from oneturn_conformance.cli.output import FILE, Unusable, clear_outputs, finish, report_options
from oneturn_conformance.core.result import Result
from oneturn_conformance.wire.environment import redirect
from oneturn_conformance.wire.faults import LEFT_RUNNING
from oneturn_conformance.wire.gate import Gate
from oneturn_conformance.wire.standin.script import Script


@click.command("wire", context_settings={"allow_interspersed_args": False})
@canary_option
@click.option("--bad-first", is_flag=True, help="Make the first answer malformed, to see what a retry sends.")
@strict_option
@click.option("--reply", type=FILE, metavar="FILE", help="Take the answers from these JSON lines.")
@click.option("--record", type=FILE, metavar="FILE", help="Save the requests, for `oneturn lint`.")
@report_options
@click.argument("arguments", nargs=-1, required=True, metavar="-- COMMAND...")
def command(
    arguments: tuple[str, ...],
    canaries: tuple[str, ...],
    bad_first: bool,
    strict: bool,
    reply: Path | None,
    record: Path | None,
    **reports: Path | None,
) -> None:
    """Judge the requests that a program really sends.

    COMMAND runs against a stand-in model server on loopback. Nothing is forwarded.
    """
    if os.name != "posix":
        raise Unusable("`oneturn wire` needs POSIX process groups: use the pytest fixture, or WSL")
    clear_outputs([record, *reports.values()], reply, command=arguments)
    judge = make_judge(canaries, strict)
    try:
        script = Script(reply)
    except ValueError as error:
        raise Unusable(str(error)) from None
    file = open_record(record) if record else None
    result = watch(arguments, Gate(judge, script, bad_first=bad_first, record=file))
    if file:
        with suppress(OSError):  # each line was flushed, so the result already has this error
            file.close()
    finish(result, reports)


def open_record(path: Path) -> BinaryIO:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("wb")
    except OSError as error:
        raise Unusable(f"cannot write {path}: {error.strerror}") from None


def watch(arguments: tuple[str, ...], gate: Gate) -> Result:
    # Imported here because `oneturn --help` loads this module, on any platform, and aiohttp is slow to load.
    from oneturn_conformance.wire.child import run_command
    from oneturn_conformance.wire.standin.server import Server

    try:
        with Server(gate) as server:
            ending = run_command(arguments, {**os.environ, **redirect(server.url, os.environ)})
    except OSError as error:
        raise Unusable(f"cannot run {arguments[0]}: {error.strerror}") from None
    name = shlex.join(arguments)
    if ending.interrupted:
        return gate.conclude(name, errors=["Interrupted before the command ended."])
    if ending.left_running:
        gate.judge.tally.add([(LEFT_RUNNING, "", "")], 0, "")
    how = f"was ended by signal {-ending.status}" if ending.status < 0 else f"exited with {ending.status}"
    unfinished = f"The command {how}, so it may not have sent all its requests." if ending.status else ""
    return gate.conclude(name, unfinished=unfinished)
