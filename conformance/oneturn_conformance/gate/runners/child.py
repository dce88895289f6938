"""Runs the application's command once, to its end or until it has to be stopped."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from attrs import frozen

from oneturn_conformance.core.supervisor import Supervised


@frozen
class Ending:
    status: int | None  # negative for a signal, and None if we stopped it
    left_running: bool = False

    def describe(self) -> str:
        assert self.status
        return f"was ended by signal {-self.status}" if self.status < 0 else f"exited with {self.status}"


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
