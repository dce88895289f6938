"""Adds taps to a module's syntax tree. A tap is handed a value and gives it back, or says that a place ran.

Each operation still happens in the program's own frame and at its own position, so tracebacks and coverage
do not change. The taps are methods of one constant, so the program's namespaces get no new name either.
"""

from __future__ import annotations

import ast
import re

from .branches import watch_branch
from .comparisons import watch_comparison
from .edits import Edits, spell
from .statements import watch_statements
from .truths import watch_truths

# These compile a function's bytecode, and would not know what to make of a tap.
_COMPILERS = re.compile(r"(^|\.)(n?jit|(gu)?vectorize|cfunc|stencil|compile|script|kernel)(\(\))?$")
_NOT_RUN = ("annotation", "returns", "type_params", "pattern")


def rewrite(tree: ast.Module, source: str, is_own: bool, keeps_asserts: bool) -> Edits:
    """A library gets only the taps that show what it asks of a text."""
    edits = Edits(source, is_own)
    nodes = _list_nodes(tree, keeps_asserts)
    for node in nodes if is_own else ():
        watch_branch(edits, node)
    for node in nodes:
        watch_comparison(edits, node)
    if is_own:
        watch_truths(edits, nodes)
    watch_statements(edits, nodes)
    edits.apply(nodes)
    return edits


def _list_nodes(tree: ast.Module, keeps_asserts: bool) -> list[ast.AST]:
    """Each before its children, which get a `parent`."""
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        if (
            type(node).__name__ == "TypeAlias"
            or (keeps_asserts and isinstance(node, ast.Assert))
            or any(_COMPILERS.search(spell(each)) for each in getattr(node, "decorator_list", ()))
        ):
            node.is_kept = True  # type: ignore[attr-defined]
            continue
        for field, value in ast.iter_fields(node):
            for child in () if field in _NOT_RUN else value if type(value) is list else [value]:
                if isinstance(child, ast.AST) and (child._fields or child._attributes):
                    child.parent = node  # type: ignore[attr-defined]
                    nodes.append(child)
    return [node for node in nodes if not hasattr(node, "is_kept")]
