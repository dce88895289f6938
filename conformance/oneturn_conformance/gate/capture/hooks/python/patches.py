"""Wraps the functions of a module, now if it has been imported, and otherwise as soon as it is."""

from __future__ import annotations

import sys
from functools import update_wrapper

from .own_code import HOOK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Wrap = Callable[[Any], Any]  # from a function to the one that takes its place

_waiting: dict[str, list[Callable[[Any], object]]] = {}  # by the module's name


def patch(module: str, names: str, wrap: Wrap) -> None:
    """`names` are separated by spaces, and may be dotted. One that this version lacks is skipped."""

    def apply(loaded: Any) -> None:
        for name in names.split():
            owner, (*path, last) = loaded, name.split(".")
            for step in path:
                owner = getattr(owner, step, None)
            if original := getattr(owner, last, None):
                replace(owner, last, original, wrap)

    when_imported(module, apply)


def replace(owner: Any, name: str, original: Any, wrap: Wrap) -> None:
    is_class_method = isinstance(vars(owner).get(name), classmethod)
    original = original.__func__ if is_class_method else original
    wrapper = update_wrapper(hide_frames(wrap(original)), original)
    vars(wrapper).update(
        {key: getattr(original, key) for key in ("cache_clear", "cache_info") if hasattr(original, key)}
    )
    if is_class_method:
        wrapper = classmethod(wrapper)  # type: ignore[assignment]
    elif not isinstance(owner, type) and type(original) is type(len):
        wrapper = update_wrapper(_LikeBuiltin(wrapper, name), original)
        wrapper.__module__ = owner.__name__
    _set(owner, name, wrapper)
    for ability in ("supports_dir_fd", "supports_fd", "supports_follow_symlinks"):  # shutil asks these of os
        if original in vars(owner).get(ability, ()):
            getattr(owner, ability).add(wrapper)


def hide_frames(wrapper: Any) -> Any:
    """A traceback shows what it would without the hook."""

    def hiding(*arguments: Any, **named: Any) -> Any:
        try:
            return wrapper(*arguments, **named)
        except BaseException as error:
            _drop_frames(error)
            raise

    return hiding


def _drop_frames(error: BaseException) -> None:
    while error.__traceback__ and error.__traceback__.tb_frame.f_code.co_filename.startswith(HOOK):
        error.__traceback__ = error.__traceback__.tb_next


def _set(owner: Any, name: str, value: Any) -> None:
    try:
        setattr(owner, name, value)
    except TypeError:  # a class that is written in C, such as a cursor
        import ctypes
        import gc

        gc.get_referents(vars(owner))[0][name] = value
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))


class _LikeBuiltin:
    """A builtin that is stored in a class does not become a method, as a function would."""

    def __init__(self, function: Any, name: str) -> None:
        self._function, self._name = function, name

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        try:
            return self._function(*arguments, **named)
        except BaseException as error:
            _drop_frames(error)
            raise

    def __reduce__(self) -> str:
        return self._name


def when_imported(module: str, act: Callable[[Any], object]) -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    _waiting.setdefault(module, []).append(act)
    if sys.modules.get(module):
        act(sys.modules[module])


class _Finder:
    """Finds nothing itself. It lends a loader to what the others find."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        if name not in _waiting:
            return None
        for finder in sys.meta_path[sys.meta_path.index(_Finder) + 1 :]:
            if spec := hasattr(finder, "find_spec") and finder.find_spec(name, path, target):
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader, name)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    def __init__(self, loader: Any, name: str) -> None:
        self._loader, self._name = loader, name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for act in _waiting[self._name]:
            act(module)


def once(install: Callable[[], None]) -> Callable[[], None]:
    pending = [install]

    def run() -> None:
        if pending:
            pending.pop()()

    return run
