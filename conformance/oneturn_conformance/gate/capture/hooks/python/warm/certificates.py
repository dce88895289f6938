"""Puts off loading the gate's bundle of certificates until TLS is used, which most runs never do.

A client loads it several times as it is made, and that is a third of a warm run.
"""

from __future__ import annotations

import os

from ..orders import orders
from ..patches import patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PENDING = "_oneturn_pending"


def install() -> None:
    patch("ssl", "SSLContext.load_verify_locations", _wrap_load)
    patch(
        "ssl",
        "SSLContext.wrap_socket SSLContext.wrap_bio SSLContext.get_ca_certs SSLContext.cert_store_stats",
        _wrap_use,
    )


def _wrap_load(load: Any) -> Any:
    def wrapper(self: Any, cafile: Any = None, capath: Any = None, cadata: Any = None) -> Any:
        if type(cafile) is str and os.path.dirname(cafile) == orders.cache and not (capath or cadata):
            return vars(self).setdefault(_PENDING, []).append(lambda: load(self, cafile))
        return load(self, cafile, capath, cadata)

    return wrapper


def _wrap_use(use: Any) -> Any:
    def wrapper(self: Any, /, *arguments: Any, **named: Any) -> Any:
        for load in vars(self).get(_PENDING, ()):
            load()
        vars(self).pop(_PENDING, None)
        return use(self, *arguments, **named)

    return wrapper
