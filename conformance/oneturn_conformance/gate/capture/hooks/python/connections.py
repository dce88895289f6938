"""Notes each connection, and refuses those that the orders do not allow, before any name is looked up."""

from __future__ import annotations

import errno
import os
import re
import sys

from .arrivals import arrive, is_marked
from .notes import note
from .orders import is_gates_thread, orders
from .patches import once, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

_LOOPBACK = r"|(.*\.)?localhost|ip6-localhost|(::ffff:)?127(\.\d+){1,3}|0\.0\.0\.0|[0:]*:0*1?"
_NUMERIC = r"[\d.]+|.*:.*"
# A program may check that a host is public before it asks the gate for it. Nothing is routed to this address.
_PUBLIC = "192.88.99.1"
_names: dict[str, str] = {}  # the name that was looked up, by each address that it gave
is_fenced_off: list[Callable[[str, int], bool]] = []  # the fence adds itself


@once
def install() -> None:
    patch("socket", "socket.connect socket.sendto socket.sendmsg", _wrap_socket)
    patch("socket", "socket.connect_ex", _wrap_connect_ex)
    patch("_socket", "getaddrinfo", _wrap_look_up)  # socket.getaddrinfo calls it
    patch("socket", "gethostbyname gethostbyname_ex gethostbyaddr getnameinfo", _wrap_look_up)
    # These connect in C.
    patch("uvloop", "Loop.create_connection Loop.getaddrinfo", _checking(_read_loop_call))
    patch("uvloop", "Loop.create_unix_connection", _checking(_read_unix_call))
    patch("uvloop", "Loop.sock_connect", _checking(lambda _, __, address: _read_address(address)))
    patch("uvloop", "Loop.create_datagram_endpoint", _checking(_read_datagram_call))
    patch("psycopg", "connect Connection.connect AsyncConnection.connect", _checking(_read_libpq_call))
    patch("psycopg2", "_connect", _checking(_read_libpq_call))
    patch("MySQLdb.connections", "Connection.__init__", _checking(_read_mysql_call))
    for module in ("grpc", "grpc.aio"):
        patch(module, "insecure_channel secure_channel", _checking(_read_grpc_call))


def is_loopback(host: str) -> bool:
    return host == "127.0.0.1" or bool(re.fullmatch(_LOOPBACK, host))


def check(host: str, port: int) -> None:
    """Raises if the connection is refused. A Unix socket has its path as its host."""
    if not orders.notes_connections or (port in orders.gates and is_loopback(host)) or is_gates_thread():
        return
    host = _names.get(host, host)
    if is_marked(host):
        arrive("host", host)
    refused = not _is_allowed(host) or any(each(host, port) for each in is_fenced_off)
    note("connection", host=host, port=port, refused=refused)
    if refused:
        raise ConnectionRefusedError(errno.ECONNREFUSED, f"oneturn refused the connection to {host}")


def _is_allowed(host: str) -> bool:
    if orders.allowed_hosts is None or is_loopback(host) or host.startswith(("/", "@")):
        return True
    return any(f".{host}".endswith("." + _clean(each).lstrip(".")) for each in orders.allowed_hosts)


def _clean(host: Any) -> str:
    return (
        (os.fsdecode(bytes(host) if isinstance(host, bytearray) else host or ""))
        .lower()
        .strip("[]")
        .rstrip(".")
    )


def _read_port(port: Any) -> int:
    return int(port) if isinstance(port, (int, str, bytes)) and re.fullmatch(r"\d+", _text(port)) else 0


def _text(port: int | str | bytes) -> str:
    return os.fsdecode(port) if isinstance(port, bytes) else str(port)


def name_unix_socket(path: Any) -> str:
    text = os.fsdecode(bytes(path) if isinstance(path, bytearray) else path)
    return "@" + text[1:] if text.startswith("\0") else os.path.abspath(text)


def _read_address(address: Any) -> Iterator[tuple[str, int]]:
    if isinstance(address, (str, bytes, bytearray, os.PathLike)):
        yield name_unix_socket(address), 0
    elif isinstance(address, tuple) and len(address) > 1 and isinstance(address[0], (str, bytes, bytearray)):
        yield _clean(address[0]), _read_port(address[1])


def _wrap_socket(method: Any) -> Any:
    place = {"sendto": 2, "sendmsg": 4}.get(method.__name__, 1)  # the arguments, if the last is an address

    def wrapper(self: Any, *arguments: Any) -> Any:
        for host, port in _read_address(arguments[-1]) if len(arguments) >= place else ():
            check(host, port)
        return method(self, *arguments)

    return wrapper


def _wrap_connect_ex(connect: Any) -> Any:
    def wrapper(self: Any, address: Any) -> Any:
        try:
            for host, port in _read_address(address):
                check(host, port)
        except ConnectionRefusedError as error:
            return error.errno
        return connect(self, address)

    return wrapper


