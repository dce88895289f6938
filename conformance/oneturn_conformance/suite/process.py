"""A child process that trades a line for a line.

No call blocks past its deadline, no stream can fill memory, and no process outlives the runner.
"""

import os
import selectors
import subprocess
import time
from collections.abc import Sequence

from oneturn_conformance.core.secrets import show_command
from oneturn_conformance.core.supervisor import GRACE_SECONDS, Supervised

LINE_LIMIT = 4 * 2**20
STDERR_LIMIT = 16 * 2**20  # during one request
STDERR_KEPT = 2000


class Fault(Exception):
    """The adapter broke the protocol. The message says what to fix."""

    def __init__(self, message: str, line: str = "") -> None:
        super().__init__(message)
        # What an adapter prints outside the protocol can hold secrets, so these are no part of the message.
        self.line = line  # of its standard output, if that is no answer
        self.stderr = ""

    @property
    def output(self) -> str:
        """For the terminal alone."""
        line = [f"its line: {self.line}"] if self.line else []
        ending = self.stderr.strip().split("\n")[-12:]
        return "\n".join([*line, "the end of its stderr:", *ending] if any(ending) else line)


class Process:
    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._child = Supervised(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)
        except OSError as error:
            raise Fault(f"Cannot start {show_command(command[:1])}: {error.strerror}.") from None
        assert self._child.stdin and self._child.stdout and self._child.stderr  # noqa: PT018
        self._stdin, self._stdout, self._stderr = self._child.stdin, self._child.stdout, self._child.stderr
        os.set_blocking(self._stdin.fileno(), False)
        os.set_blocking(self._stderr.fileno(), False)
        self._selector = selectors.PollSelector()
        self._selector.register(self._stdout, selectors.EVENT_READ)
        self._selector.register(self._stderr, selectors.EVENT_READ)
        self._unsent = bytearray()
        self._waits_to_send = False
        self._received = bytearray()
        self._stderr_tail = b""
        self._stderr_bytes = 0

    def send(self, line: bytes) -> None:
        """What the pipe does not take at once goes out during `receive`."""
        self._unsent += line
        self._send()

    def receive(self, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        self._stderr_bytes = 0
        while (end := self._received.find(b"\n", 0, LINE_LIMIT + 1)) < 0:
            if len(self._received) > LINE_LIMIT:
                raise Fault(
                    "The adapter wrote over 4 MiB with no line feed. End each answer with one (PROTO-2)."
                )
            if self._stderr_bytes > STDERR_LIMIT:
                raise Fault(
                    "The adapter flooded stderr with over 16 MiB for one request. Look for a loop that logs."
                )
            if time.monotonic() >= deadline:
                raise self._silence(timeout)
            if not self._pump(deadline):
                raise self._death()
        answer = bytes(self._received[:end])
        del self._received[: end + 1]
        return answer

    def finish(self) -> str:
        """Ends the input and waits a little. Returns what was amiss, if anything."""
        if self._waits_to_send:
            self._selector.unregister(self._stdin)
            self._waits_to_send = False
        self._stdin.close()
        deadline = time.monotonic() + GRACE_SECONDS
        while not self._received and self._pump(deadline):
            if time.monotonic() >= deadline:
                return "The adapter, or a child of it, kept running at the end of its input and was killed."
        return "The adapter wrote to stdout after its last answer." if self._received else ""

    def kill(self) -> str:
        """Ends the adapter and all that it started. Returns the end of its stderr."""
        self._child.kill()
        self._read_stderr()
        self._child.__exit__()
        return self._stderr_tail.decode(errors="backslashreplace")

    def _pump(self, deadline: float) -> bool:
        """Moves what bytes can be moved. False once stdout has closed."""
        for key, _ in self._selector.select(min(deadline - time.monotonic(), 60)):
            if key.fileobj is self._stdin:
                self._send()
            elif key.fileobj is self._stderr:
                if self._read_stderr() == b"":
                    self._selector.unregister(self._stderr)
            elif chunk := self._stdout.read(2**16):
                self._received += chunk
            else:
                return False
        return True

    def _send(self) -> None:
        try:
            del self._unsent[: self._stdin.write(self._unsent) or 0]
        except BrokenPipeError:
            self._unsent.clear()  # the end of stdout will tell why
        if self._unsent and not self._waits_to_send:
            self._selector.register(self._stdin, selectors.EVENT_WRITE)
        elif self._waits_to_send and not self._unsent:
            self._selector.unregister(self._stdin)
        self._waits_to_send = bool(self._unsent)

    def _read_stderr(self) -> bytes | None:
        chunk: bytes | None = self._stderr.read(2**16)
        if chunk:
            self._stderr_bytes += len(chunk)
            self._stderr_tail = (self._stderr_tail + chunk)[-STDERR_KEPT:]
        return chunk

    def _silence(self, timeout: float) -> Fault:
        if self._child.wait(0) is not None:  # a child of its own holds the pipe open
            return self._death()
        if self._received:
            return Fault(
                f"The adapter began a line and did not end it in {timeout:g} s. Add a line feed (PROTO-1)."
            )
        return Fault(
            f"The adapter gave no answer in {timeout:g} s. Answer each line as it comes and flush stdout "
            "(PROTO-1), or raise --timeout."
        )

    def _death(self) -> Fault:
        if (code := self._child.wait(0.5)) is None:
            return Fault("The adapter closed stdout. Keep it open until the end of input (PROTO-1).")
        how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
        return Fault(
            f"The adapter {how} before it finished an answer. If it starts when run by hand, have it read "
            'until the end of input and answer a failure with "error" (PROTO-1).'
        )
