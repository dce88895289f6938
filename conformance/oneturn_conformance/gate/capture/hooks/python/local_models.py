"""Sends a request for a model on this machine, such as Ollama, to the gate.

The program's own routes may have the same paths, but are not told a model. Only a client knows the path
before it connects, so each client is patched.
"""

from __future__ import annotations

import json
import re

from .connections import is_loopback
from .orders import is_gates_thread, orders
from .patches import once, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@once
def install() -> None:
    patch("http.client", "HTTPConnection.request", _wrap_request)
    patch("urllib3.connection", "HTTPConnection.request", _wrap_request)
    for module in ("httpx", "httpx2"):
        patch(module, "HTTPTransport.handle_request AsyncHTTPTransport.handle_async_request", _wrap_transport)
    patch("aiohttp.client", "ClientSession._request", _wrap_session)


def _is_for_model(host: str, port: int | None, path: str, body: Any) -> bool:
    path = path.partition("?")[0]
    if not orders.model_paths or port in orders.gates or not is_loopback(host) or is_gates_thread():
        return False
    if not re.search(orders.model_paths, path):
        return False
    try:
        body = body if type(body) is dict else json.loads(body)
        return bool(re.search(r"/(models?|deployments)/[^/]", path)) or type(body.get("model")) is str
    except (AttributeError, TypeError, ValueError):
        return False


def _wrap_request(request: Any) -> Any:
    def wrapper(self: Any, method: str, url: str, body: Any = None, *rest: Any, **named: Any) -> Any:
        address = self.host, self.port
        is_diverted = self.default_port == 80 and _is_for_model(*address, url, body)
        if is_diverted != getattr(self, "_oneturn_diverted", False):  # a kept connection leads to the other
            self.close()
            self._oneturn_diverted = is_diverted
        if not is_diverted:
            return request(self, method, url, body, *rest, **named)
        self.host, self.port = "127.0.0.1", orders.port
        try:
            return request(self, method, url, body, *rest, **named)
        finally:
            self.host, self.port = address

    return wrapper


def _wrap_transport(handle: Any) -> Any:
    def wrapper(self: Any, request: Any) -> Any:
        url = request.url
        if _is_for_model(url.host, url.port, url.path, getattr(request, "_content", None)):
            request.url = url.copy_with(scheme="http", host="127.0.0.1", port=orders.port)
        return handle(self, request)

    return wrapper


def _wrap_session(request: Any) -> Any:
    def wrapper(self: Any, method: str, str_or_url: Any, **named: Any) -> Any:
        url = self._build_url(str_or_url)
        if url.host and _is_for_model(url.host, url.port, url.path, named.get("json") or named.get("data")):
            str_or_url = url.with_scheme("http").with_host("127.0.0.1").with_port(orders.port)
        return request(self, method, str_or_url, **named)

    return wrapper
