"""Judges the start of a process and a signal to one, and lets a program go on when that is stopped."""

from __future__ import annotations

import os
import re
import sys

from ..orders import is_gates_thread, orders
from ..own_code import is_own
from ..patches import patch
from .fence import Stopped, enforce, is_stopped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

EVENTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.kill", "os.killpg")
_NOTHING = ["/bin/sh", "-c", ":"]
_INTERPRETERS = re.compile(r"node|tsx|python[\d.]*")
_INLINE_OR_UNHOOKED = re.compile(r"-[a-zA-Z]*[ecpmIES]|--(eval|print|run)")


def install() -> None:
    patch("subprocess", "Popen.communicate", _wrap_communicate)
    patch("uvloop", "Loop.subprocess_exec Loop.subprocess_shell", _wrap_uvloop)  # it starts them in C


def judge(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("os.kill", "os.killpg"):
        if arguments[1] and not _is_ours(arguments[0]):
            enforce("process", f"kill -{int(arguments[1])} {arguments[0]}")
    elif event == "os.system":
        _judge_start(["/bin/sh", "-c", arguments[0]], None)
    else:
        rest = [] if isinstance(arguments[1], (str, bytes)) else list(arguments[1])[1:]
        _judge_start([arguments[0], *rest], arguments[2] if event == "subprocess.Popen" else None)


def _is_ours(process: int) -> bool:
    try:
        os.waitid(os.P_PID, abs(process), os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except (OSError, AttributeError):
        return process == os.getpid()
    return True


def _spell(words: list[Any]) -> str:
    return " ".join(word if re.fullmatch(r"[\w./=:@,+-]+", word) else repr(word) for word in map(str, words))


def _judge_start(given: list[Any], folder: Any) -> None:
    words, folder = list(map(os.fsdecode, given)), folder and os.path.abspath(os.fsdecode(folder))
    if words != _NOTHING:
        deed = _spell([*(["cd", folder, ";"] if folder else []), *words])
        enforce("process", deed, is_harmless=_runs_own_code(words, folder or ""))


def _runs_own_code(words: list[str], folder: str) -> bool:
    """The hook goes with it."""
    if words[:2] == _NOTHING[:2] and words[2:] and re.fullmatch(r"[\w ./=:@,+-]+", words[2]):
        words = words[2].split() or [""]
    if words[0] != sys.executable and not _INTERPRETERS.fullmatch(os.path.basename(words[0])):
        return False
    for word in words[1:]:
        if not word.startswith("-"):
            return os.path.isfile(path := os.path.join(folder, word)) and is_own(path)
        if _INLINE_OR_UNHOOKED.match(word):
            break
    return False


def _wrap_communicate(communicate: Any) -> Any:
    """A shell or an interpreter may get its script as input."""

    def wrapper(self: Any, input: Any = None, timeout: Any = None) -> Any:
        if input and orders.watches_effects and not is_gates_thread():
            words = [os.fsdecode(each) for each in self.args] if type(self.args) is list else [str(self.args)]
            if is_stopped("process", _spell([*words, "<<<", input]), is_harmless=_runs_own_code(words, "")):
                input = input[:0]
        return communicate(self, input, timeout)

    return wrapper


def _wrap_uvloop(start: Any) -> Any:
    def wrapper(self: Any, protocol: Any, *words: Any, **named: Any) -> Any:
        shell = _NOTHING[:2] if start.__name__ == "subprocess_shell" else []
        try:
            if orders.watches_effects:
                _judge_start([*shell, *words], named.get("cwd"))
        except Stopped:
            words = tuple(_NOTHING[len(shell) :])
        return start(self, protocol, *words, **named)

    return wrapper


def pretend() -> None:
    """From now on, a process that is stopped does nothing, and succeeds."""
    patch("subprocess", "Popen._execute_child", _instead(_start_nothing))
    patch("os", "system", _instead(lambda *_, **__: 0))
    patch("os", "kill killpg", _instead(lambda *_, **__: None))
    patch("os", "execv execve", _instead(lambda *_, **__: os._exit(0)))
    patch("os", "posix_spawn posix_spawnp", _instead(_spawn_nothing))


def _instead(fall_back: Any) -> Any:
    def wrap(function: Any) -> Any:
        def wrapper(*arguments: Any, **named: Any) -> Any:
            try:
                return function(*arguments, **named)
            except Stopped:
                return fall_back(function, *arguments, **named)

        return wrapper

    return wrap


def _start_nothing(start: Any, self: Any, *given: Any) -> Any:
    """These arguments change: the words, the executable, the folder, and whether a shell is wanted."""
    changed = {0: _NOTHING, 1: None, 5: None, 9: False}
    return start(self, *(changed.get(index, each) for index, each in enumerate(given)))


def _spawn_nothing(spawn: Any, _: Any, __: Any, variables: Any, **named: Any) -> Any:
    return spawn(_NOTHING[0], _NOTHING, variables, **named)
