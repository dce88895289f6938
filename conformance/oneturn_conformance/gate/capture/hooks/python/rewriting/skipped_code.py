"""Finds the code that a branch or an exception skips. Code that only logs or raises is quiet, and is none."""

from __future__ import annotations

import ast
import re
from typing import Any, Iterable

from .edits import list_around, spell

_LEVEL = "log|info|warn|warning|error|debug|trace|fatal|critical|exception|success"
_LOGS = re.compile(
    rf"(^|\.)(r?p?print(_exc|_exception)?|s?echo|warn|debug|log(_?({_LEVEL}))?|capture_(exception|message)"
    rf"|std(out|err)\.(write|flush))$|(log|logger|logging|console)[\d_]*(\(\))?(\.\w+\(\))?\.({_LEVEL})$",
    re.IGNORECASE,
)
_RAISES = re.compile(r"(^|\.)(_?exit|quit|abort|assert_never)$|^(pytest\.(fail|skip)|parser\.error)$")
_FORMATS = re.compile(
    r"(^|\.)(str|repr|len|type|round|list|sorted|format|format_exc|pformat|dumps|join|strip|get|keys|items)$"
)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Module)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_IDLE = (ast.Pass, ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal, ast.Assert, *_SCOPES)
GOES_ON = object()


def is_inert(root: ast.AST) -> bool:
    """Any other call may be one to a model, even inside a message."""
    return not any(
        isinstance(node, (ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr))
        or (isinstance(node, ast.Call) and not _FORMATS.search(spell(node.func)))
        for node in ast.walk(root)
    )


def _is_call_to(names: re.Pattern[str], node: Any) -> bool:
    return (
        isinstance(node, ast.Call)
        and bool(names.search(spell(node.func)))
        and all(map(is_inert, [*node.args, *node.keywords]))
    )


def raises(node: Any) -> bool:
    return isinstance(node, ast.Raise) or (
        isinstance(node, (ast.Expr, ast.Return)) and _is_call_to(_RAISES, node.value)
    )


def is_quiet(node: Any) -> bool:
    if isinstance(node, ast.Expr):
        return _is_call_to(_LOGS, node.value) or raises(node) or is_inert(node)
    if isinstance(node, (ast.If, ast.For)):
        head = node.test if isinstance(node, ast.If) else node.iter
        return is_inert(head) and all(map(is_quiet, node.body + node.orelse))
    return isinstance(node, _IDLE) or raises(node) or (isinstance(node, ast.AnnAssign) and not node.value)


def is_reported(node: Any) -> bool:
    """Whether the value of this expression only goes into a message, or into an error."""
    return any(raises(each) or _is_call_to(_LOGS, each) for each in list_around(node))


def _leaves(block: list[Any]) -> bool:
    """Whether the code after this block can never follow it."""
    return any(
        isinstance(node, (ast.Return, ast.Continue, ast.Break))
        or raises(node)
        or (isinstance(node, ast.If) and _leaves(node.body) and _leaves(node.orelse))
        for node in block
    )


def find_code(block: Iterable[Any]) -> Any:
    """The first statement that is not quiet. None if an error comes first, or else GOES_ON."""
    block = list(block)
    for index, node in enumerate(block):
        if raises(node):
            return None
        # A message that is put together first is a part of its error.
        is_message = (
            isinstance(node, ast.Assign) and is_inert(node) and any(map(raises, block[index + 1 :][:1]))
        )
        if not (is_quiet(node) or is_message):
            return node
    return GOES_ON


def first_code(block: Iterable[Any]) -> Any:
    return None if (found := find_code(block)) is GOES_ON else found


def list_following(node: Any) -> list[Any]:
    for field in ("body", "orelse", "finalbody"):
        if type(block := getattr(node.parent, field, None)) is list and node in block:
            is_tried = field == "body" and hasattr(node.parent, "handlers")
            return block[block.index(node) + 1 :] + (node.parent.orelse if is_tried else [])
    return []


def find_code_after(statement: Any) -> Any:
    """Up to the end of its function, or of the loop's body."""
    for node in list_around(statement):
        if (found := find_code(list_following(node))) is not GOES_ON:
            return found
        if isinstance(node.parent, _SCOPES + _LOOPS):
            break
    return None


def find_skipped(statement: Any, taken: list[Any], others: list[Any]) -> Any:
    """What is skipped when the statement runs the block `taken`, and not `others`."""
    if (found := find_code(others)) is not GOES_ON:
        return found
    return find_code_after(statement) if _leaves(taken) else None
