"""Notes the statement that an exception cut short, and what the exception shows that a parser wanted."""

from __future__ import annotations

import sys
from bisect import bisect_right

from ..notes import note
from ..own_code import find_column, is_own
from .operations import JSON_TYPES
from .values import holds_marker, is_a, simplify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType, TracebackType
    from typing import Any

    from .taps import Taps

_INLINE = ("<lambda>", "<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>")


def note_exception(taps: Taps, error: Any, traceback: TracebackType, unconverted: list[Any]) -> None:
    """The traceback begins at the frame that the exception has come to."""
    if not isinstance(error, Exception) or isinstance(
        error, (StopIteration, StopAsyncIteration, ImportError)
    ):
        return
    frame, causes = traceback.tb_frame, list(_list_causes(error))
    below = [each.f_code for each in _list_frames(traceback.tb_next)]
    is_outer = any(is_own(code.co_filename) and code.co_name not in _INLINE for code in below)
    column = find_column(frame, traceback.tb_lasti)
    here = (traceback.tb_lineno, sys.maxsize if column is None else column)
    if not is_outer:
        taps.note_all(
            here, here, [], None, (said for each in causes for said in _read_wishes(each)), taps.is_own
        )
    if index := bisect_right([each[0] for each in taps.statements], here):
        at, following, names = taps.statements[index - 1]
        variables = frame.f_locals
        mentioned = [variables[name] for name in names if name in variables]
        note(
            "raised",
            at=taps.place(at),
            error=type(error).__name__,
            message=": ".join(text[:300] for each in causes for text in each.args if type(text) is str)[:500],
            next=taps.place(following),
            marked=holds_marker([unconverted, mentioned], in_objects=True),
            outer=is_outer,
        )


def _list_causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(4):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _list_frames(traceback: TracebackType | None) -> Iterator[FrameType]:
    while traceback:
        yield traceback.tb_frame
        traceback = traceback.tb_next


def _read_wishes(error: Any) -> Iterator[tuple[str, Any, Any, bool]]:
    """These parsers are often called by a library, where no tap is."""
    frames = list(_list_frames(error.__traceback__))[-4:]
    if is_a(error, "json", "JSONDecodeError"):
        yield "convert", error.doc, "json", False
    elif type(error) is AttributeError and type(error.obj) in JSON_TYPES:
        kinds = (name for kind, name in JSON_TYPES.items() if hasattr(kind, str(error.name)))
        yield from (("type", error.obj, name, False) for name in list(kinds)[:1])
    elif is_a(error, "pydantic_core", "ValidationError"):
        yield from _read_refusal(frames[-1].f_locals) if frames else ()
    elif type(error) in (ValueError, KeyError):
        for given in (each.f_locals for each in frames if each.f_globals.get("__name__") == "enum"):
            if "value" in given and is_a(given.get("cls"), "enum", "EnumMeta"):
                yield "member", given["value"], simplify(given["cls"]), False
            elif "name" in given and is_a(given.get("cls"), "enum", "EnumMeta"):
                yield "member", given["name"], list(given["cls"].__members__), False


def _read_refusal(given: dict[str, Any]) -> Iterator[tuple[str, Any, Any, bool]]:
    """From the arguments of pydantic's own function."""
    value = next((given[name] for name in ("json_data", "obj", "object", "data") if name in given), None)
    model = given.get("cls") or given.get("self")
    describe = getattr(model, "model_json_schema", None) or getattr(model, "json_schema", None)
    if describe and holds_marker(value):
        yield "schema", value, describe(), False
