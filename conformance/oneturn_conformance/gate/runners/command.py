"""Makes the runs of `flow` by starting a command, each run with a server of its own."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from shutil import copyfileobj
from tempfile import TemporaryFile

from oneturn_conformance.core.settings import FlowSettings
from oneturn_conformance.gate.capture.environment import Surroundings
from oneturn_conformance.gate.capture.http.relay import announce
from oneturn_conformance.gate.capture.http.server import Server
from oneturn_conformance.gate.events import Incident
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.runners.child import catch_interrupts, run_command
from oneturn_conformance.gate.runners.run import OUTPUT_BYTES, Interrupted, Run


@contextmanager
def open_runner(
    settings: FlowSettings, arguments: Sequence[str], jobs: int
) -> Iterator[Callable[[Sequence[Run]], None]]:
    """Gives a function that makes up to `jobs` runs. That raises OSError if the command cannot be started."""
    with ExitStack() as stack:
        interrupt = stack.enter_context(catch_interrupts())
        around = stack.enter_context(Surroundings())
        pool = stack.enter_context(ThreadPoolExecutor(jobs))
        # A server keeps its address for all runs, in case the program saves it.
        servers: list[Server] = []
        environments: list[dict[str, str]] = []

        def execute(runs: Sequence[Run]) -> None:
            for run in runs[len(servers) :]:
                servers.append(
                    server := Server(run.handle, around.open_tunnel if settings.intercept else None)
                )
                changed = around.list_changes(settings, stack.enter_context(server), os.environ)
                # Buffered, a run that is stopped would show nothing.
                environments.append(
                    {"PYTHONUNBUFFERED": "1", **os.environ, **changed, **announce("flow", server.url)}
                )
            for run, server in zip(runs, servers, strict=False):
                run.session.tripwires = around.find_tripwires(server)
            list(
                pool.map(partial(_start, settings.timeout, arguments, interrupt), runs, servers, environments)
            )
            if interrupt():
                raise Interrupted

        yield execute


def _start(
    seconds: float,
    arguments: Sequence[str],
    interrupt: Callable[[], int],
    run: Run,
    server: Server,
    environment: dict[str, str],
) -> None:
    deadline = time.monotonic() + seconds

    def stop_with() -> int:
        if interrupt():
            run.stopped = "was interrupted"
        elif time.monotonic() > deadline:
            run.stopped = run.stopped or f"did not end within {seconds:g} seconds"
        return interrupt() or signal.SIGTERM * bool(run.stopped)

    server.handle, server.channel.listener = run.handle, run.record
    server.channel.give_orders(run.orders)
    with TemporaryFile() as output, TemporaryFile() as errors:
        streams = {} if run.is_shown else {"stdout": output, "stderr": errors if run.never else output}
        streams |= {"stdout": output} if run.never else {}
        ending = run_command(arguments, stop_with, env=environment, stdin=subprocess.DEVNULL, **streams)
        server.hang_up()
        output.seek(0)
        run.check_output(iter(partial(output.read, 2**20), b""))
        errors.seek(0)
        output.seek(0, os.SEEK_END)
        copyfileobj(errors, output)
        output.seek(max(output.seek(0, os.SEEK_END) - OUTPUT_BYTES, 0))
        run.output = output.read().decode(errors="replace")
    run.failure = ending.describe() if ending.status else run.stopped
    if ending.left_running:
        run.record(Incident((breaches.LEFT_RUNNING, "", "")))
