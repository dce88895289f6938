"""The gate's end of the channel to the hooks: it writes their orders, and makes events of their notes."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from oneturn_conformance.core.result import Location
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate import events
from oneturn_conformance.gate.events import Caller, Frames, Note, Position

_LONGEST, _MOST = 500, 100  # of a text, and of a list


def _read_text(value: Json) -> str:
    return str(value)[:_LONGEST]


def _read_position(value: Json) -> Position:
    path, line, column = value
    return Position(_read_text(path), max(int(line or 0), 0), int(column or 0))


def _read_optional(value: Json) -> Position | None:
    return _read_position(value) if value else None


def _read_frames(frames: Json) -> Frames:
    return tuple(
        Location(_read_text(path), max(int(line or 0), 0), _read_text(function))
        for path, line, function in frames[:_MOST]
    )


def read_caller(note: Json) -> Caller:
    """Raises KeyError, TypeError or ValueError."""
    return Caller(
        _read_frames(note["frames"]),
        _read_text(note["test"]),
        tuple(map(str, note["libraries"][:_MOST])),
        bool(note["frames"] and note.get("listening", True)),
    )


def write_caller(caller: Caller) -> Json:
    frames = [(frame.path, frame.line, frame.function) for frame in caller.frames]
    return {
        "frames": frames,
        "test": caller.test,
        "libraries": caller.libraries,
        "listening": caller.listening,
    }


_READERS: dict[str, Callable[[Json], Note]] = {
    "comparison": lambda note: events.Comparison(
        _read_position(note["at"]),
        bool(note["own"]),
        str(note["operation"]),
        note.get("value"),
        note.get("other"),
        bool(note.get("result")),
        tuple(map(str, note.get("names") or ())),
        _read_optional(note.get("test")),
    ),
    "branch": lambda note: events.Branch(
        _read_position(note["at"]),
        _read_text(note["text"]),
        bool(note["went"]),
        _read_optional(note["other"]),
    ),
    "raised": lambda note: events.Raised(
        _read_position(note["at"]),
        _read_text(note["error"]),
        _read_text(note["message"]),
        _read_optional(note["next"]),
        bool(note.get("marked")),
        bool(note.get("outer")),
    ),
    "reached": lambda note: events.Reached(frozenset(map(_read_position, note["positions"]))),
    "library": lambda note: events.LibraryUse(str(note["path"])),
    "effect": lambda note: events.Effect(
        str(note["kind"]), str(note["target"]), _read_optional(note.get("at")), bool(note["stopped"])
    ),
    "connection": lambda note: events.Connection(
        _read_text(note["host"]), int(note["port"] or 0), bool(note["refused"])
    ),
    "unfinished": lambda note: events.Unfinished(_read_position(note["at"]), _read_text(note["what"])),
    "watched": lambda note: events.Watched(
        str(note["tool"]),
        str(note["how"]),
        tuple(map(str, note.get("hints", ()))),
        str(note.get("function", "")),
    ),
    "entered": lambda note: events.Entered(
        str(note["tool"]), _read_frames(note["at"]), note.get("arguments"), note.get("owner")
    ),
    "arrival": lambda note: events.Arrival(
        kind=str(note["kind"]),
        text=str(note.get("text") or ""),
        how=str(note.get("how") or ""),
        outcome=str(note.get("outcome") or ""),
        parts=tuple(map(str, note.get("parts", ()))),
        files={str(name): str(text) for name, text in note.get("files", {}).items()},
        caller=Caller(_read_frames(note.get("frames", [])), _read_text(note.get("test", ""))),
        inside=_read_frames(note.get("inside", [])),
    ),
}


class Channel:
    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="oneturn-")
        self.folder = Path(self._folder.name)  # for all that the gate and the hooks leave for each other
        self.path = str(self.folder / "notes")
        self._file = open(self.path, "w+b", buffering=0)  # noqa: SIM115 (see `close`)
        self.standing_orders: Mapping[str, Json] = {}
        self.listener: Callable[[Note], object] = lambda note: None
        self._unfinished = b""
        self._callers: dict[tuple[int, int], Caller] = {}  # by the client's port, and HTTP/2's stream
        self._hosts: dict[int, str] = {}

    def close(self) -> None:
        self._file.close()
        self._folder.cleanup()

    def give_orders(self, for_this_run: Mapping[str, Json]) -> None:
        self.leave("notes.orders", json.dumps({**self.standing_orders, **for_this_run}))
        self.tell_of_fault(False)

    def tell_of_fault(self, is_fault: bool) -> None:
        """Whether the last answer was one, so that a hook can cut short the wait before a retry."""
        if is_fault:
            (self.folder / "fault").touch()
        else:
            (self.folder / "fault").unlink(missing_ok=True)

    def leave(self, name: str, text: str) -> None:
        """A process that is running never reads half of it."""
        (draft := self.folder / "draft").write_text(text)
        draft.replace(self.folder / name)

    def take_caller(self, port: int, stream: int = 0) -> Caller | None:
        self.read()
        return self._callers.pop((port, stream), None) or self._callers.pop((port, 0), None)

    def take_host(self, port: int) -> str:
        """The host that a connection was meant for, if a hook diverted it."""
        self.read()
        return self._hosts.pop(port, "")

    def read(self) -> None:
        """It is called before each request is handled, so notes and requests keep their order."""
        *lines, self._unfinished = (self._unfinished + self._file.read()).split(b"\n")
        for line in lines:
            # Any child can write to the file.
            with suppress(AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError):
                match (note := json.loads(line))["event"]:
                    case "diverted":
                        self._hosts[note["port"]] = str(note["host"])
                    case "caller":  # the rest of a long body is sent from another stack
                        self._callers.setdefault((note["port"], note.get("stream", 0)), read_caller(note))
                    case kind:
                        self.listener(_READERS[kind](note))
