"""Hands this process over to a parent that has imported its libraries already, if the gate has started one.

It runs before all else, and imports next to nothing. The process then only stands in for the parent's fork:
it passes signals on, and ends as the fork did.
"""

import os
import sys
from _imp import source_hash

_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


def identify() -> str:
    """The same for two processes that were started alike, and under the same restrictions."""
    os.umask(mask := os.umask(0o077))
    python = os.path.normpath(sys.executable)  # Python leaves the ".." of a relative command in it
    facts = [python, getattr(sys, "orig_argv", [""])[1:], os.getcwd(), os.getuid(), os.getgid(), mask]
    try:
        facts += [os.readlink(f"/proc/self/ns/{name}") for name in ("mnt", "net", "user", "pid")]
        with open("/proc/self/status", "rb") as status, open("/proc/self/limits", "rb") as limits:
            facts += [
                limits.read(),
                *(line for line in status if line.startswith((b"Seccomp", b"NoNew", b"Cap"))),
            ]
    except OSError:  # it is not Linux
        pass
    return source_hash(0, ascii((facts, sorted(os.environ.items()))).encode()).hex()


def hand_over(address: str) -> None:
    """Returns only if the process has to run by itself."""
    try:
        if len(os.listdir("/dev/fd")) > 4:  # it was given more than its three streams
            return
        os.rename(address, taken := f"{address}-taken")  # a parent serves one process at a time
    except OSError:
        return
    import _signal  # type: ignore[import-not-found]
    import _socket

    parent = _socket.socket(_socket.AF_UNIX)
    try:
        parent.connect(taken)
        streams = b"".join(each.to_bytes(4, sys.byteorder) for each in range(3))
        parent.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
    except OSError:
        parent.close()
        return
    numbers = [getattr(_signal, name) for name in _SIGNALS]
    for number in numbers:
        _signal.signal(number, lambda number, _: parent.send(bytes([number])))
    os.closerange(0, 3)
    status, has_left_some = map(int, (parent.recv(100) or b"-9 0").split())
    for number in numbers:
        _signal.signal(number, _signal.SIG_DFL)
    if has_left_some and os.fork() == 0:  # it stands for them, until they have ended too
        parent.recv(1)
        status = 0
    if status < 0:
        os.kill(os.getpid(), -status)
    os._exit(status & 255)
