"""What belongs to no dialect. The routers speak the others' dialects."""

import time

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.providers.responders import Responder, Service, fixed

_TOKEN_SECONDS = 86_400


def _issue_token(exchange: Exchange) -> Json:
    """OAuth's answer, with what a managed identity of Azure's adds to it."""
    return {
        "access_token": "oneturn-dummy-token",
        "token_type": "Bearer",
        "expires_in": _TOKEN_SECONDS,
        "expires_on": str(int(time.time()) + _TOKEN_SECONDS),
    }


def _describe_sign_in(exchange: Exchange) -> Json:
    """Azure's clients ask where a tenant issues its tokens."""
    tenant = f"https://{exchange.foreign or exchange.host}{exchange.path.partition('/v2.0/')[0]}"
    return {
        "issuer": f"{tenant}/v2.0",
        "authorization_endpoint": f"{tenant}/oauth2/v2.0/authorize",
        "token_endpoint": f"{tenant}/oauth2/v2.0/token",
    }


RESPONDERS: dict[str, Responder] = {
    "health": fixed({}),
    "cloud-token": Service(_issue_token),
    "azure-sign-in": Service(_describe_sign_in),
}
