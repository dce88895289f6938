"""Stops each guarded tool where it would act: at its function's entry, or its call of an MCP server."""

from __future__ import annotations

import gc
import time

from .. import callers
from ..listening import store
from ..orders import orders
from ..patches import once
from . import finding, mcp, stubs

_last_search = [0.0]
_PAUSE = 0.005  # seconds. A request's head and its body are sent one after the other


@once
def _install() -> None:
    mcp.install()
    callers.before_request.append(_search)


def begin(is_under_way: bool) -> None:
    """A process that goes on after the run must get its functions back, so its modules stay as they are."""
    _install()
    mcp.note_again()
    store.changes[:] = [] if is_under_way else [finding.stub_definitions]


def end() -> None:
    stubs.restore()


def _search() -> None:
    if orders.guards and time.monotonic() > _last_search[0] + _PAUSE:
        finding.stub_tools()
        is_missing = any(tool not in stubs.watched and not mcp.serves(tool) for tool, _ in orders.guards)
        # What a warm run's parent has imported is frozen, and slow to search. If that hides a second
        # function of a tool, the gate sees that the cold run stopped more, and stays cold.
        if is_missing and gc.get_freeze_count():
            gc.unfreeze()
            finding.stub_tools()
        _last_search[0] = time.monotonic()
