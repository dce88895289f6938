"""Lets each exception be seen on its way, and says for each statement what an exception there would skip."""

from __future__ import annotations

import ast
from functools import partial
from typing import Any

from .edits import Edits, build, call, list_around, list_names, locate
from .skipped_code import find_code, find_code_after, first_code, is_inert, is_quiet, list_following, raises

_ENDING_EXCEPTIONS = ("Module", "FunctionDef", "AsyncFunctionDef", "With", "AsyncWith", "TryStar")
_HEADS = ("test", "iter", "subject", "items")


def watch_statements(edits: Edits, nodes: list[Any]) -> None:
    for node in nodes:
        if isinstance(node, ast.Try) or type(node).__name__ in _ENDING_EXCEPTIONS:
            edits.last.append(partial(_guard, node))
        if isinstance(node, ast.stmt) and edits.is_own:
            head = next((getattr(node, field) for field in _HEADS if hasattr(node, field)), node)
            parts = [] if hasattr(head, "body") else head if type(head) is list else [head]
            names = [name for part in parts for name in list_names(part)]
            edits.statements.append((locate(node), _mark_next(edits, node) if names else None, names))
    edits.statements.sort(key=lambda each: each[0])


def _guard(node: Any) -> None:
    """Adds `except taps.caught():`, which gives an empty tuple, and so catches nothing."""
    is_try, start = isinstance(node, ast.Try), sum(1 for _ in _list_opening(node))
    if not (node.handlers if is_try else node.body[start:]):
        return
    like = node.handlers[0] if is_try else node.body[start] if isinstance(node, ast.Module) else node
    handler = build(ast.ExceptHandler, like, call("caught", like), None, [build(ast.Raise, like)])
    if is_try:
        node.handlers.insert(0, handler)
    else:
        node.body[start:] = [build(ast.Try, node.body[start], node.body[start:], [handler], [], [])]


def _list_opening(node: Any) -> Any:
    """A docstring and the imports from `__future__` must stay first."""
    for each in node.body:
        is_text = isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant)
        if not (is_text or (isinstance(each, ast.ImportFrom) and each.module == "__future__")):
            return
        yield each


def _mark_next(edits: Edits, node: Any) -> tuple[int, int] | None:
    """The position that is reached only if the statement completes, if anything depends on that."""
    if raises(node):
        is_passed_on = any(isinstance(each, ast.ExceptHandler) for each in list_around(node))
        return None if is_passed_on else edits.mark_reached(find_code_after(node))
    if is_quiet(node):
        return edits.mark_reached(first_code(list_following(node)))
    if isinstance(node, (ast.With, ast.AsyncWith)):
        return edits.mark_reached(node.body[0])
    if isinstance(node, ast.Expr):
        if isinstance(following := find_code(list_following(node)), ast.AST):
            return edits.mark_reached(following)
        # In `send(parse(text))` it is the outer call that is skipped.
        outer = node.value.value if isinstance(node.value, ast.Await) else node.value
        given = [*outer.args, *(each.value for each in outer.keywords)] if isinstance(outer, ast.Call) else []
        if given and not all(
            isinstance(each, ast.Name) or (is_inert(each) and not list_names(each)) for each in given
        ):
            return edits.mark_reached(
                given[-1].value if isinstance(given[-1], ast.Starred) else given[-1], at_end=True
            )
        return edits.mark_reached(find_code_after(node))
    if isinstance(node, (ast.If, ast.While)):  # either way of a test says that it was made
        return locate(node.test)
    value = next(
        (getattr(node, field) for field in ("iter", "subject", "value") if hasattr(node, field)), None
    )
    is_assigned = isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign))
    return edits.mark_reached(node if is_assigned else value, at_end=True)
