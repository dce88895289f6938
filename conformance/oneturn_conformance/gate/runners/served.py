"""The server of `--serve`: it is started once, and each run lasts until its background work has gone quiet.

The gate leaves a *question* for the hooks in the server, and each of their processes answers whether it is at
work. A question with a new run's number also makes them take that run's orders.
"""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from oneturn_conformance.core.settings import BadSetting, FlowSettings
from oneturn_conformance.core.supervisor import Supervised
from oneturn_conformance.gate.capture.http.server import Server
from oneturn_conformance.gate.runners.output import Output
from oneturn_conformance.gate.runners.run import Run

# Seconds without a request, after which a run is over. The first runs wait longer, to learn of work that no
# hook can see. Later ones wait twice as long as such work was ever seen to take.
QUIET, QUIET_WITH_NO_HOOK, QUIET_AT_FIRST = 0.03, 0.3, 3.0
_POLL, _THREAD_PATIENCE = 0.003, 2.0


class Served:
    def __init__(self, settings: FlowSettings, gate: Server, environment: Mapping[str, str]) -> None:
        self._settings, self._gate, self._folder = settings, gate, gate.channel.folder
        self._environment = {**environment, "ONETURN_SERVED": "1"}
        self._address = urlsplit(str(settings.ready))
        self._stack = ExitStack()
        self._process: Supervised | None = None
        self._runs = self._questions = 0
        self._longest_lag = 0.0
        self._is_spent = settings.cold  # the next run needs a new one

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        self._process = None
        for path in self._folder.glob("answer-*"):
            path.unlink()

    def begin(self, run: Run, stop_with: Callable[[], int]) -> None:
        """Raises BadSetting."""
        self._runs += 1
        if self._process and (self._is_spent or "outdated" in self._ask(stop_with)):
            self.__exit__()
        if not self._process:
            self._start(run, stop_with)

    def end(self, run: Run, stop_with: Callable[[], int]) -> None:
        busy_until, lag = time.monotonic(), 0.0
        while self._process and not stop_with():
            if (status := self._process.wait(0)) is not None:
                run.failure = run.failure or f"had a server that exited with {status}"
                break
            answers, now = self._ask(stop_with), time.monotonic()
            lag = max(lag, run.last_request - busy_until)
            busy_until = now if "busy" in answers else max(busy_until, run.last_request)
            usual = QUIET_AT_FIRST if self._runs == 1 else QUIET if answers else QUIET_WITH_NO_HOOK
            if now - busy_until >= max(usual, 2 * self._longest_lag):
                break
            time.sleep(QUIET / 2)
        self._longest_lag = max(self._longest_lag, min(lag, QUIET_AT_FIRST))
        self._gate.settle()
        if self._process:
            self._output.hand_to(run)
            if run.stopped or self._process.wait(0) is not None:
                self.__exit__()

    def _start(self, run: Run, stop_with: Callable[[], int]) -> None:
        if self._is_listening():
            raise BadSetting(
                "answers already, and that server is not gated. Stop it, or use another port", "ready"
            )
        self._output = self._stack.enter_context(
            Output(is_apart=bool(self._settings.never), is_shown=run.is_shown)
        )
        streams = {"stdin": subprocess.DEVNULL, **self._output.streams}
        self._gate.channel.leave("question", f"{self._runs} 0")
        command = ["sh", "-c", str(self._settings.serve)]
        self._process = self._stack.enter_context(Supervised(command, env=self._environment, **streams))
        while not self._is_ready():
            status = self._process.wait(0.05)
            if status is not None or stop_with():
                cause = f"exited with {status}" if status is not None else "did not answer in time"
                run.stopped = f"has a server that {cause} at its start"
                return
        if run.session.number:
            self._is_spent = True
            run.remarks.append("The server was started for each run, since it asks a model at its start.")

    def _is_listening(self) -> bool:
        with (
            suppress(OSError),
            socket.create_connection((self._address.hostname, self._address.port or 80), 1),
        ):
            return True
        return False

    def _is_ready(self) -> bool:
        connection = HTTPConnection(self._address.netloc, timeout=self._settings.timeout)
        try:
            connection.request("GET", str(self._settings.ready).partition(self._address.netloc)[2] or "/")
            return connection.getresponse().status < 500
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()

    def _ask(self, stop_with: Callable[[], int]) -> list[str]:
        """What each of the server's hooks says: idle, busy, or outdated."""
        self._questions += 1
        self._gate.channel.leave("question", question := f"{self._runs} {self._questions}")
        begun, answers = time.monotonic(), list[str]()
        for path in self._folder.glob("answer-*"):
            process, _, thread = path.name.removeprefix("answer-").partition("-")
            while not (said := path.read_text()).startswith(f"{question} ") and not stop_with():
                if not _is_alive(int(process)) or (thread and time.monotonic() - begun > _THREAD_PATIENCE):
                    path.unlink()
                    break
                time.sleep(_POLL)
            else:
                answers.append(said.rpartition(" ")[2])
        return answers


def _is_alive(process: int) -> bool:
    with suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text(errors="replace").rpartition(") ")[2][0] != "Z"
    with suppress(ProcessLookupError, PermissionError):
        os.kill(process, 0)
        return True
    return False
