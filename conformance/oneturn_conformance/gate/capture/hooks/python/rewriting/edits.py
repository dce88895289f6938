"""Collects the taps of one file, and the table that says what each stands for. The tree changes last."""

from __future__ import annotations

import ast
from typing import Any, Callable, Iterator

PLACEHOLDER = "\0the taps of this file"  # a constant, which is exchanged once the tree is compiled


def spell(node: ast.AST) -> str:
    """A callee's dotted name, as far as it has one."""
    if isinstance(node, ast.Attribute):
        return f"{spell(node.value)}.{node.attr}"
    if isinstance(node, ast.Call):
        return f"{spell(node.func)}()"
    return node.id if isinstance(node, ast.Name) else ""


def locate(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def list_around(node: Any) -> Iterator[Any]:
    """The node, and each that holds it, from the inside out."""
    while node is not None:
        yield node
        node = getattr(node, "parent", None)


def list_names(node: ast.AST) -> list[str]:
    """The keys, attributes and variables that it mentions."""
    words = (getattr(each, field, None) for each in ast.walk(node) for field in ("id", "attr", "value"))
    return list(dict.fromkeys(word for word in words if type(word) is str and word.isidentifier()))[:20]


def build(kind: Any, like: Any, *fields: Any) -> Any:
    """A node at the start of another."""
    line, column = locate(like)
    return kind(*fields, lineno=line, col_offset=column, end_lineno=line, end_col_offset=column)


def _member(name: str, like: Any) -> Any:
    return build(ast.Attribute, like, build(ast.Constant, like, PLACEHOLDER), name, ast.Load())


def call(name: str, like: Any, *arguments: Any) -> Any:
    given = [build(ast.Constant, like, each) if type(each) is int else each for each in arguments]
    return build(ast.Call, like, _member(name, like), given, [])


def meet(row: int, like: Any) -> Any:
    """`taps.met[row] or taps.meet(row)`, which is true, and calls nothing after the first time."""
    met = build(ast.Subscript, like, _member("met", like), build(ast.Constant, like, row), ast.Load())
    return build(ast.BoolOp, like, ast.Or(), [met, call("meet", like, row)])


class Edits:
    def __init__(self, source: str, is_own: bool) -> None:
        self.is_own = is_own
        self.rows: list[dict[str, Any]] = []
        self.statements: list[tuple[tuple[int, int], Any, list[str]]] = []  # position, `next` and names
        self.last: list[Callable[[], None]] = []  # changes to make once the taps stand
        self._lines = source.encode(errors="replace").splitlines()
        self._wraps: dict[ast.AST, list[tuple[int, Callable[[Any], Any]]]] = {}
        self._before: dict[ast.AST, list[Any]] = {}
        self._after: dict[ast.AST, list[Any]] = {}
        self._reached: set[tuple[ast.AST, bool]] = set()

    def quote(self, node: Any) -> str:
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        return " ".join(b" ".join(lines).decode(errors="replace").split())[:300]

    def add_row(self, **members: Any) -> int:
        self.rows.append(members)
        return len(self.rows) - 1

    def wrap(self, node: ast.AST, wrap: Callable[[Any], Any], *, outside: bool = False) -> None:
        self._wraps.setdefault(node, []).append((outside, wrap))

    def tap(self, node: ast.AST, method: str, row: int) -> None:
        self.wrap(node, lambda inner: call(method, node, row, inner))

    def put_before(self, statement: ast.AST, row: int) -> None:
        self._before.setdefault(statement, []).append(build(ast.Expr, statement, meet(row, statement)))

    def mark_reached(self, node: Any, *, at_end: bool = False) -> tuple[int, int] | None:
        """Sees to it that a note is written when a statement or an expression begins, or has ended."""
        if node is None:
            return None
        at = (node.end_lineno, node.end_col_offset) if at_end else locate(node)
        if (node, at_end) not in self._reached:
            self._reached.add((node, at_end))
            row = self.add_row(event="reached", at=at)
            if isinstance(node, ast.stmt):
                tap = build(ast.Expr, node, meet(row, node))
                (self._after if at_end else self._before).setdefault(node, []).append(tap)
            elif at_end:
                self.tap(node, "pass_on", row)
            else:
                self.wrap(
                    node,
                    lambda inner: build(ast.BoolOp, node, ast.And(), [meet(row, node), inner]),
                    outside=True,
                )
        return at

    def apply(self, nodes: list[ast.AST]) -> None:
        for node in nodes:
            for field, value in ast.iter_fields(node):
                if isinstance(value, ast.AST):
                    setattr(node, field, self._change(value))
                elif type(value) is list:
                    value[:] = [
                        each
                        for child in value
                        for each in (
                            *self._before.get(child, ()),
                            self._change(child),
                            *self._after.get(child, ()),
                        )
                    ]
        for change in self.last:
            change()

    def _change(self, node: Any) -> Any:
        for _, wrap in sorted(self._wraps.get(node, ()), key=lambda each: each[0]):
            node = wrap(node)
        return node
