"""Turns the stack frames that a hook saw into lines that mean the same in every checkout and install."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from linecache import checkcache, getline
from pathlib import Path

from attrs import evolve

from oneturn_conformance.core.files import find_repository
from oneturn_conformance.core.result import Location
from oneturn_conformance.gate.capture.project import is_test_file, walk
from oneturn_conformance.gate.events import Caller, Frames

_INLINED = ("<listcomp>", "<setcomp>", "<dictcomp>")  # Python 3.12 gives these no frame
_INSTALLED = re.compile(r".*/(?:(?:site|dist)-packages|node_modules/(?:@[^/]+/)?[^/]+)/(.+)")
_FUNCTION = re.compile(
    r"(?:\w+ )*(?:def|function\*?) (\w+)|(?:\w+ )*(\w+) = (?:async )?(?:function|\(.*=>|\($)"
    r"|(?:\w+ )*(?!if|for|while|switch|catch|with)(\w+)\(.*\{$"
)
_PLUMBING = re.compile(
    r"/(?:(?:site|dist)-packages|node_modules)/(?:sqlalchemy|psycopg2?|pymysql|asyncpg|aiosqlite|requests|urllib3"
    r"|httpx2?|httpcore2?|aiohttp|anyio|pg|pg-pool|mysql2|better-sqlite3|execa|cross-spawn|undici|axios)/"
)
_CALL_LINES = 20


def name_path(path: str) -> str:
    """Relative to this folder, if the file is in the project or was installed from it."""
    return _name_path(path, Path.cwd())


@lru_cache(4096)
def _name_path(path: str, here: Path) -> str:
    project, whole = find_repository(here), Path(os.path.abspath(path))  # noqa: PTH100 (links stay)
    if installed := _INSTALLED.fullmatch(whole.as_posix()):
        files = (project / each for each in walk(project))
        originals = (each for each in files if each.as_posix().endswith(f"/{installed[1]}"))
        whole = min(originals, key=lambda each: len(each.parts), default=whole)
    return Path(os.path.relpath(whole, here) if whole.is_relative_to(project) else whole).as_posix()


def list_frames(caller: Caller) -> Frames:
    """Each once, and without the launchers outside the project."""
    frames: list[Location] = []
    for frame in caller.frames:
        if frames and frames[-1].function in _INLINED:
            frames[-1] = evolve(frames[-1], function=frame.function)
        else:
            frames.append(evolve(frame, path=name_path(frame.path)))
    inside = [n for n, frame in enumerate(frames) if not Path(frame.path).is_absolute()]
    return tuple(dict.fromkeys(frames[: max(inside, default=len(frames)) + 1]))


def name_library_frames(inside: Frames) -> Frames:
    """Without those of drivers and clients, which only do as they are told."""
    return tuple(each for each in inside if not _PLUMBING.search(each.path))


def find_route(caller: Caller) -> Frames:
    """The frames that tell one call from another. Which test took that route makes no difference."""
    frames = list_frames(caller)
    return tuple(frame for frame in frames if not is_test_file(frame.path)) or frames


def is_generated(frame: Location) -> bool:
    """A bundler's output. Its lines are shared by many calls, and change with every build."""
    return ".next" in Path(frame.path).parts or len(_read_line(frame.path, frame.line)) >= 1000


def name_test(caller: Caller) -> str:
    """By its place, where the runner does not tell its name."""
    in_tests = [frame for frame in list_frames(caller) if is_test_file(frame.path)]
    return caller.test or (str(in_tests[-1]) if in_tests else "")


def blame(route: Frames, routes: Iterable[Frames], wording: Sequence[str] = ()) -> Location:
    """The line to fix is seldom in a helper that other routes share. It is likely where the prompt stands."""
    shared = max((_count_shared(route, other) for other in routes if other != route), default=0)
    own = route[min(shared, len(route) - 1) :]
    phrases = [" ".join(words[:4]) for each in wording if (words := re.findall(r"\w+", each))[1:]]
    return next((each for phrase in phrases for each in own if phrase in read_call(each)), own[0])


def _count_shared(one: Frames, other: Frames) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )


def name_route(route: Sequence[Location]) -> str:
    """From the outside in, with no line numbers."""
    names = [
        (Path(frame.path).name if Path(frame.path).is_absolute() else frame.path)
        + f":{frame.function}" * frame.function.isidentifier()
        for frame in route
    ]
    return " > ".join(reversed(names))


def name_function(path: str, line: int) -> str:
    """The innermost function with a name around a line, going by the indentation."""
    depth = None
    for text in filter(str.strip, (_read_line(path, number)[:200] for number in range(line, 0, -1))):
        indent = len(text) - len(text.lstrip())
        if depth is not None and indent < depth and (found := _FUNCTION.match(text.lstrip())):
            return next(filter(None, found.groups()))
        if depth is None or not text.lstrip().startswith((")", "#", "//")):  # a long head ends in a bracket
            depth = indent if depth is None else min(depth, indent)
    return ""


def read_call(frame: Location) -> str:
    """The words of the call that begins there, so that layout, quotes and comments make no difference."""
    checkcache(str(Path(frame.path).absolute()))
    return _read_call(frame.path, frame.line)


def name_call(frame: Location) -> str:
    """Its words, and a number if its function has the same call further up."""
    words, earlier = read_call(frame), 0
    start = re.compile(rf"\b(def|function\*?|const|let|async) +{re.escape(frame.function)}\b")
    for line in range(frame.line - 1, 0, -1) if words else ():
        text = _read_line(frame.path, line)
        if start.search(text):
            break
        if re.findall(r"\w+", text)[:1] == words.split()[:1] and not text.lstrip().startswith(("#", "//")):
            earlier += _read_call(frame.path, line) == words
    return words + f" ({earlier + 1})" * bool(earlier)


def _read_call(path: str, line: int) -> str:
    text = ""
    for number in range(line, line + _CALL_LINES):
        text += re.sub(r"(^|\s)(#|//) .*", "", _read_line(path, number)[:1000])
        if sum(map(text.count, "([{")) <= sum(map(text.count, ")]}")):
            break
    return " ".join(re.findall(r"\w+", text))


def _read_line(path: str, line: int) -> str:
    return getline(os.path.abspath(path), line)  # noqa: PTH100
