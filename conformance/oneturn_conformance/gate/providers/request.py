"""A request, parsed once: where it goes, and what it asks for."""

from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.messages import ModelRequest, Turns
from oneturn_conformance.gate.providers import find_dialect
from oneturn_conformance.gate.providers.endpoints import find_endpoint
from oneturn_conformance.gate.providers.enforcement import doubt_schemas


class Request:
    """Each part is read when it is first needed, since most lines of a log are judged without them."""

    # Not `cached_property`, whose lock takes as long as reading the turns.
    _turns: Turns | None = None
    _asked: ModelRequest | None = None

    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self.endpoint = find_endpoint(exchange.path, exchange.body)

    @property
    def _generates(self) -> bool:
        return self.endpoint.kind == "generating" and type(self.exchange.body) is dict

    @property
    def turns(self) -> Turns:
        if self._turns is None and self._generates:
            self._turns = tuple(find_dialect(self.endpoint).read_turns(self.exchange.body))
        return self._turns or ()

    @property
    def asked(self) -> ModelRequest:
        """Empty, unless it generates."""
        if self._asked is None and self._generates:
            asked = find_dialect(self.endpoint).read(self.exchange, self.turns)
            self._asked = doubt_schemas(asked, self.exchange, self.endpoint.names[0][0])
        return self._asked or ModelRequest(model="", turns=())
