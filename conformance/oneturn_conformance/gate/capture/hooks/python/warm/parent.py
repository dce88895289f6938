"""A parent: it forks for each process that hands itself over, and leaves nothing of a run behind."""

from __future__ import annotations

import _socket
import atexit
import gc
import json
import os
import sys
import time
from _signal import SIGKILL  # type: ignore[import-not-found]
from _thread import allocate_lock, start_new_thread
from importlib.machinery import SourceFileLoader

from ..listening import swapping
from ..orders import orders
from . import certificates, importing, leave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def serve(key: str, record: str, begin_run: Callable[[], None]) -> None:
    """Returns in each fork, where Python then runs the program as usual."""
    keeper: Any = type(sys)("keeper")
    SourceFileLoader("keeper", orders.keeper).exec_module(keeper)
    certificates.install()
    libraries: dict[str, Any] = {}
    atexit.register(_spare, libraries)  # first, so that it runs last
    address, door = os.path.join(orders.folder, f"parent-{key}"), _socket.socket(_socket.AF_UNIX)
    try:
        if not record.endswith(key):
            raise importing.Doubt("the command starts Python under limits of its own")
        with open(record, "rb") as file:
            importing.import_all(json.loads(file.read())["steps"])
        door.bind(f"{address}-taken")
    except (importing.Doubt, OSError) as doubt:
        leave("doubt", str(doubt))
        os._exit(1)
    door.listen(1)
    is_adopting = keeper.adopt_orphans()
    standard = sys.stdlib_module_names
    libraries.update(
        each
        for each in sys.modules.items()
        if each[0].partition(".")[0] not in (*standard, "__main__", "oneturn_hook")
    )
    libraries[""] = libraries
    gc.freeze()  # so that a fork's collector does not copy every page
    orders.watches_effects = False
    os.rename(f"{address}-taken", address)
    while True:
        client = _socket.socket(fileno=door._accept()[0])  # type: ignore[attr-defined]
        ((_, _, given),) = client.recvmsg(1, _socket.CMSG_LEN(12))[1]
        streams = list(memoryview(given).cast("i"))
        _listen_to_libraries()
        if not (fork := os.fork()):
            break
        for each in streams:
            os.close(each)
        _keep(keeper, client, fork, is_adopting, lambda: os.rename(f"{address}-taken", address))
    os.setpgid(0, 0)
    for number, each in enumerate(streams):
        os.dup2(each, number)
        os.close(each)
    client.close()
    door.close()
    begin_run()
    importing.begin_fork()


def _listen_to_libraries() -> None:
    """Earlier runs may have named more files to listen to, which are imported already."""
    known = orders.libraries
    orders.read(orders.port, orders.notes)
    orders.watches_effects = False
    if orders.libraries != known:
        gc.unfreeze()
        swapping.swap_in()
        gc.freeze()


def _keep(keeper: Any, client: Any, fork: int, is_adopting: bool, reopen: Callable[[], None]) -> None:
    """Waits for the fork and all that it starts. They are killed if the process that stands for them is."""
    is_over, is_obeying = [False], allocate_lock()

    def obey() -> None:
        while not is_over[0]:
            try:
                order = client.recv(1)
            except OSError:
                order = b""
            if order:
                keeper.send(order[0], [fork])
            elif not is_over[0]:
                keeper.send(SIGKILL, keeper.list_descendants() if is_adopting else [-fork])
                time.sleep(0.01)
        is_obeying.release()

    def report(has_left_some: bool) -> None:
        try:  # noqa: SIM105 (`contextlib` is slow to import)
            client.send(f"{os.waitstatus_to_exitcode(status)} {has_left_some:d}".encode())
        except OSError:
            pass

    is_obeying.acquire()
    start_new_thread(obey, ())
    status = os.waitpid(fork, 0)[1]
    if has_left_some := _reap(os.WNOHANG):
        report(True)
        _reap(0)
    is_over[0] = True
    reopen()
    if not has_left_some:
        report(False)
    try:  # noqa: SIM105
        client.shutdown(_socket.SHUT_RDWR)
    except OSError:
        pass
    is_obeying.acquire()
    client.close()
    while len(sys._current_frames()) > 1:  # no thread may be left at the next fork
        time.sleep(0.0005)


def _reap(options: int) -> bool:
    """Whether any process is left."""
    try:
        while os.waitpid(-1, options)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _spare(libraries: dict[str, Any]) -> None:
    """Taking thousands of modules apart is slow, and Python does that only to those that it still lists."""
    for name in libraries:
        sys.modules.pop(name, None)
