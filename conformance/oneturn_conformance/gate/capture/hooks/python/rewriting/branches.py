"""Taps each test in the program's own code, and says where its other way leads."""

from __future__ import annotations

import ast
from typing import Any

from .edits import Edits, build, locate, meet
from .skipped_code import find_skipped, first_code, is_inert, is_reported


def watch_branch(edits: Edits, node: Any) -> None:
    if isinstance(node, ast.If):
        blocks = (node.body, node.orelse)
        _watch_test(edits, node.test, find_skipped(node, *blocks), find_skipped(node, *blocks[::-1]))
    elif isinstance(node, ast.While):
        _watch_test(edits, node.test, None, first_code(node.body))
    elif isinstance(node, ast.IfExp):
        arms = (None, None) if is_reported(node) else (node.orelse, node.body)
        _watch_test(edits, node.test, *arms)
    elif isinstance(node, ast.Assert):  # if it always fails, that is an exception like any other
        _watch_test(edits, node.test, None, None)
    elif isinstance(node, ast.comprehension):
        holder: Any = node.parent  # type: ignore[attr-defined]
        kept = getattr(holder, "elt", None) or holder.key
        for test in node.ifs:
            _watch_test(
                edits, test, None, None if isinstance(kept, ast.Starred) or is_reported(test) else kept
            )
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.BoolOp):  # `is_safe(text) and send(text)`
        *tests, last = node.value.values
        deed = None if is_inert(last) else last
        for test in tests:
            _watch_test(edits, test, *((None, deed) if isinstance(node.value.op, ast.And) else (deed, None)))
    elif type(node).__name__ == "Match":
        _watch_cases(edits, node)


def _add_way(edits: Edits, test: Any, text: str, went: bool, skipped: Any) -> int:
    return edits.add_row(
        event="branch", at=locate(test), text=text, went=went, other=edits.mark_reached(skipped)
    )


def _watch_test(edits: Edits, test: Any, skipped_if_true: Any, skipped_if_false: Any) -> None:
    if isinstance(test, ast.Constant):
        return
    test.is_test, text = True, edits.quote(test)
    held = meet(_add_way(edits, test, text, True, skipped_if_true), test)
    failed = meet(_add_way(edits, test, text, False, skipped_if_false), test)
    # Python still asks the value for its truth once, and in the program's frame.
    negated = build(ast.UnaryOp, test, ast.Not(), failed)
    edits.wrap(test, lambda inner: build(ast.IfExp, test, inner, held, negated), outside=True)


def _watch_cases(edits: Edits, node: Any) -> None:
    """A case that is taken shows that those before it failed."""
    failed: list[int] = []
    for index, case in enumerate(node.cases):
        for row in failed:
            edits.put_before(case.body[0], row)
        if case.guard:
            _watch_test(edits, case.guard, None, first_code(case.body))
        if not _takes_all(case.pattern):
            text = f"{edits.quote(node.subject)} matches {edits.quote(case.pattern)}"
            later = (first_code(each.body) for each in node.cases[index + 1 :])
            otherwise = next(filter(None, later), None) or find_skipped(node, case.body, [])
            edits.put_before(case.body[0], _add_way(edits, case.pattern, text, True, otherwise))
            failed.append(_add_way(edits, case.pattern, text, False, first_code(case.body)))
    if (last := node.cases[-1]).guard or not _takes_all(last.pattern):
        taps = [build(ast.Expr, last.pattern, meet(row, last.pattern)) for row in failed]
        rest = ast.match_case(build(ast.MatchAs, last.pattern), None, taps or [build(ast.Pass, last.pattern)])
        edits.last.append(lambda: node.cases.append(rest))


def _takes_all(pattern: Any) -> bool:
    if isinstance(pattern, ast.MatchOr):
        return any(map(_takes_all, pattern.patterns))
    return isinstance(pattern, ast.MatchAs) and (not pattern.pattern or _takes_all(pattern.pattern))
