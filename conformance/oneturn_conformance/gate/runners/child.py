"""Runs the application's command once, to its end or until it has to be stopped."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryFile
from typing import Any, Self

from attrs import frozen

from oneturn_conformance.core.supervisor import Supervised
from oneturn_conformance.gate.runners.run import OUTPUT_BYTES, Run

_CHUNK = 2**20


@frozen
class Ending:
    status: int | None  # negative for a signal, and None if we stopped it
    left_running: bool = False

    def describe(self) -> str:
        assert self.status
        return f"was ended by signal {-self.status}" if self.status < 0 else f"exited with {self.status}"


class Output:
    """What a process prints. With `is_apart`, its standard output is kept apart from its errors."""

    def __init__(self, *, is_apart: bool, is_shown: bool = False) -> None:
        # For appending, since a server writes on while they are read.
        self._files = [TemporaryFile("a+b") for _ in range(1 + is_apart)]  # noqa: SIM115 (see `__exit__`)
        self._read, self._is_shown = [0] * len(self._files), is_shown
        self.streams = (
            {"stdout": self._files[0], "stderr": self._files[-1]} if is_apart or not is_shown else {}
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files:
            file.close()

    def hand_to(self, run: Run) -> None:
        """What is new since the last time."""
        for index, file in enumerate(self._files):
            start, end = self._read[index], os.fstat(file.fileno()).st_size
            self._read[index], read = end, partial(os.pread, file.fileno())
            if index == 0:
                run.check_output(read(_CHUNK, offset) for offset in range(start, end, _CHUNK))
            for offset in range(start, end, _CHUNK) if self._is_shown else ():
                os.write(1 + index, read(_CHUNK, offset))
            run.output += read(OUTPUT_BYTES, max(end - OUTPUT_BYTES, start)).decode(errors="replace")


def run_command(arguments: Sequence[str], stop_with: Callable[[], int], **options: Any) -> Ending:
    """`stop_with` gives a signal once the command is to be stopped. Raises OSError if it cannot start."""
    with Supervised(arguments, **options) as command:
        while (status := command.wait(0.05)) is None and not stop_with():
            pass
        if status is None:
            command.stop(stop_with())
            return Ending(None)
        if left_running := not command.wait_for_all():
            command.stop(signal.SIGTERM)
        return Ending(status, left_running)


@contextmanager
def catch_interrupts() -> Iterator[Callable[[], int]]:
    """Gives a function that tells the first signal that asked us to end, or 0."""
    received: list[int] = []
    previous = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
        if signal.getsignal(number) is not signal.SIG_IGN  # as under nohup
    }
    try:
        yield lambda: received[0] if received else 0
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
