"""The hook for Python 3.8 and later. docs/hooks.md has its protocol.

It uses only the standard library and relative imports, since startup/ loads it by its path.
A part is imported only when the orders ask for it, and a module is patched only once the program has
imported it. Patterns are compiled when they are first used, since every run pays for what is done here.
Patches stay for good, and look at the current orders each time that they run.
"""

from __future__ import annotations

import os
import sys

from . import callers, notes, own_code
from .orders import orders


def start(port: int, notes_path: str, key: str, record: str) -> None:
    """As Python starts. With a `record` of imports, this process is a parent, and only its forks return."""
    watch(port, notes_path)
    if record:
        from .warm import parent

        parent.serve(key, record, lambda: watch(port, notes_path))
    elif "ONETURN_SERVED" in os.environ and orders.watches_effects:
        from . import serving

        serving.begin(lambda: watch(port, notes_path, is_under_way=True))
    elif orders.records_imports and key:
        from .warm import recording

        recording.begin(key)


def watch(port: int, notes_path: str, *, is_under_way: bool = False) -> None:
    """Begins a run. A process that is under way has imported some of the program already."""
    rest()
    orders.read(port, notes_path)
    notes.forget()
    own_code.begin()
    callers.install()
    if orders.notes_connections:
        from . import connections

        connections.install()
    if orders.model_paths:
        from . import local_models

        local_models.install()
    if orders.variables:
        from . import variables

        variables.install()
    if orders.watches_effects:
        from . import effects, waiting

        effects.begin()
        waiting.begin()
    if orders.lists_tools:
        from . import guards

        guards.begin(is_under_way)
    if orders.listen:
        from . import listening

        listening.begin(is_under_way)


def rest() -> None:
    """Ends a run. Until the next one, only callers are noted, for requests that come late."""
    if orders.listen:
        sys.modules[f"{__name__}.listening"].end()
    if orders.lists_tools:
        sys.modules[f"{__name__}.guards"].end()
    if orders.watches_effects:
        sys.modules[f"{__name__}.effects"].end()
    orders.clear()


def release() -> None:
    """Ends an exploration in a process that goes on: the program's functions get their own code back."""
    if swapping := sys.modules.get(f"{__name__}.listening.swapping"):
        swapping.swap_out()
