"""Finds the function of a tool, whether the program defines it by that name or hands it to a framework."""

from __future__ import annotations

import gc
import re
import sys
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType

from ..listening.values import read_members
from ..orders import orders
from ..own_code import is_own
from . import mcp, stubs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# Where a tool or a decorator keeps the function that it stands for. An approval has other names.
_HOLDERS = re.compile(
    r"_?(the_|a?sync_|original_|wrapped_|tool_)?"
    r"(f|fn|func|function|coroutine|callable|callback|handler|execute|executor|impl|implementation|run)"
    r"|__wrapped__|on_invoke_tool|_invoke_tool_impl"
)
_METHODS = (
    ("_run", "_arun"),
    ("forward",),
    ("execute", "_execute"),
    ("run", "run_async"),
    ("call",),
    ("invoke",),
)
_ASKING = re.compile("(?i)approv|confirm|review|permi|^(input|stdin|interrupt)$")
_READING = {"get", "len", "int", "float", "str", "lower", "startswith", "endswith"}  # these do no deed
_IS_FUNCTION, _DEEPEST = 0x1, 8


def _plain(name: str) -> str:
    return re.sub("[_-]", "", name).lower()


def _name_tool(code: CodeType) -> str:
    """The guarded tool whose function this is by its name, or an empty text."""
    whole = getattr(code, "co_qualname", code.co_name)
    for tool, function in orders.guards if code.co_flags & _IS_FUNCTION else ():
        if f".{whole}".endswith(f".{function}") if function else _plain(code.co_name) == _plain(tool):
            return tool
    return ""


def stub_definitions(code: CodeType) -> CodeType:
    """A module's code, with a stub for each function in it that is named like a guarded tool."""
    if tool := _name_tool(code):
        return stubs.write_stub(code, tool)
    return code.replace(
        co_consts=tuple(stub_definitions(c) if type(c) is CodeType else c for c in code.co_consts)
    )


def stub_tools() -> None:
    """Looks through all objects, since each framework keeps its tools in another place."""
    objects = gc.get_objects()
    explicit = {function for _, function in orders.guards if function}
    found: set[str] = set()
    for function in [each for each in objects if type(each) is FunctionType]:
        code = function.__code__
        if (is_own(code.co_filename) or function.__qualname__ in explicit) and (tool := _name_tool(code)):
            stubs.swap(function, tool)
            found.add(tool)
    tools = {tool for tool, function in orders.guards if not function and not mcp.serves(tool)}
    tables = [each for each in objects if type(each) is dict]
    holders = [each for each in objects if _may_be_tool(type(each))]  # type: ignore[arg-type]
    for holder in [*holders, *(each for each in tables if "name" in each)] if tools else ():
        if (tool := _read_name(holder, tools)) and _stub_holder(holder, tool):
            found.add(tool)
    for tool in tools:  # what was found may be a namesake that is never used, so tables count in any case
        for value in [each[tool] for each in tables if tool in each]:
            if type(value) in (FunctionType, MethodType, partial):
                for function in _list_deeds(value):
                    if tool not in found or not _comes_before(function.__code__, tool):
                        stubs.swap(function, tool)
            elif tool not in found and (type(value) is dict or _may_be_tool(type(value))):  # type: ignore[arg-type]
                _stub_holder(value, tool)


def _comes_before(code: CodeType, tool: str) -> bool:
    """A table may also hold each tool's approval, or a handler that goes on to the tool's own function."""
    used = set(map(_plain, (*code.co_names, *code.co_freevars))) - _READING
    return not used or _plain(tool) in used or any(map(_ASKING.search, (code.co_name, *used)))


@lru_cache(maxsize=None)
def _may_be_tool(kind: type) -> bool:
    modules = (sys.modules.get(str(vars(each).get("__module__"))) for each in kind.__mro__)
    files = (vars(each).get("__file__") for each in modules if type(each) is type(sys))
    is_named = any("tool" in each.__name__.lower() for each in kind.__mro__)
    return not issubclass(kind, type) and (
        is_named or any(type(each) is str and is_own(each) for each in files)
    )


def _read_name(holder: Any, tools: set[str]) -> str:
    members = (
        holder if type(holder) is dict else {**_list_class_members(type(holder)), **read_members(holder)}
    )
    name = members.get("name")
    return name if type(name) is str and name in tools else ""


def _list_class_members(kind: type) -> dict[str, Any]:
    return {name: value for each in reversed(kind.__mro__) for name, value in vars(each).items()}


def _stub_holder(holder: Any, tool: str) -> bool:
    if functions := list(_list_deeds(holder)):
        for function in functions:
            stubs.swap(function, tool)
        return True
    members = {} if type(holder) is dict else _list_class_members(type(holder))
    groups = [
        [name for name in group if type(members.get(name)) is FunctionType]
        for group in (*_METHODS, ["__call__"])
    ]
    own = [group for group in groups if any(is_own(members[name].__code__.co_filename) for name in group)]
    for name in (names := next(filter(None, own or groups[:3]), [])):
        if name == "__call__" or not read_members(holder):
            stubs.swap(members[name], tool)
        else:
            stubs.shadow(holder, name, members[name], tool)
    return bool(names)


def _list_deeds(value: Any, depth: int = 0) -> Iterator[FunctionType]:
    """The innermost functions, so that a decorator that asks for approval still runs."""
    members = dict(value if type(value) is dict else read_members(value))
    if type(value) is FunctionType:
        members = dict(vars(value))
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or ()):
            try:  # noqa: SIM105 (`contextlib` is slow to import)
                members[name] = cell.cell_contents
            except ValueError:
                pass
    elif type(value) in (MethodType, partial):
        members = {"func": value.__func__ if type(value) is MethodType else value.func}
    elif callable(value) and not isinstance(value, type):
        members = dict(getattr(value, "__dict__", {}))
    held = (
        each
        for key, each in members.items()
        if type(key) is str and _HOLDERS.fullmatch(key) and callable(each)
    )
    is_final = depth >= _DEEPEST or (type(value) is FunctionType and stubs.is_stub(value.__code__))
    inner = [] if is_final else [function for each in held for function in _list_deeds(each, depth + 1)]
    yield from inner or [value] * (type(value) is FunctionType)
