"""Turns the frames that a hook saw into places that mean the same in every checkout."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from linecache import checkcache, getline
from pathlib import Path
from typing import TypeAlias

from attrs import evolve

from oneturn_conformance.core.files import find_repository
from oneturn_conformance.core.result import Location
from oneturn_conformance.gate.exchange import Caller

Frames: TypeAlias = tuple[Location, ...]

_TEST_FILE = re.compile(
    r"(^|/)((tests?|__tests__|spec)/|(test_[^/]*|conftest|tests?)\.\w+$)|[._](test|spec)\.\w+$"
)
_INLINED = ("<listcomp>", "<setcomp>", "<dictcomp>")  # Python 3.12 gives these no frame
_CALL_LINES = 20


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(Path(path).name if Path(path).is_absolute() else path))


def list_frames(caller: Caller) -> Frames:
    """Each once, relative to this folder, and without the launchers outside the project."""
    return _list_frames(caller.frames, Path.cwd()) if caller.frames else ()


@lru_cache(maxsize=4096)
def _list_frames(seen: Frames, here: Path) -> Frames:
    project, frames = find_repository(here), list[Location]()
    for frame in seen:
        if frames and frames[-1].function in _INLINED:
            frames[-1] = evolve(frames[-1], function=frame.function)
        else:
            inside = (path := Path(os.path.abspath(frame.path))).is_relative_to(project)  # noqa: PTH100
            frames.append(
                evolve(frame, path=Path(os.path.relpath(path, here) if inside else path).as_posix())
            )
    last = max(
        (n for n, frame in enumerate(frames) if not Path(frame.path).is_absolute()), default=len(frames)
    )
    return tuple(dict.fromkeys(frames[: last + 1]))


def find_route(caller: Caller) -> Frames:
    """The frames that tell one leak from another. Which test took that route makes no difference."""
    frames = list_frames(caller)
    return tuple(frame for frame in frames if not is_test_file(frame.path)) or frames


def name_test(caller: Caller) -> str:
    """By its place, where the runner does not tell its name."""
    in_tests = [frame for frame in list_frames(caller) if is_test_file(frame.path)]
    return caller.test or (str(in_tests[-1]) if in_tests else "")


def blame(route: Frames, routes: Iterable[Frames], prompt: str) -> Location:
    """The line to fix is seldom in a helper that other routes share. It is likely where the prompt stands."""
    shared = max((_count_shared(route, other) for other in routes if other != route), default=0)
    own, words = route[min(shared, len(route) - 1) :], re.findall(r"\w+", prompt)[:4]
    return next((each for each in own if len(words) > 1 and " ".join(words) in read_call(each)), own[0])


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


def read_call(frame: Location) -> str:
    """The words of the call that begins there, so that layout, quotes and comments make no difference."""
    text, path = "", str(Path(frame.path).absolute())
    checkcache(path)
    for number in range(frame.line, frame.line + _CALL_LINES) if Path(frame.path).is_file() else ():
        text += re.sub(r"(^|\s)(#|//) .*", "", getline(path, number)[:1000])
        if sum(map(text.count, "([{")) <= sum(map(text.count, ")]}")):
            break
    return " ".join(re.findall(r"\w+", text))
