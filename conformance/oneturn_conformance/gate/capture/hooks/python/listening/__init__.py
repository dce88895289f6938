"""Reports what the program does with answers. `rewriting` adds the taps, and `taps` is what they call."""

from __future__ import annotations

from .. import callers
from ..patches import once
from . import libraries, loading, taps, unfinished


@once
def _install() -> None:
    loading.install()
    unfinished.install()
    callers.before_request += [_refuel, unfinished.after_request, libraries.after_request]
    callers.before_job.append(libraries.in_this_thread)


def _refuel() -> None:
    for each in taps.files:
        each.refuel()


def begin(is_under_way: bool) -> None:
    """A process that is under way has imported some of the program already."""
    _install()
    libraries.begin()
    unfinished.begin()
    for each in taps.files:
        each.begin()
    if is_under_way:
        from .swapping import swap_in

        swap_in()


def end() -> None:
    libraries.end()
    unfinished.end()