def _wrap_look_up(look_up: Any) -> Any:
    is_reverse = look_up.__name__ in ("gethostbyaddr", "getnameinfo")

    def wrapper(host: Any, *arguments: Any, **named: Any) -> Any:
        socket, given = sys.modules["_socket"], host[0] if isinstance(host, tuple) and host else host
        name = _clean(given) if isinstance(given, (str, bytes, bytearray)) else ""
        stays_here = name == socket.gethostname().lower() or (re.fullmatch(_NUMERIC, name) and not is_reverse)
        if is_marked(name):
            arrive("host", name, how="look-up")
        if not is_reverse and (
            name in orders.answered_hosts or (is_marked(name) and name.endswith(".invalid"))
        ):
            _names[_PUBLIC] = name
            return look_up(_PUBLIC, *arguments, **named)
        if not (stays_here or _is_allowed(_names.get(name, name)) or is_gates_thread()):
            if not is_reverse:
                note("connection", host=name, port=_read_port(arguments[0] if arguments else 0), refused=True)
            raise socket.gaierror(socket.EAI_NONAME, f"oneturn refused to look up {name}")
        found = look_up(host, *arguments, **named)
        if not is_reverse:
            _remember(name, found)
        return found

    return wrapper


def _remember(name: str, found: Any) -> None:
    """A connection to one of these addresses is one to that name."""
    if not re.fullmatch(_NUMERIC, name):
        listed = [each[4][0] for each in found] if isinstance(found, list) else found
        addresses = [found] if isinstance(found, str) else found[2] if isinstance(found, tuple) else listed
        _names.update({address: name for address in addresses if not is_loopback(address)})


def _checking(read: Callable[..., Iterator[tuple[str, int]]]) -> Callable[[Any], Any]:
    """`read` takes the function's arguments, and yields where it would connect."""

    def wrap(function: Any) -> Any:
        def wrapper(*arguments: Any, **named: Any) -> Any:
            is_look_up = function.__name__ == "getaddrinfo"
            for host, port in read(*arguments, **named) if orders.notes_connections else ():
                if not (is_look_up and _is_allowed(host)):
                    _check_for(function, host, port)
            result = function(*arguments, **named)
            return _remembering(read(*arguments, **named), result) if is_look_up else result

        return wrapper

    return wrap


def _check_for(function: Any, host: str, port: int) -> None:
    """A program expects a database driver to fail with an error of the driver's own."""
    try:
        check(host, port)
    except ConnectionRefusedError as error:
        driver = sys.modules.get(str(getattr(function, "__module__", "")).partition(".")[0])
        if hasattr(driver, "OperationalError"):
            raise driver.OperationalError(error.strerror) from None  # type: ignore[union-attr]
        raise


async def _remembering(asked: Iterator[tuple[str, int]], pending: Any) -> Any:
    found = await pending
    for name, _ in asked:
        _remember(name, found)
    return found


def _read_loop_call(_: Any, /, *arguments: Any, **named: Any) -> Iterator[tuple[str, int]]:
    host, port = (*(each for each in arguments if not callable(each)), None, None)[:2]
    return _read_address((named.get("host", host), named.get("port", port)))


def _read_unix_call(
    _: Any, /, protocol_factory: Any, path: Any = None, **__: Any
) -> Iterator[tuple[str, int]]:
    return _read_address(path)


def _read_datagram_call(_: Any, /, *arguments: Any, **named: Any) -> Iterator[tuple[str, int]]:
    return _read_address(arguments[2] if len(arguments) > 2 else named.get("remote_addr"))


def _read_libpq_call(*arguments: Any, **named: Any) -> Iterator[tuple[str, int]]:
    text = next((each for each in arguments if isinstance(each, str)), named.get("conninfo", ""))
    if "psycopg.conninfo" in sys.modules:
        given = sys.modules["psycopg.conninfo"].conninfo_to_dict(text)
    else:
        given = sys.modules["psycopg2.extensions"].parse_dsn(text)

    def read(key: str) -> list[str]:
        return str(named.get(key) or given.get(key) or os.environ.get(f"PG{key.upper()}", "")).split(",")

    hosts, ports = read("hostaddr") if any(read("hostaddr")) else read("host"), read("port")
    if not any(hosts) and any(read("service")):  # its host is in a file that only libpq reads
        hosts = [f"the service {read('service')[0]}"]
    for host, port in zip(hosts, ports * len(hosts)):
        yield host if host.startswith("/") else _clean(host) or "localhost", _read_port(port) or 5432


def _read_mysql_call(_: Any, /, host: str = "", *__: Any, **named: Any) -> Iterator[tuple[str, int]]:
    yield _clean(host) or "localhost", _read_port(named.get("port")) or 3306


def _read_grpc_call(target: str, *_: Any, **__: Any) -> Iterator[tuple[str, int]]:
    if target.startswith("unix:"):
        yield name_unix_socket(re.sub(r"^unix:(//)?", "", target)), 0
    elif found := re.fullmatch(r"(?:dns:(?://[^/]*/)?|ipv[46]:)?(.*?)(?::(\d+))?", target):
        host = _clean(found[1])
        if is_loopback(host) or not os.environ.get("https_proxy", "").endswith(f":{orders.port}"):
            yield host, int(found[2] or 443)  # otherwise it asks the gate, as its proxy
