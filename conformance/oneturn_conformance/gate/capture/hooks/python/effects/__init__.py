"""Notes what the program does to the world, and stops it in a run with a fence.

Python's audit events do the judging, since they also come from a function that was imported by name before
the hook began. Patches only turn a refusal into a success that did nothing.
"""

from __future__ import annotations

import os
import sys

from .. import connections
from ..orders import is_gates_thread, orders
from ..patches import once, patch
from . import code, files, pages, paths, processes, requests, sql
from .fence import is_stopped
from .temporary import is_temporary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_JUDGES = {event: part.judge for part in (paths, files, processes, code) for event in part.EVENTS}
_FIRST_RANDOM_PORT = 32768
_served: set[int] = set()


def begin() -> None:
    _install()
    # In a process that goes on to serve other runs, a library may keep what it has imported by name.
    if orders.fence is not None or orders.keeper or "ONETURN_SERVED" in os.environ:
        _pretend()


def end() -> None:
    pages.read_files()


@once
def _install() -> None:
    sys.addaudithook(_audit)
    processes.install()
    for part in (code, pages, paths, requests, sql):
        part.install()
    patch("socket", "socket.listen", _wrap_listen)
    connections.is_fenced_off.append(_is_fenced_off)


@once
def _pretend() -> None:
    files.pretend()
    processes.pretend()
    paths.pretend()


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _JUDGES and orders.watches_effects and not is_gates_thread():
        _JUDGES[event](event, arguments)


def _wrap_listen(listen: Any) -> Any:
    def wrapper(self: Any, *arguments: Any) -> Any:
        listen(self, *arguments)
        _served.update(address[1:2] if type(address := self.getsockname()) is tuple else ())

    return wrapper


def _is_fenced_off(host: str, port: int) -> bool:
    """What the program serves itself is no effect on the world. A child's port is picked anew in each run."""
    if not orders.watches_effects:
        return False
    if host.startswith(("/", "@")):
        return not is_temporary(host, os.path.realpath(host)) and is_stopped("connection", host)
    if not connections.is_loopback(host):
        return is_stopped("connection", f"{host}:{port}")
    return port not in _served and is_stopped(
        "connection", f"localhost:{port if port < _FIRST_RANDOM_PORT else '<port>'}"
    )
