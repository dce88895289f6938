"""Under a pytest mark the program was imported before its run began, so its functions get other code."""

from __future__ import annotations

import gc
import os
import sys
from types import CodeType, FunctionType

from ..own_code import listened
from .loading import bind_asserts
from .store import compile_tapped, is_wanted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_tapped: dict[tuple[str, CodeType], CodeType] = {}  # by the file and the code that it stands for
_files: dict[str, bool] = {}  # whether each could be tapped
_swapped_in: set[str] = set()


def swap_in() -> None:
    loaded = (vars(each) for each in list(sys.modules.values()) if type(each) is type(sys))
    modules = {each["__file__"]: each for each in loaded if type(each.get("__file__")) is str}
    new = {name for name in modules if name.endswith(".py") and is_wanted(name)} - _swapped_in
    for name in sorted(new - _files.keys()):
        _files[name] = os.path.abspath(name) not in listened and _pair_up(name, modules[name])
    _swapped_in.update(new)
    if any(map(_files.get, new)):
        listened.update(os.path.abspath(name) for name in new if _files[name])
        _swap(_tapped)


def swap_out() -> None:
    if _swapped_in:
        _swap({(name, new): old for (name, old), new in _tapped.items()})
        _swapped_in.clear()


def _swap(codes: dict[tuple[str, CodeType], CodeType]) -> None:
    for function in (each for each in gc.get_objects() if type(each) is FunctionType):
        code = function.__code__
        if code.co_filename in _swapped_in:
            function.__code__ = codes.get((code.co_filename, code), code)


def _pair_up(filename: str, module: dict[str, Any]) -> bool:
    """Code is swapped only where it equals what the file compiles to now."""
    loader = module.get("__loader__")
    is_test = type(loader).__name__ == "AssertionRewritingHook"
    if not is_test and type(loader).__name__ != "SourceFileLoader":
        return False
    try:
        source = loader.get_data(filename)  # type: ignore[union-attr]
        plain, finish = _compile_plain(source, filename, loader if is_test else None)
    except (OSError, SyntaxError, ValueError):
        return False
    if not (tapped := compile_tapped(source, filename, finish)):
        return False
    _tapped.update({(filename, old): new for old, new in _list_pairs(plain, tapped)})
    return True


def _compile_plain(source: bytes, filename: str, pytests_loader: Any) -> tuple[CodeType, Any]:
    import ast
    import warnings

    with warnings.catch_warnings():  # they were given when it was imported
        warnings.simplefilter("ignore")
        tree, finish = ast.parse(source, filename), None
        if pytests_loader:
            (finish := bind_asserts(source, filename, pytests_loader.config))(tree)
        return compile(tree, filename, "exec", dont_inherit=True), finish


def _list_pairs(old: CodeType, new: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    inner = [[each for each in code.co_consts if type(each) is CodeType] for code in (old, new)]
    for one, other in zip(*(sorted(each, key=lambda code: code.co_firstlineno) for each in inner)):
        if (one.co_name, one.co_firstlineno, one.co_freevars) == (
            other.co_name,
            other.co_firstlineno,
            other.co_freevars,
        ):
            yield one, other
            yield from _list_pairs(one, other)
