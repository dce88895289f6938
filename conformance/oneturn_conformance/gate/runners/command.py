"""Makes the runs of `flow` by starting a command. Runs that go side by side each have a lane."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

from oneturn_conformance.core.settings import FlowSettings
from oneturn_conformance.gate.capture.environment import Surroundings
from oneturn_conformance.gate.capture.http.relay import announce
from oneturn_conformance.gate.capture.http.server import Server
from oneturn_conformance.gate.events import Incident
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.runners.child import catch_interrupts, run_command
from oneturn_conformance.gate.runners.output import Output
from oneturn_conformance.gate.runners.run import Interrupted, Run
from oneturn_conformance.gate.runners.served import Served
from oneturn_conformance.gate.runners.warm import Warmth, refuse_all


@contextmanager
def open_runner(
    settings: FlowSettings, arguments: Sequence[str], jobs: int
) -> Iterator[Callable[[Sequence[Run]], None]]:
    """Gives a function that makes up to `jobs` runs. That raises OSError if the command cannot be started."""
    with ExitStack() as stack:
        interrupt = stack.enter_context(catch_interrupts())
        around = stack.enter_context(Surroundings())
        pool = stack.enter_context(ThreadPoolExecutor(jobs))
        lanes: list[_Lane] = []
        doubts: list[str] = []  # why runs are cold, in every lane

        def execute(runs: Sequence[Run]) -> None:
            for _ in runs[len(lanes) :]:
                lanes.append(_Lane(settings, arguments, around, stack, interrupt, doubts))
            list(pool.map(_Lane.make, lanes, runs))
            if interrupt():
                raise Interrupted

        yield execute


class _Lane:
    def __init__(
        self,
        settings: FlowSettings,
        arguments: Sequence[str],
        around: Surroundings,
        stack: ExitStack,
        interrupt: Callable[[], int],
        doubts: list[str],
    ) -> None:
        self._settings, self._arguments, self._around, self._interrupt = (
            settings,
            arguments,
            around,
            interrupt,
        )
        # The server keeps its address for all runs, in case the program saves it.
        self._server = stack.enter_context(
            Server(refuse_all, around.open_tunnel if settings.intercept else None)
        )
        changed = around.list_changes(settings, self._server, os.environ)
        # Buffered, a run that is stopped would show nothing.
        self._environment = {
            "PYTHONUNBUFFERED": "1",
            **os.environ,
            **changed,
            **announce("flow", self._server.url),
        }
        is_warm = settings.hooks and not (settings.cold or settings.replay)
        self._warmth = (
            stack.enter_context(Warmth(self._server, settings.timeout, doubts)) if is_warm else None
        )
        self._served = (
            stack.enter_context(Served(settings, self._server, self._environment)) if settings.serve else None
        )

    def make(self, run: Run) -> None:
        if not self._warmth:
            return self._start(run, {})
        self._start(run, self._warmth.prepare(run, self._interrupt))
        if not self._interrupt() and not self._warmth.review(run):
            run.begin()
            self._start(run, {})
        return None

    def _start(self, run: Run, more_orders: dict[str, object]) -> None:
        server, seconds = self._server, self._settings.timeout
        deadline = [time.monotonic() + seconds]

        def stop_with() -> int:
            if self._interrupt():
                run.stopped = "was interrupted"
            elif time.monotonic() > deadline[0]:
                run.stopped = run.stopped or f"did not end within {seconds:g} seconds"
            return self._interrupt() or signal.SIGTERM * bool(run.stopped)

        server.call(server.channel.read)  # what came between the runs belongs to neither
        run.on_answer = partial(self._around.prepare_for, server)
        server.handle, server.channel.listener = run.handle, run.record
        server.channel.give_orders({**run.orders, **more_orders})
        if self._served:
            self._served.begin(run, stop_with)
            deadline[0] = time.monotonic() + seconds
        with Output(is_apart=bool(self._settings.never), is_shown=run.is_shown) as output:
            streams = {"stdin": subprocess.DEVNULL, **output.streams}
            if not (run.stopped or run.failure):
                ending = run_command(self._arguments, stop_with, env=self._environment, **streams)
                run.failure = ending.describe() if ending.status else ""
                if ending.left_running:
                    run.record(Incident((breaches.LEFT_RUNNING, "", "")))
            if self._served:
                self._served.end(run, stop_with)
            else:
                server.hang_up()
            output.hand_to(run)
        run.failure = run.failure or run.stopped
