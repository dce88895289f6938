"""Hands Python the tapped code of a file, in each of the ways by which a file comes to be run."""

from __future__ import annotations

import os
import sys
from functools import partial
from importlib.machinery import SourceFileLoader

from ..own_code import add_script, is_own
from ..patches import patch, when_imported
from .store import compile_tapped, is_wanted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SCRIPT_RUNNERS = ("runpy", "coverage.execfile", "cProfile")  # multiprocessing uses the first


def install() -> None:
    patch("importlib.machinery", "SourceFileLoader.get_code", _wrap_get_code)
    for name in _SCRIPT_RUNNERS:
        when_imported(name, lambda module: setattr(module, "compile", _compile_script))
    patch("_pytest.assertion.rewrite", "AssertionRewritingHook.exec_module", _wrap_exec_test)
    if not hasattr(sys.modules["__main__"], "__file__") and os.path.isfile(sys.argv[0]):
        sys.path_hooks.insert(0, _claim_script)


def _wrap_get_code(get_code: Any) -> Any:
    def wrapper(self: Any, name: str) -> Any:
        code = get_code(self, name)  # which writes the usual cache, and gives the usual warnings
        is_plain = getattr(self.source_to_code, "__func__", None) is SourceFileLoader.source_to_code
        if code and is_plain and is_wanted(code.co_filename):
            return compile_tapped(self.get_data(self.path), code.co_filename) or code
        return code

    return wrapper


def _compile_script(source: Any, filename: Any, mode: str, *rest: Any, **named: Any) -> Any:
    code = compile(source, filename, mode, *rest, **{"dont_inherit": True, **named})
    if mode == "exec" and isinstance(source, (str, bytes)):
        add_script(filename)
        return (is_wanted(filename) and compile_tapped(source, filename)) or code
    return code


def bind_asserts(source: bytes, filename: str, config: Any) -> Any:
    rewrite = sys.modules["_pytest.assertion.rewrite"].rewrite_asserts
    return lambda tree: rewrite(tree, source, filename, config)


def _wrap_exec_test(exec_module: Any) -> Any:
    def wrapper(self: Any, module: Any) -> Any:
        if is_wanted(filename := module.__spec__.origin):
            source = self.get_data(filename)
            if code := compile_tapped(source, filename, bind_asserts(source, filename, self.config)):
                self._rewritten_names[module.__name__] = sys.modules["pathlib"].Path(filename)
                return exec(code, module.__dict__)
        return exec_module(self, module)

    return wrapper


def _claim_script(path: str) -> Any:
    """Python compiles a script in C. If a path hook claims it, as for a zip file, it asks runpy instead."""
    if os.path.abspath(path) != os.path.abspath(sys.argv[0]):
        raise ImportError
    add_script(path)
    if not getattr(sys.modules["_thread"], "_is_main_interpreter", lambda: True)():
        # Another interpreter has inherited the claimed script as a place to import from. It means its folder.
        return sys.path_hooks[-1](os.path.dirname(os.path.realpath(path)))
    with open(path, "rb") as file:
        source = file.read()
    if not (is_own(path) and (code := compile_tapped(source, path))):
        raise ImportError
    compile(source, path, "exec", dont_inherit=True)  # for its warnings
    stand_in = type(sys)("runpy")
    stand_in.__getattr__ = partial(_start_script, path, code, sys.modules.get("runpy"))  # type: ignore[method-assign]
    sys.modules["runpy"] = stand_in
    return stand_in


def _start_script(path: str, code: Any, runpy: Any, name: str) -> Any:
    """Puts all as Python would have had it, and gives the function that Python then calls."""
    if name != "_run_module_as_main":
        raise AttributeError(name)
    from collections import defaultdict

    sys.path_hooks.remove(_claim_script)
    del sys.modules["runpy"]
    sys.modules.update({"runpy": runpy} if runpy else {})
    sys.path_importer_cache[path] = None
    sys.path[:1] = [] if getattr(sys.flags, "safe_path", False) else [os.path.dirname(os.path.realpath(path))]
    main = vars(sys.modules["__main__"])
    main.update(__file__=path, __loader__=SourceFileLoader("__main__", path))
    main.update({"__cached__": None} if sys.version_info < (3, 15) else {})
    # This ignores its arguments, and is C all the way, so the script has no frame of ours below it.
    return partial("{0[run]}".format, defaultdict(partial(exec, code, main)))
