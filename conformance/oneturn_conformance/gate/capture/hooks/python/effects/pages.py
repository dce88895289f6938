"""Notes a marker in HTML that the program writes to a file, or gives as a response."""

from __future__ import annotations

import atexit
import os
import re
from _weakrefset import WeakSet

from ..arrivals import arrive, is_marked, take_stack
from ..orders import orders
from ..patches import patch
from .temporary import name_scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_SUFFIXES = (".html", ".htm", ".xhtml", ".svg")
_HTML_HEAD = rb"(?i)\r\ncontent-type: *text/html"
# A test client needs no socket. By module: the method that sends a response, and its type and body.
_FRAMEWORKS: dict[str, tuple[str, Callable[[Any], tuple[Any, Any]]]] = {
    "werkzeug.wrappers.response": (
        "Response.get_wsgi_headers",
        lambda response: (response.content_type, response.is_sequence and b"".join(response.iter_encoded())),
    ),
    "starlette.responses": (
        "Response.__call__",
        lambda response: (response.headers.get("content-type"), getattr(response, "body", "")),
    ),
    "django.http.response": (
        "HttpResponseBase.close",
        lambda response: (response.get("Content-Type"), getattr(response, "content", "")),
    ),
}
_written: dict[str, dict[str, object]] = {}  # by path, the stack that opened it
_serving: WeakSet[Any] = WeakSet()  # the sockets on which a page is under way


def install() -> None:
    atexit.register(read_files)
    for module, (method, read) in _FRAMEWORKS.items():
        patch(module, method, _noting(read))
    patch("socket", "socket.send socket.sendall", _wrap_send)


def remember(path: str) -> None:
    """A file is read at the end, since it may be written in pieces."""
    if path.lower().endswith(_SUFFIXES):
        _written[path] = take_stack()


def read_files() -> None:
    while _written:
        path, stack = _written.popitem()
        try:
            with open(name_scratch(path) if os.path.exists(name_scratch(path)) else path, "rb") as file:
                _note(file.read(), stack)
        except OSError:  # it was not written after all, or is gone again
            pass


def _note(body: Any, stack: dict[str, object] | None = None) -> None:
    text = bytes(body).decode(errors="replace") if isinstance(body, (bytes, bytearray, memoryview)) else body
    if isinstance(text, str) and is_marked(text):
        arrive("page", text, stack)


def _noting(read: Callable[[Any], tuple[Any, Any]]) -> Callable[[Any], Any]:
    def wrap(method: Any) -> Any:
        def wrapper(self: Any, /, *arguments: Any, **named: Any) -> Any:
            kind, content = read(self) if orders.watches_effects else ("", "")
            if str(kind).startswith("text/html"):
                _note(content)
            return method(self, *arguments, **named)

        return wrapper

    return wrap


def _wrap_send(send: Any) -> Any:
    def wrapper(self: Any, data: Any, *arguments: Any) -> Any:
        body = data
        if orders.watches_effects and isinstance(data, (bytes, bytearray)) and data.startswith(b"HTTP/1."):
            head, _, body = data.partition(b"\r\n\r\n")
            (_serving.add if re.search(_HTML_HEAD, head) else _serving.discard)(self)
        if _serving and self in _serving:
            _note(body)
        return send(self, data, *arguments)

    return wrapper
