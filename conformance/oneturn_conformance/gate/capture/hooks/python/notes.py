"""Appends notes to the gate's file. It is opened for each write, since a program may close descriptors."""

from __future__ import annotations

from json import JSONEncoder
from os import O_APPEND, O_WRONLY, close, write
from os import open as open_descriptor

from .orders import orders

_encode = JSONEncoder(separators=(",", ":")).encode
_written: set[str] = set()


def forget() -> None:
    _written.clear()


def note(event: str, **members: object) -> bool:
    """Writes it unless it was written before, and says whether it was new."""
    line = _encode({"event": event, **members})
    if line in _written:
        return False
    _written.add(line)
    _append(orders.notes, line)
    return True


def note_always(path: str, event: str, **members: object) -> None:
    _append(path, _encode({"event": event, **members}))


def _append(path: str, line: str) -> None:
    try:
        file = open_descriptor(path, O_WRONLY | O_APPEND)
        try:
            write(file, f"{line}\n".encode())
        finally:
            close(file)
    except OSError:  # the gate has ended
        pass
