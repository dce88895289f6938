"""A request, parsed once: where it goes, and what it asks for."""

from functools import cached_property

from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.messages import ModelRequest
from oneturn_conformance.gate.providers import find_dialect
from oneturn_conformance.gate.providers.endpoints import find_endpoint
from oneturn_conformance.gate.providers.enforcement import doubt_schemas


class Request:
    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self.endpoint = find_endpoint(exchange.path, exchange.body)

    @cached_property
    def asked(self) -> ModelRequest:
        """Empty, unless it generates. Most lines of a log are judged without it."""
        if self.endpoint.kind == "generating" and type(self.exchange.body) is dict:
            asked = find_dialect(self.endpoint).read(self.exchange)
            return doubt_schemas(asked, self.exchange, self.endpoint.names[0][0])
        return ModelRequest(model="", turns=())
