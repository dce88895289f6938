"""Runs the user's command in a process group of its own, and leaves none of that group behind."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import frozen

GRACE = 2.0  # seconds for processes to end by themselves, and again after a signal
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


@frozen
class Ending:
    status: int  # negative for a signal
    interrupted: bool
    left_running: bool


def run_command(arguments: Sequence[str], environment: Mapping[str, str]) -> Ending:
    """Raises OSError if the command cannot be started."""
    received: list[int] = []
    previous = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in _STOPS
        if signal.getsignal(number) is not signal.SIG_IGN  # as under nohup
    }
    try:
        process = subprocess.Popen(arguments, env=environment, start_new_session=True)
        while process.returncode is None and not received:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
        left_running = not received and not _await_group(process)
        for number in (received[0] if received else signal.SIGTERM, signal.SIGKILL):
            if _is_running(process):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, number)
                _await_group(process)
        return Ending(process.wait(), bool(received), left_running)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _await_group(process: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + GRACE
    while _is_running(process):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _is_running(process: subprocess.Popen[bytes]) -> bool:
    if process.poll() is None:
        return True
    try:
        os.killpg(process.pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    # In a container, an orphan that has ended may never be reaped. Linux can tell those apart.
    states = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, group = path.read_bytes().rpartition(b")")[2].split()[:3]
            if int(group) == process.pid:
                states.append(state)
    return set(states) != {b"Z"}
