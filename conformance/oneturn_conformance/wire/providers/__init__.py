"""One module for each provider. Field names follow the type definitions of the makers' own SDKs."""

import re
from collections.abc import Mapping
from functools import lru_cache

from oneturn_conformance.wire.exchange import Exchange, Response, clean_path
from oneturn_conformance.wire.providers import anthropic, gemini, ollama, openai
from oneturn_conformance.wire.providers.base import Dialect, Endpoint, Service, as_json

PROVIDERS = (openai.PROVIDER, anthropic.PROVIDER, gemini.PROVIDER, ollama.PROVIDER)

DUMMY_KEY = "oneturn-dummy-key"
_ROUTES = [
    (r"^/|/health", Service("listing")),
    *(route for provider in PROVIDERS for route in provider.routes.items()),
]
_PRECEDENCE = ("generating", "look-up", "listing", "storage")


@lru_cache(1024)
def find_endpoint(target: str) -> Endpoint | None:
    """Only the end of a path counts, since gateways and base URLs put their own prefix in front."""
    path = clean_path(target)
    matches = [
        (
            _PRECEDENCE.index("generating" if isinstance(endpoint, Dialect) else endpoint.kind),
            match.start(),
            endpoint,
        )
        for pattern, endpoint in _ROUTES
        if (match := re.search(rf"({pattern})\Z", path))
    ]
    if not matches:
        return None
    best = min(match[:2] for match in matches)
    first, *others = (endpoint for *rank, endpoint in matches if tuple(rank) == best)
    if others and isinstance(first, Service):
        return _share([each for each in (first, *others) if isinstance(each, Service)])
    return first


def _share(services: list[Service]) -> Service:
    """Nothing tells whose client is asking, so one answer holds what each of them expects."""

    def headers(exchange: Exchange) -> dict[str, str]:
        return {name: value for each in services for name, value in each.headers(exchange).items()}

    answer = {name: value for each in reversed(services) for name, value in each.answer.items()}
    return Service(services[0].kind, answer, headers)


def refuse(status: int, message: str) -> Response:
    """The gate's own error, in a form that every client shows."""
    error = {"code": status, "message": f"oneturn wire: {message}"}
    return as_json({"type": "error", "error": error}, status)


def redirect(url: str, current: Mapping[str, str]) -> dict[str, str]:
    """The variables that send model clients to the stand-in, given those that are set now."""
    direct = [host for name in ("no_proxy", "NO_PROXY") for host in current.get(name, "").split(",") if host]
    no_proxy = "*" if "*" in direct else ",".join(dict.fromkeys([*direct, "127.0.0.1"]))
    changed = dict.fromkeys(("no_proxy", "NO_PROXY"), no_proxy)
    for provider in PROVIDERS:
        # Libraries disagree on which variable wins, so all are set.
        changed |= {name: url + suffix for name, suffix in provider.urls.items()}
        changed |= dict.fromkeys(provider.keys, DUMMY_KEY)
        if_set = (provider.urls_if_set, url), (provider.keys_if_set, DUMMY_KEY), (provider.proxies, "")
        changed |= {name: value for names, value in if_set for name in names if name in current}
    return changed
