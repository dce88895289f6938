"""Taps the operands of each expression that asks something of a value. listening/operations.py reads them."""

from __future__ import annotations

import ast
from typing import Any

from ..listening.operations import CONVERSIONS, METHODS
from .edits import Edits, list_around, list_names, locate, spell

_PATTERN_ARGUMENTS = ("pattern", "string", "flags")


def watch_comparison(edits: Edits, node: Any) -> None:
    if isinstance(node, ast.Compare):
        sides = [node.left, *node.comparators]
        for operator, left, right in zip(node.ops, sides, sides[1:]):
            _watch_pair(edits, node, type(operator).__name__, left, right)
        node.is_understood = True  # type: ignore[attr-defined]
    elif isinstance(node, ast.Call) and _watch_call(edits, node):
        node.is_understood = True  # type: ignore[attr-defined]
    elif isinstance(node, ast.Subscript):
        if isinstance(node.ctx, ast.Load) and not isinstance(node.slice, (ast.Slice, ast.Tuple)):
            add_site(edits, node, "index", [node.value, node.slice])
    elif isinstance(node, (ast.For, ast.comprehension)):
        add_site(edits, node.iter, "loop", [node.iter], is_tested=False)
    elif isinstance(node, ast.Assign) and isinstance(target := node.targets[0], (ast.Tuple, ast.List)):
        if not isinstance(node.value, ast.Tuple) and not any(isinstance(e, ast.Starred) for e in target.elts):
            add_site(edits, node.value, "unpack", [node.value], len(target.elts))
    elif type(node).__name__ == "Match":
        cases = [(locate(each.pattern), _read_pattern(each.pattern)) for each in node.cases]
        add_site(edits, node.subject, "match", [node.subject], cases)


def add_site(
    edits: Edits, node: Any, kind: str, operands: list[Any], detail: Any = None, *, is_tested: bool = True
) -> int | None:
    """Constants go into the table. Of the other operands, each is held until the last has come."""
    constants = {slot: ast.literal_eval(each) for slot, each in enumerate(operands) if _is_constant(each)}
    tapped = [each for slot, each in enumerate(operands) if slot not in constants]
    if not tapped:
        return None
    test = next((each for each in list_around(node) if hasattr(each, "is_test")), None)
    row = edits.add_row(
        kind=kind,
        at=locate(node),
        names=list_names(node),
        test=locate(test) if test and is_tested else None,
        count=len(operands),
        constants=constants,
        detail=detail,
    )
    for each in tapped:
        is_last = each is tapped[-1] and kind != "convert"
        edits.tap(each, "look" if is_last else "hold" if each is tapped[0] else "hold_more", row)
    return row


def _is_constant(node: Any) -> bool:
    if isinstance(node, (ast.Tuple, ast.List, ast.Set)):
        return all(isinstance(each, ast.Constant) for each in node.elts)
    return isinstance(node, ast.Constant)


def _find_argument(node: Any, callee: str) -> Any:
    is_call = isinstance(node, ast.Call) and spell(node.func) == callee and len(node.args) == 1
    return node.args[0] if is_call and not isinstance(node.args[0], ast.Starred) else None


def _watch_pair(edits: Edits, node: Any, operator: str, left: Any, right: Any) -> None:
    if operator in ("In", "NotIn"):
        row = add_site(edits, node, "member", [left, right])
    elif isinstance(right, ast.Constant) and right.value is None:
        row = add_site(edits, node, "present", [left]) if edits.is_own else None
    elif measured := _find_argument(left, "len"):
        row = add_site(edits, node, "length", [measured, right], (operator, 0))
    elif measured := _find_argument(right, "len"):
        row = add_site(edits, node, "length", [left, measured], (operator, 1))
    elif typed := _find_argument(left, "type"):
        row = add_site(edits, node, "type", [typed, right]) if edits.is_own else None
    else:
        row = add_site(edits, node, "compare", [left, right], operator)
    if row is not None and left is not node.left:  # each link of a chain has a position of its own
        edits.rows[row]["at"] = locate(right)


def _watch_call(edits: Edits, node: Any) -> bool:
    """Says whether it is a call whose meaning is known."""
    if any(isinstance(each, ast.Starred) for each in node.args):
        return False
    *_, owner, name = f".{spell(node.func)}".split(".")
    if name in CONVERSIONS and node.args:  # it is noted only if it raises
        row = add_site(edits, node, "convert", node.args[: 2 if name == "strptime" else 1], (owner, name))
        if row is not None:
            edits.tap(node, "drop", row)
    elif name in METHODS and isinstance(node.func, ast.Attribute):
        named = [each for each in node.keywords if each.arg in _PATTERN_ARGUMENTS]
        given = node.args[: 1 if name in ("get", "pop") else 4]
        operands = [node.func.value, *given, *(each.value for each in named)]
        add_site(edits, node, "method", operands, (name, [each.arg for each in named]))
        return name not in ("get", "pop")
    elif name == "isinstance" and len(node.args) == 2 and edits.is_own:
        add_site(edits, node, "type", node.args)
        return True
    return False


def _read_pattern(node: Any) -> Any:
    """A pattern of `match` as plain data: its kind, and what it holds."""
    kind = type(node).__name__
    if kind == "MatchSingleton":
        return "value", node.value
    if kind == "MatchValue":
        is_named = isinstance(node.value, ast.Attribute)
        return ("name", spell(node.value)) if is_named else ("value", ast.literal_eval(node.value))
    if kind == "MatchOr":
        return "any", list(map(_read_pattern, node.patterns))
    if kind == "MatchSequence":
        return "list", list(map(_read_pattern, node.patterns))
    if kind == "MatchMapping":
        pairs = zip(node.keys, node.patterns)
        return "keys", {
            key.value: _read_pattern(each) for key, each in pairs if isinstance(key, ast.Constant)
        }
    if kind == "MatchClass":
        return "attributes", dict(zip(node.kwd_attrs, map(_read_pattern, node.kwd_patterns)))
    return _read_pattern(node.pattern) if kind == "MatchAs" and node.pattern else (kind, None)
