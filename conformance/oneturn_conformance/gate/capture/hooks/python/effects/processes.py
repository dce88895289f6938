"""Judges the start of a process and a signal to one, and lets a program go on when that is stopped."""

from __future__ import annotations

import os
import re
import sys
from stat import S_ISREG

from ..arrivals import LONGEST, arrive, is_marked
from ..orders import is_gates_thread, orders
from ..own_code import is_own
from ..patches import patch
from .fence import Stopped, enforce, is_stopped
from .temporary import name_scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

EVENTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.kill", "os.killpg")
_NOTHING = ["/bin/sh", "-c", ":"]
_INTERPRETERS = r"node|tsx|python[\d.]*"
_READS_SCRIPTS = r"(.*/)?((ba|da|z|k)?sh|node|python[\d.]*|perl|ruby)( -\S*)*"
_INLINE_OR_UNHOOKED = r"-[a-zA-Z]*[ecpmIES]|--(eval|print|run)"
_fed: dict[int, list[str]] = {}  # by its id, each process that reads its script from its input


def install() -> None:
    patch("subprocess", "Popen.communicate", _wrap_communicate)
    patch("subprocess", "Popen.__init__", _wrap_start)
    patch("asyncio.unix_events", "_UnixWritePipeTransport.write", _wrap_pipe)
    patch("uvloop", "Loop.subprocess_exec Loop.subprocess_shell", _wrap_uvloop)  # it starts them in C


def judge(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("os.kill", "os.killpg"):
        if arguments[1] and not _is_ours(arguments[0]):
            enforce("process", f"kill -{int(arguments[1])} {arguments[0]}")
    elif event == "os.system":
        _judge_start(["/bin/sh", "-c", arguments[0]], None)
    else:
        rest = [] if isinstance(arguments[1], (str, bytes)) else list(arguments[1])[1:]
        folder = arguments[2] if event == "subprocess.Popen" else None
        _judge_start([arguments[0], *rest], folder, arguments[-1])


def _is_ours(process: int) -> bool:
    try:
        os.waitid(os.P_PID, abs(process), os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except (OSError, AttributeError):
        return process == os.getpid()
    return True


def _spell(words: list[Any]) -> str:
    return " ".join(word if re.fullmatch(r"[\w./=:@,+-]+", word) else repr(word) for word in map(str, words))


def _note(words: list[str], folder: str = "", fed: str = "", variables: Any = None) -> None:
    """The program may have written a script, and name only that."""
    files = {
        word: _read_script(os.path.join(folder, word)) for word in " ".join(words).split()[:20] + words[:20]
    }
    files.update(
        (f"${os.fsdecode(name)}", os.fsdecode(text)) for name, text in (variables or os.environ).items()
    )
    files = {name: text for name, text in files.items() if is_marked(text)}
    if files or is_marked(fed, *words):
        arrive("process", fed, parts=words, files=files)


def _read_script(path: str) -> str:
    try:
        path = os.path.realpath(path)
        path = name_scratch(path) if os.path.lexists(name_scratch(path)) else path
        if S_ISREG((status := os.lstat(path)).st_mode) and status.st_size <= LONGEST and not is_marked(path):
            with open(path, "rb") as file:
                return file.read().decode(errors="replace")
    except (OSError, ValueError):
        pass
    return ""


def _judge_start(given: list[Any], folder: Any, variables: Any = None) -> None:
    words, folder = list(map(os.fsdecode, given)), folder and os.path.abspath(os.fsdecode(folder))
    if words != _NOTHING:
        _note(words, folder or "", variables=variables)
        deed = _spell([*(["cd", folder, ";"] if folder else []), *words])
        enforce("process", deed, is_harmless=_runs_own_code(words, folder or ""))


def _runs_own_code(words: list[str], folder: str) -> bool:
    """The hook goes with it."""
    if words[:2] == _NOTHING[:2] and words[2:] and re.fullmatch(r"[\w ./=:@,+-]+", words[2]):
        words = words[2].split() or [""]
    if words[0] != sys.executable and not re.fullmatch(_INTERPRETERS, os.path.basename(words[0])):
        return False
    for word in words[1:]:
        if not word.startswith("-"):
            return os.path.isfile(path := os.path.join(folder, word)) and is_own(path)
        if re.match(_INLINE_OR_UNHOOKED, word):
            break
    return False


def _list_words(process: Any) -> list[str]:
    given = process.args
    return list(map(os.fsdecode, given if isinstance(given, (list, tuple)) else [given]))


def _feed(words: list[str], data: Any) -> Any:
    """A shell or an interpreter may get its script as input. Gives what is to be written."""
    if not (data and orders.watches_effects) or is_gates_thread():
        return data
    _note(words, fed=data if isinstance(data, str) else bytes(data).decode(errors="replace"))
    is_harmless = _runs_own_code(words, "")
    return data[:0] if is_stopped("process", _spell([*words, "<<<", data]), is_harmless=is_harmless) else data


def _wrap_communicate(communicate: Any) -> Any:
    def wrapper(self: Any, input: Any = None, timeout: Any = None) -> Any:
        self.stdin = self.stdin.pipe if type(self.stdin) is _Input else self.stdin
        return communicate(self, _feed(_list_words(self), input), timeout)

    return wrapper


class _Input:
    """The pipe to a shell that is kept open."""

    def __init__(self, pipe: Any, words: list[str]) -> None:
        self.pipe, self.words = pipe, words

    def __getattr__(self, name: str) -> Any:
        return getattr(self.pipe, name)

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        self.pipe.close()

    def write(self, data: Any) -> int:
        self.pipe.write(_feed(self.words, data))
        return len(data)


def _wrap_start(start: Any) -> Any:
    def wrapper(self: Any, /, *arguments: Any, **named: Any) -> None:
        start(self, *arguments, **named)
        if orders.watches_effects and re.fullmatch(_READS_SCRIPTS, " ".join(words := _list_words(self))):
            _fed[self.pid] = words
            self.stdin = self.stdin and _Input(self.stdin, words)

    return wrapper


def _wrap_pipe(write: Any) -> Any:
    def wrapper(self: Any, data: Any) -> Any:
        owner = getattr(self.get_protocol(), "proc", None)
        words = owner and _fed.get(owner.get_pid())
        return write(self, _feed(words, data) if words else data)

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
