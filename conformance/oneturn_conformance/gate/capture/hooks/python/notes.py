"""Appends notes to the gate's file. It is opened for each write, since a program may close descriptors."""

from __future__ import annotations

from json import JSONEncoder
from os import O_APPEND, O_WRONLY, close, write
from os import open as open_descriptor

from .orders import orders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_encode = JSONEncoder(separators=(",", ":")).encode
_written: set[str] = set()
_reached: list[Any] = []  # positions that are held back


def forget() -> None:
    _written.clear()
    _reached.clear()


def note(event: str, **members: object) -> bool:
    """Writes it unless it was written before, and says whether it was new."""
    line = _encode({"event": event, **members})
    if line in _written:
        return False
    _written.add(line)
    flush(line + "\n")
    return True


def note_always(path: str, event: str, **members: object) -> None:
    flush()
    append(path, _encode({"event": event, **members}) + "\n")


def hold_reached(position: object) -> None:
    _reached.append(position)


def flush(more: str = "") -> None:
    if positions := _reached[:]:
        del _reached[: len(positions)]  # another thread may have added one
        more = _encode({"event": "reached", "positions": positions}) + "\n" + more
    if more:
        append(orders.notes, more)


def append(path: str, text: str) -> None:
    try:
        file = open_descriptor(path, O_WRONLY | O_APPEND)
        try:
            write(file, text.encode())
        finally:
            close(file)
    except OSError:  # the gate has ended
        pass
