"""Starts a user's command, be it an adapter or an application, and leaves none of its processes behind."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

GRACE_SECONDS = 2.0  # for processes to end by themselves, and again after a signal
_KEEPER = str(Path(__file__).with_name("keeper.py"))
_BARE = ("-I", "-S")  # it starts sooner, and nothing of the user's is imported


class Supervised:
    """A command and all that it starts. `options` are the streams and the environment, as for `Popen`."""

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        """Raises OSError if the command cannot be started."""
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._keeper = subprocess.Popen(
                [sys.executable, *_BARE, _KEEPER, str(theirs.fileno()), *command],
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                **options,
            )
        self.stdin, self.stdout, self.stderr = self._keeper.stdin, self._keeper.stdout, self._keeper.stderr
        self._heard = b""
        self._gone = False
        if (number := self._hear(b"started", None)) != 0:
            self.__exit__()
            raise OSError(number, os.strerror(number) if number else "its supervisor did not start")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        for stream in filter(None, (self.stdin, self.stdout, self.stderr)):
            stream.close()

    def wait(self, seconds: float) -> int | None:
        """The command's exit status, negative for a signal. None while it runs."""
        status = self._hear(b"exited", seconds)
        return -signal.SIGKILL if status is None and self._gone else status

    def wait_for_all(self) -> bool:
        """Whether every process ended within the grace."""
        while not self._gone and self._listen(GRACE_SECONDS):
            pass
        return self._gone

    def stop(self, number: int) -> None:
        """Asks every process to end, and gives them the grace."""
        with suppress(OSError):  # they have ended
            self._channel.send(bytes([number]))
        self.wait_for_all()

    def kill(self) -> None:
        self._channel.close()
        # A process of another user's cannot be killed, and is not waited for.
        with suppress(subprocess.TimeoutExpired):
            self._keeper.wait(GRACE_SECONDS)

    def _hear(self, word: bytes, seconds: float | None) -> int | None:
        while word not in (words := self._heard.split()):
            if self._gone or not self._listen(seconds):
                return None
        return int(words[words.index(word) + 1])

    def _listen(self, seconds: float | None) -> bool:
        self._channel.settimeout(seconds)
        try:
            said = self._channel.recv(100)
        except (TimeoutError, BlockingIOError):
            return False
        except ConnectionError:
            said = b""
        self._heard += said
        self._gone = not said
        return True
