"""Imports a program's libraries once for all its runs. gate/runners/warm.py explains it."""

from __future__ import annotations

import os
import sys

from ..orders import orders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def look_around() -> dict[str, Any]:
    """What a library may bind itself to as it is imported."""
    return {"variables": dict(os.environ), "folder": os.getcwd(), "path": list(map(str, sys.path))}


def leave(name: str, text: str) -> None:
    """For the gate. No order applies to its own files."""
    watches, orders.watches_effects = orders.watches_effects, False
    try:
        with open(draft := os.path.join(orders.folder, f"draft-{os.getpid()}"), "w") as file:
            file.write(text)
        os.replace(draft, os.path.join(orders.folder, name))
    except OSError:  # the gate has ended
        pass
    finally:
        orders.watches_effects = watches
