"""The hook for Python 3.8 and later. docs/hooks.md has its protocol.

It uses only the standard library and relative imports, since startup/sitecustomize.py loads it by its path.
A part is imported only when the orders ask for it, and a module is patched only once the program has
imported it. Patches stay for good, and look at the current orders each time that they run.
"""

from __future__ import annotations

from . import callers, notes, own_code
from .orders import orders


def watch(port: int, notes_path: str) -> None:
    """Begins a run: reads the orders, and forgets what was noted."""
    rest()
    orders.read(port, notes_path)
    notes.forget()
    own_code.begin()
    callers.install()
    if orders.notes_connections:
        from . import connections

        connections.install()


def rest() -> None:
    """Ends a run. Until the next one, only callers are noted, for requests that come late."""
    notes.flush()
    orders.clear()
