"""Finds the hook's modules by their paths, since the program's Python need not have oneturn installed.

The first process keeps their code in one file. Later ones then need not open dozens, nor compile them if
this version of Python has no bytecode for them.
"""

import marshal
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class Finder:
    """It is at work until the `with` ends. `folder` is the gate's."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, f"hook-{sys.hexversion}-{sys.flags.optimize}")
        self._codes: dict = {}  # type: ignore[type-arg]  # by the module's name
        self._file = -1

    def __enter__(self) -> None:
        try:
            if os.path.exists(self._path):
                with open(self._path, "rb") as file:
                    self._codes = marshal.loads(file.read())
            else:  # it is opened now, since the hook would take that for a deed of the program's
                self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except (OSError, EOFError, ValueError):  # another process is writing it
            pass
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)
        if self._file >= 0:
            try:  # noqa: SIM105 (`contextlib` is slow to import)
                os.write(self._file, marshal.dumps(self._codes))
            except OSError:
                pass
            os.close(self._file)

    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        top, *parts = name.split(".")
        if top != "oneturn_hook":
            return None
        if name not in self._codes:
            stem = os.path.join(_FOLDER, *parts)
            path = os.path.join(stem, "__init__.py") if os.path.isdir(stem) else f"{stem}.py"
            self._codes[name] = path, SourceFileLoader(name, path).get_code(name)
        spec = ModuleSpec(name, self, origin=(path := self._codes[name][0]))  # type: ignore[arg-type]
        spec.submodule_search_locations = [os.path.dirname(path)] if path.endswith("__init__.py") else None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual one will do."""

    def exec_module(self, module: object) -> None:
        members = vars(module)
        members["__file__"], code = self._codes[members["__name__"]]
        exec(code, members)
