"""Compiles a file with its taps. The result is kept in the gate's folder alone, for the gate's later runs."""

from __future__ import annotations

import marshal
import os
import sys
from _imp import source_hash

from ..orders import orders
from ..own_code import is_own, listened
from .taps import Taps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    Finish = Callable[[Any], None]  # changes a syntax tree

changes: list[Callable[[CodeType], CodeType]] = []  # for other parts of the hook to add to


def is_wanted(filename: str) -> bool:
    is_listed = bool(orders.libraries) and os.path.abspath(filename) in orders.libraries
    return orders.listen and (is_listed or is_own(filename))


def compile_tapped(
    source: str | bytes, filename: str, rewrite_asserts: Finish | None = None
) -> CodeType | None:
    """None if it cannot be done. The file then runs as it is, and the gate is told that nothing listens."""
    own, path = is_own(filename), os.path.abspath(filename)
    identity = repr((source, filename, own, bool(rewrite_asserts), sys.version, sys.flags.optimize))
    kept = os.path.join(orders.cache, f"python-{source_hash(0, identity.encode()).hex()}")
    try:
        if orders.cache and os.path.exists(kept):
            with open(kept, "rb") as file:
                compiled = file.read()
        else:
            compiled = _compile(source, filename, own, rewrite_asserts)
            if orders.cache:
                with open(partial := f"{kept}.{os.urandom(6).hex()}", "wb") as file:
                    file.write(compiled)
                os.replace(partial, kept)
        code, placeholder, size, table = marshal.loads(compiled)
    except Exception:
        return None
    listened.add(path)
    code = _put_taps(code, placeholder, Taps(path, own, size, table))
    for change in changes if own else ():
        code = change(code)
    return code


def _compile(source: str | bytes, filename: str, own: bool, rewrite_asserts: Finish | None) -> bytes:
    import ast
    import warnings
    from importlib.util import decode_source

    from ..rewriting import rewrite
    from ..rewriting.edits import PLACEHOLDER

    with warnings.catch_warnings():  # Python gives them when it compiles the file as it is
        warnings.simplefilter("ignore")
        tree = ast.parse(source, filename)
        text = source if isinstance(source, str) else decode_source(source)
        edits = rewrite(tree, text, own, keeps_asserts=bool(rewrite_asserts))
        if rewrite_asserts:
            rewrite_asserts(tree)
        code = compile(tree, filename, "exec", dont_inherit=True)
    return marshal.dumps((code, PLACEHOLDER, len(edits.rows), marshal.dumps((edits.rows, edits.statements))))


def _put_taps(code: CodeType, placeholder: str, taps: Taps) -> CodeType:
    """Such code cannot be marshalled, so no cache of Python's can keep it."""
    constants = (
        _put_taps(each, placeholder, taps) if type(each) is type(code) else each for each in code.co_consts
    )
    return code.replace(
        co_consts=tuple(taps if type(each) is str and each == placeholder else each for each in constants)
    )
