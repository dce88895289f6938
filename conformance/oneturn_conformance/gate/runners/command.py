"""Makes the runs of `flow` by starting a command, each run with a server of its own."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile

from oneturn_conformance.core.secrets import redact_text
from oneturn_conformance.gate.capture.environment import Surroundings
from oneturn_conformance.gate.capture.http.relay import announce
from oneturn_conformance.gate.capture.http.server import Server
from oneturn_conformance.gate.commands.flow import FlowGate, Interrupted, Run
from oneturn_conformance.gate.runners.child import catch_interrupts, run_command

OUTPUT_LINES, OUTPUT_BYTES = 12, 4000


def keep_end(output: str) -> str:
    return "\n".join(
        line[:200] for line in redact_text(output[-OUTPUT_BYTES:]).rstrip().splitlines()[-OUTPUT_LINES:]
    )


def explore_command(gate: FlowGate, arguments: Sequence[str], jobs: int, show: Callable[[str], None]) -> None:
    """`show` gets a line of progress before each run. Raises OSError if the command cannot be started."""
    with ExitStack() as stack:
        interrupt = stack.enter_context(catch_interrupts())
        around = stack.enter_context(Surroundings())
        pool = stack.enter_context(ThreadPoolExecutor(jobs))
        # A server keeps its address for all runs, in case the program saves it.
        servers: list[Server] = []
        environments: list[dict[str, str]] = []
        open_tunnel = around.open_tunnel if gate.settings.intercept else None

        def execute(runs: Sequence[Run]) -> None:
            show(gate.describe_progress())
            for run in runs[len(servers) :]:
                servers.append(server := stack.enter_context(Server(run.handle, open_tunnel)))
                changed = around.list_changes(gate.settings, server, os.environ) | announce(
                    "flow", server.url
                )
                # Buffered, a run that is stopped would show nothing.
                environments.append({"PYTHONUNBUFFERED": "1", **os.environ, **changed})
            list(pool.map(partial(_start, gate, arguments, interrupt), runs, servers, environments))
            if interrupt():
                raise Interrupted

        gate.explore(execute, jobs)


def _start(
    gate: FlowGate,
    arguments: Sequence[str],
    interrupt: Callable[[], int],
    run: Run,
    server: Server,
    environment: dict[str, str],
) -> None:
    trace, seconds = run.trace, gate.settings.timeout
    deadline = time.monotonic() + seconds

    def stop_with() -> int:
        if interrupt():
            trace.stopped = "was interrupted"
        elif time.monotonic() > deadline:
            trace.stopped = trace.stopped or f"did not end within {seconds:g} seconds (--timeout)"
        return interrupt() or signal.SIGTERM * bool(trace.stopped)

    server.handle = run.handle
    with TemporaryFile() as output:
        streams = {} if gate.settings.replay is not None else {"stdout": output, "stderr": output}
        ending = run_command(arguments, stop_with, env=environment, stdin=subprocess.DEVNULL, **streams)
        server.hang_up()
        output.seek(max(output.seek(0, os.SEEK_END) - OUTPUT_BYTES, 0))
        trace.output = keep_end(output.read().decode(errors="replace"))
    trace.failure = ending.describe() if ending.status else trace.stopped
    if ending.left_running:
        run.note_left_running()
