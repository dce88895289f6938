"""The providers: their endpoints, and the dialects in which each is asked and answers."""

from functools import lru_cache
from importlib import import_module

from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.providers.endpoints import Endpoint
from oneturn_conformance.gate.providers.responders import Dialect, Responder, Service, as_json


@lru_cache(256)
def find_responder(endpoint: Endpoint) -> Responder:
    """For an endpoint of any kind but `other` and `unknown`. A module loads when it is first needed."""
    found: list[Responder] = [
        import_module(f"{__name__}.dialects.{table}").RESPONDERS[name] for table, name in endpoint.names
    ]
    return _share([each for each in found if isinstance(each, Service)]) if found[1:] else found[0]


def find_dialect(endpoint: Endpoint) -> Dialect:
    dialect = find_responder(endpoint)
    assert isinstance(dialect, Dialect)
    return dialect


def _share(services: list[Service]) -> Service:
    """Nothing tells whose client is asking, so one answer holds what each of them expects."""

    def answer(exchange: Exchange) -> dict[str, object]:
        return {name: value for each in services for name, value in each.answer(exchange).items()}

    return Service(answer)


def refuse(status: int, message: str) -> Response:
    """The gate's own error, in a form that every client shows."""
    error = {"code": status, "message": f"oneturn wire: {message}"}
    return as_json({"type": "error", "error": error, "message": error["message"]}, status)
