"""What the gate has asked for in this run. A member that is missing is off."""

from __future__ import annotations

import json
import os
import sys
from _thread import get_ident

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any


class Orders:
    def __init__(self) -> None:
        self.gates: dict[int, str] = {}  # the notes file of each gate that this process has served, by port
        self.port, self.notes, self.folder, self.run = 0, "", "", ""
        self.root = ""
        self.packages: list[str] = []
        self.clear()

    def read(self, port: int, notes: str) -> None:
        try:
            with open(f"{notes}.orders", "rb") as file:
                given = json.loads(file.read())
                self.run = str(os.fstat(file.fileno()).st_mtime_ns)  # the same in each process of the run
        except (OSError, ValueError):
            given = {}
        self.port, self.notes, self.folder = port, notes, os.path.dirname(notes)
        self.gates[port] = notes
        self.root, self.packages = given.get("root") or "", given.get("packages") or []
        self._take(given)

    def clear(self) -> None:
        self._take({})

    def _take(self, given: dict[str, Any]) -> None:
        self.listen = bool(given.get("listen")) and sys.version_info >= (3, 10)
        self.model_paths: str = (given.get("intercept") and given.get("model_paths")) or ""
        self.allowed_hosts: list[str] | None = given.get("allowed_hosts")
        self.variables: dict[str, str] = given.get("variables") or {}
        self.libraries = frozenset(given.get("libraries") or ())
        self.cache: str = given.get("cache") or ""
        fence = given.get("fence")
        self.fence = None if fence is None else {(kind, target) for kind, target in fence}
        self.only_marked, self.as_words = bool(given.get("only_marked")), bool(given.get("as_words"))
        self.no_scratch, self.exists = bool(given.get("no_scratch")), str(given.get("exists") or "")
        self.guards: list[list[str]] = given.get("guards") or []  # each a tool, and its function or ""
        self.lists_tools = bool(self.guards or given.get("lists_tools"))
        self.records_imports, self.keeper = bool(given.get("records_imports")), str(given.get("keeper") or "")
        self.trials: list[str] = given.get("trials") or []
        self.answered_hosts: list[str] = given.get("answered_hosts") or []
        self.watches_effects = bool(given.get("listen")) or fence is not None
        self.notes_connections = self.watches_effects or "allowed_hosts" in given


orders = Orders()


def is_gates_thread() -> bool:
    """Under a pytest mark the gate runs in the program's process, and no order applies to it."""
    thread = getattr(sys.modules.get("threading"), "_active", {}).get(get_ident())
    return thread is not None and thread.name in ("oneturn wire", "oneturn flow")
