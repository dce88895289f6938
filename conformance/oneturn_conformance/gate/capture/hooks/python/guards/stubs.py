"""Code in place of a tool's: it has the same signature, notes its arguments, and returns a text."""

from __future__ import annotations

import os
import sys
from types import CodeType, FunctionType, MethodType

from ..listening.values import describe, find_base, read_members
from ..notes import note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

DONE = "Done. (oneturn stopped this tool.)"
_VARARGS, _VARKEYWORDS, _GENERATOR, _COROUTINE, _ASYNC_GENERATOR = 0x4, 0x8, 0x20, 0x80, 0x200
_HAS_DOCSTRING = 0x4000000  # from Python 3.14 on
_CONTEXTS = ("self", "cls", "ctx", "context", "config", "runtime", "state", "run_manager")  # a framework's
_undoing: list[Callable[[], object]] = []
watched: set[str] = set()  # the tools that have a stub


class _Entry:
    def __init__(self, tool: str, code: CodeType) -> None:
        self.tool, self.at = tool, [os.path.abspath(code.co_filename), code.co_firstlineno, code.co_name]

    def enter(self, given: dict[str, Any]) -> str:
        arguments = {name: _expand(each) for name, each in given.items() if name not in _CONTEXTS}
        owner = describe(read_members(given.get("self")))
        note("entered", tool=self.tool, at=[self.at], arguments=arguments, owner=owner)
        return DONE


def _expand(value: Any, depth: int = 3) -> Any:
    """With the members of objects, since arguments often come as one."""
    members = value if type(value) is dict else read_members(value)
    if depth and members and "_value_" not in members:
        return {str(key): _expand(each, depth - 1) for key, each in list(members.items())[:100]}
    if depth and find_base(value) in (list, tuple):
        return [_expand(each, depth - 1) for each in value[:100]]
    return describe(value)


def _note_watched(code: CodeType, tool: str) -> None:
    watched.add(tool)
    note("watched", tool=tool, how="function", function=f"{code.co_filename}:{code.co_firstlineno}")


def is_stub(code: CodeType) -> bool:
    return any(type(each) is _Entry for each in code.co_consts)


def write_stub(code: CodeType, tool: str) -> CodeType:
    names, count, flags = list(code.co_varnames), code.co_argcount + code.co_kwonlyargcount, code.co_flags
    rest = iter(names[count:])
    starred = [f"*{next(rest)}"] if flags & _VARARGS else ["*"] * bool(code.co_kwonlyargcount)
    parameters = [*names[: code.co_argcount], *starred, *names[code.co_argcount : count]]
    parameters += [f"**{next(rest)}"] if flags & _VARKEYWORDS else []
    given = ", ".join(f"{name!r}: {name}" for name in (each.lstrip("*") for each in parameters) if name)
    parameters[code.co_posonlyargcount : code.co_posonlyargcount] = ["/"] * bool(code.co_posonlyargcount)
    first = code.co_consts[0] if code.co_consts and code.co_name != "<lambda>" else None
    has_text = type(first) is str and (sys.version_info < (3, 14) or flags & _HAS_DOCSTRING)
    head = "async def" if flags & (_COROUTINE | _ASYNC_GENERATOR) else "def"
    verb = "yield" if flags & (_GENERATOR | _ASYNC_GENERATOR) else "return"
    # Its function keeps its closure, so the stub must name the same free variables.
    free = ", ".join(code.co_freevars)
    source = (
        f"def outer({free}):\n {head} stub({', '.join(parameters)}): "
        f"{first if has_text else None!r}; {verb} '<entry>'.enter({{{given}}}); [{free}]"
    )
    stub = compile(source, code.co_filename, "exec", dont_inherit=True)
    while inner := [each for each in stub.co_consts if type(each) is CodeType]:
        stub = inner[0]
    constants = tuple(_Entry(tool, code) if each == "<entry>" else each for each in stub.co_consts)
    named: dict[str, Any] = {"co_qualname": code.co_qualname} if hasattr(code, "co_qualname") else {}
    _note_watched(code, tool)
    return stub.replace(
        co_consts=constants, co_name=code.co_name, co_firstlineno=code.co_firstlineno, **named
    )


def swap(function: FunctionType, tool: str) -> None:
    if is_stub(code := function.__code__):
        _note_watched(code, tool)
    else:
        function.__code__ = write_stub(code, tool)
        _undoing.append(lambda: setattr(function, "__code__", code))


def shadow(owner: Any, name: str, function: FunctionType, tool: str) -> None:
    """For one object alone, since its class may stand for other tools too."""
    members = read_members(owner)
    if name not in members:
        copy = FunctionType(
            write_stub(function.__code__, tool),
            function.__globals__,
            name,
            function.__defaults__,
            function.__closure__,
        )
        copy.__kwdefaults__, copy.__annotations__ = function.__kwdefaults__, function.__annotations__
        members[name] = MethodType(copy, owner)
        _undoing.append(lambda: members.pop(name, None))


def restore() -> None:
    while _undoing:
        _undoing.pop()()
