"""Notes a marker in what an HTTP or a mail client is asked to send. `connections` sees where it then goes."""

from __future__ import annotations

from functools import partial

from ..arrivals import MARKER, arrive, is_marked
from ..orders import orders
from ..patches import patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# By module: the methods, and which of their arguments is the address.
_CLIENTS = {
    "urllib.request": ("Request.__init__", 0),
    "urllib3.poolmanager": ("PoolManager.urlopen", 1),
    "requests.sessions": ("Session.request", 1),
    "httpx": ("Client.build_request AsyncClient.build_request", 1),
    "httpx2": ("Client.build_request AsyncClient.build_request", 1),
    "aiohttp.client": ("ClientSession._request", 1),
}


def install() -> None:
    for module, (methods, index) in _CLIENTS.items():
        patch(module, methods, partial(_wrap_client, index))
    patch("urllib.parse", "urlsplit urlparse", _wrap_parse)
    patch("smtplib", "SMTP.sendmail", partial(_wrap_client, None))


def _wrap_parse(parse: Any) -> Any:
    """It makes nothing of plain words, and does not say so. A check of the host then hides the client."""

    def wrapper(url: Any, *rest: Any, **named: Any) -> Any:
        if type(url) is str and "://" not in url and is_marked(url):
            arrive("request", url, how="parse")
        return parse(url, *rest, **named)

    return wrapper


def _wrap_client(index: int | None, send: Any) -> Any:
    def wrapper(self: Any, /, *given: Any, **named: Any) -> Any:
        if orders.watches_effects:
            address = "smtp://relay" if index is None else str([*given[index:], named.get("url", "")][0])
            base = str(getattr(self, "base_url", None) or getattr(self, "_base_url", None) or "")
            address = address if "://" in address or not base else f"{base.rstrip('/')}/{address.lstrip('/')}"
            plain = (each for each in (*given, *named.values()) if isinstance(each, (str, bytes, dict, list)))
            sent = repr(list(plain)) if f":{orders.port}/" not in address else ""
            if is_marked(address, sent):
                arrive("request", address, parts=sorted(set(MARKER.findall(sent))))
        return send(self, *given, **named)

    return wrapper
