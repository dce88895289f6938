"""In the cold run: records which libraries the program imports, and in what surroundings."""

from __future__ import annotations

import atexit
import json
import os
import sys

from ..own_code import HOOK, is_own
from . import leave, look_around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_steps: list[tuple[dict[str, Any], list[str]]] = []  # the surroundings, and what was imported in them
_outermost: dict[str, str] = {}  # for each module, the one whose import led to it


def begin(key: str) -> None:
    sys.meta_path.insert(0, _Recorder)
    start = {"command": [sys.executable, *sys.orig_argv[1:]], **look_around()}
    atexit.register(_write, key, start, os.getpid())


class _Recorder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame:
            importer, code = frame.f_globals.get("__name__"), frame.f_code
            if code.co_name == "<module>" and importer in _outermost and not is_own(code.co_filename):
                _outermost[name] = _outermost[importer]
                return
            frame = frame.f_back
        if not _steps or _steps[-1][0] != look_around():
            _steps.append((look_around(), []))
        _steps[-1][1].append(name)
        _outermost[name] = name


def _is_programs(name: str) -> bool:
    module = sys.modules.get(name)
    members = vars(module) if isinstance(module, type(sys)) else {}
    places = [members["__file__"]] if members.get("__file__") else list(members.get("__path__") or ())
    return any(type(each) is str and not each.startswith(HOOK) and is_own(each) for each in places)


def _write(key: str, start: dict[str, Any], process: int) -> None:
    """Without the program's own modules, and without any library that imports one as it is loaded."""
    if os.getpid() == process:
        spoilt = {outer for name, outer in list(_outermost.items()) if _is_programs(name)}
        steps = [
            (around, [name for name in names if sys.modules.get(name) and name not in spoilt])
            for around, names in _steps
        ]
        leave(f"imports-{key}", json.dumps({**start, "steps": steps}))
