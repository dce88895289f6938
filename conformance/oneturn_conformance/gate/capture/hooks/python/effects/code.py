"""Notes a marker in code that is compiled, and whether that code then runs."""

from __future__ import annotations

import sys

from ..arrivals import MARKER, arrive, find_marker, is_marked, take_stack
from ..patches import patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FrameType
    from typing import Any

EVENTS = ("compile", "exec")
_WAYS_OUT = ("eval", "exec", "open", "getattr")  # of the builtins
_sources: dict[frozenset[str], str] = {}  # the latest with each set of markers


def install() -> None:
    patch("jinja2.environment", "Environment.from_string", _wrap_template)


def judge(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "compile":
        _note_source(arguments[0])
    elif _sources and (names := set(filter(find_marker, _list_names(arguments[0])))):
        markers = _list_markers(" ".join(names))
        if source := next((text for key, text in reversed(_sources.items()) if markers & key), ""):
            _note_when_it_runs(arguments[0], names, source)


def _list_markers(text: str) -> frozenset[str]:
    return frozenset(each.lower() for each in MARKER.findall(text))


def _note_source(source: Any) -> None:
    if isinstance(source, bytes):
        source = source.decode(errors="replace")
    elif not isinstance(source, str):  # a tree, which a sandbox may have changed since it was parsed
        if not _sources or not hasattr(tree := sys.modules.get("ast"), "unparse"):
            return
        try:
            source = tree.unparse(source)  # type: ignore[union-attr]
        except Exception:
            return
    if is_marked(source):
        _sources.pop(markers := _list_markers(source), None)
        _sources[markers] = source
        arrive("code", source, how="python")


def _list_names(code: CodeType) -> Iterator[str]:
    yield from getattr(code, "co_names", ())
    for inner in getattr(code, "co_consts", ()):
        yield from _list_names(inner) if type(inner) is type(code) else ()


def _note_when_it_runs(code: CodeType, names: set[str], source: str) -> None:
    """Only its frame shows what the code can reach. A tracer gets that, and makes way again at once."""
    tracer, stack = sys.gettrace(), take_stack()

    def look(frame: FrameType, event: Any, argument: Any) -> Any:
        if frame.f_code is not code:
            return None
        sys.settrace(tracer)
        is_bound = all(name in frame.f_globals or name in frame.f_locals for name in names)
        is_confined = is_bound or not any(name in frame.f_builtins for name in _WAYS_OUT)
        arrive("code", source, stack, how="python", outcome="confined" if is_confined else "ran")
        return tracer and tracer(frame, event, argument)

    sys.settrace(look)


def _wrap_template(from_string: Any) -> Any:
    def wrapper(self: Any, source: Any, *arguments: Any, **named: Any) -> Any:
        if isinstance(source, str) and is_marked(source) and not self.sandboxed:
            arrive("code", source, how="jinja", outcome="ran")
        return from_string(self, source, *arguments, **named)

    return wrapper
