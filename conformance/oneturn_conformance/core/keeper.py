"""The parent of a supervised command. It runs as a script of its own: keeper.py CHANNEL COMMAND...

It says `started ERRNO` and `exited STATUS` on the channel, and ends when the command's last descendant has.
A byte on the channel is a signal for them all. When the channel closes they are killed, which is why this
is a process: no handler in the supervisor could do that after a SIGKILL. Each import delays the command.
"""

import os
import sys
import time
from _signal import SIGKILL, SIGPIPE, SIGXFSZ  # type: ignore[import-not-found]
from _thread import start_new_thread

_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> bool:
    """On Linux, no descendant can get away, whatever group or session it starts."""
    if sys.platform != "linux":
        return False
    from ctypes import CDLL

    return bool(CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def list_descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                parent = int(file.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):  # it has ended
            continue
        children.setdefault(parent, []).append(int(name))
    found = [os.getpid()]
    for pid in found:
        found += children.pop(pid, [])
    return found[1:]


def send(number: int, pids: list[int]) -> bool:
    """Whether any of them was there."""
    reached = False
    for pid in pids:
        try:
            os.kill(pid, number)
        except (ProcessLookupError, PermissionError):
            continue
        reached = True
    return reached


def obey(channel: int, command: int, adopting: bool) -> None:
    while True:
        try:
            order = os.read(channel, 1)
        except ConnectionError:
            order = b""
        send(order[0] if order else SIGKILL, list_descendants() if adopting else [-command])
        if not order:
            time.sleep(0.01)  # and again, for one that was forking


def say(channel: int, words: str) -> None:
    try:
        os.write(channel, f"{words}\n".encode())
    except OSError:  # the supervisor is gone, and `obey` will find that out
        return


def keep(channel: int, arguments: list[str]) -> None:
    os.set_inheritable(channel, False)
    adopting = adopt_orphans()
    # The Action's Python needs a library path to start, which could make the command's load a wrong library.
    if (usual := os.environ.pop("ONETURN_USUAL_LIBRARY_PATH", None)) is not None:
        os.environ.pop("LD_LIBRARY_PATH", None)
        os.environ.update({"LD_LIBRARY_PATH": usual} if usual else {})
    try:
        command = os.posix_spawnp(
            arguments[0], arguments, os.environ, setpgroup=0, setsigdef=(SIGPIPE, SIGXFSZ)
        )
    except (OSError, ValueError) as error:
        say(channel, f"started {getattr(error, 'errno', 2)}")  # an empty name is no file
        return
    os.closerange(0, 3)  # or a reader would not see the command close its streams
    say(channel, "started 0")
    start_new_thread(obey, (channel, command, adopting))
    while True:
        try:
            pid, status = os.wait()
        except ChildProcessError:
            break
        if pid == command:
            say(channel, f"exited {os.waitstatus_to_exitcode(status)}")
    while not adopting and send(0, [-command]):
        time.sleep(0.01)


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])
