"""Reads the notes that the hooks write. Each belongs to the next request on the connection that it names."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from oneturn_conformance.core.result import Location
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.exchange import Caller

_LONGEST, _MOST = 500, 100  # of a text, and of a list


def read_caller(note: Json) -> Caller:
    """Raises KeyError, TypeError or ValueError."""
    return Caller(
        tuple(
            Location(str(path)[:_LONGEST], max(int(line or 0), 0), str(function)[:_LONGEST])
            for path, line, function in note["frames"][:_MOST]
        ),
        str(note["test"])[:_LONGEST],
        tuple(map(str, note["libraries"][:_MOST])),
    )


def write_caller(caller: Caller) -> Json:
    frames = [(frame.path, frame.line, frame.function) for frame in caller.frames]
    return {"frames": frames, "test": caller.test, "libraries": caller.libraries}


class Notes:
    def __init__(self) -> None:
        self._file = NamedTemporaryFile(prefix="oneturn-", buffering=0)  # noqa: SIM115 (see `close`)
        self.path = self._file.name
        self._unfinished = b""
        self._callers: dict[int, Caller] = {}  # by the client's port
        self._hosts: dict[int, str] = {}

    def close(self) -> None:
        self._file.close()
        Path(f"{self.path}.orders").unlink(missing_ok=True)

    def give_orders(self, orders: Json) -> None:
        Path(f"{self.path}.orders").write_text(json.dumps(orders))

    def take_caller(self, port: int) -> Caller | None:
        self._read()
        return self._callers.pop(port, None)

    def take_host(self, port: int) -> str:
        """The host that a connection was meant for, if a hook diverted it."""
        self._read()
        return self._hosts.pop(port, "")

    def _read(self) -> None:
        *lines, self._unfinished = (self._unfinished + self._file.read()).split(b"\n")
        for line in lines:
            with suppress(
                KeyError, TypeError, ValueError, OverflowError, RecursionError
            ):  # any child can write
                if "host" in (note := json.loads(line)):
                    self._hosts[note["port"]] = str(note["host"])
                elif note["port"] not in self._callers:  # the rest of a long body is sent from another stack
                    self._callers[note["port"]] = read_caller(note)
