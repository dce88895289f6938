"""Taps each value that the program's own code tests by itself, and what a call made that value from.

Nothing shows what a compiled check, such as that of a signature, asks of a text. That a text from an answer
went into it is the only sign that an attacker decides the test.
"""

from __future__ import annotations

import ast
from typing import Any, Iterator

from .comparisons import add_site
from .edits import Edits, list_around, locate, spell

_SCOPES = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.NamedExpr)
_PARSERS = ("loads", "validate_json")  # a test of what they give may concern only a closed value in the text
_SHOWN, _MOST_INPUTS = 3, 12  # arguments, and other inputs


def watch_truths(edits: Edits, nodes: list[Any]) -> None:
    """After the comparisons, which mark the nodes whose meaning they know."""
    assigned: dict[tuple[ast.AST, str], Any] = {}  # the latest value of each variable
    wanted = (each for each in nodes if isinstance(each, _ASSIGNMENTS) or _is_tested_alone(each))
    for node in sorted(wanted, key=locate):
        if isinstance(node, _ASSIGNMENTS):
            for target in getattr(node, "targets", None) or [node.target]:  # type: ignore[union-attr]
                if isinstance(target, ast.Name):
                    assigned[_find_scope(node), target.id] = node.value
        if hasattr(node, "is_understood") or not _is_tested_alone(node):
            continue
        is_call = isinstance(node, ast.Call)
        shown = [each for each in node.args[:_SHOWN] if not isinstance(each, ast.Starred)] if is_call else []
        operands = _list_operands(node, shown)
        add_site(edits, node, "truth", operands, [*map(operands.index, shown)] if is_call else None)
        kept = assigned.get((_find_scope(node), node.id)) if isinstance(node, ast.Name) else None
        if kept and not hasattr(kept, "is_understood") and (operands := _list_operands(kept, []))[1:]:
            add_site(edits, node, "verdict", operands)


def _find_scope(node: Any) -> ast.AST:
    return next(each for each in list_around(node) if isinstance(each, _SCOPES))


def _list_operands(node: Any, shown: list[Any]) -> list[Any]:
    """In the order in which they are evaluated, so the node itself comes last."""
    inputs = enumerate(list(_list_inputs(node)) or shown)
    return [*(each for number, each in inputs if number < _MOST_INPUTS or each in shown), node]


def _list_inputs(node: Any) -> Iterator[Any]:
    if isinstance(node, (ast.Await, ast.Attribute, ast.Subscript, ast.NamedExpr)):
        yield from _list_inputs(node.value)
    elif isinstance(node, ast.Call) and not spell(node.func).endswith(_PARSERS):
        receivers = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        for each in (*receivers, *node.args, *(keyword.value for keyword in node.keywords)):
            if not isinstance(each, ast.Starred):
                yield from _list_inputs(each)
                yield each


def _is_tested_alone(node: Any) -> bool:
    if not isinstance(node, ast.expr) or isinstance(node, (ast.BoolOp, ast.UnaryOp)):
        return False
    parent: Any = node.parent  # type: ignore[attr-defined]
    if isinstance(parent, ast.BoolOp):  # the last operand is the result, and is tested only if that is
        return node is not parent.values[-1] or _is_in_test(parent)
    return _is_in_test(node)


def _is_in_test(node: Any) -> bool:
    is_negated = isinstance(node.parent, ast.UnaryOp) and isinstance(node.parent.op, ast.Not)
    return (
        hasattr(node, "is_test")
        or is_negated
        or (isinstance(node.parent, ast.BoolOp) and _is_in_test(node.parent))
    )
