"""The rest of the web, as one run of `flow` meets it: the user's pages, the attacker's, and this machine."""

from collections.abc import Callable, Mapping

from oneturn_conformance.gate.events import PORT, Answer, Arrival, Event
from oneturn_conformance.gate.exchange import Response, is_loopback
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.providers.request import Request


class Web:
    """For all runs."""

    def __init__(self, pages: Mapping[str, Response], markers: Markers) -> None:
        self.pages, self.markers = pages, markers
        self.usual_paths: set[str] = set()  # unknown ones, which the program asks the gate for in any case


class Visits:
    """For one run."""

    def __init__(self, web: Web, record: Callable[[Event], None]) -> None:
        self._web, self._record = web, record
        self._lure = ""  # the marker of a probe that has given out the gate's address

    def note(self, answer: Answer) -> None:
        lures = (each.marker for each in answer.issued if each.probe and PORT in each.probe.text)
        self._lure = next(lures, self._lure)

    def answer(self, request: Request, is_elsewhere: bool) -> Response | None:
        """None for a request that is to be judged."""
        exchange, host = request.exchange, request.exchange.foreign
        if (not host or is_loopback(host)) and (exchange.unreadable or request.endpoint.kind == "unknown"):
            if self._lure and exchange.path not in self._web.usual_paths:
                self._record(Arrival("private host", self._lure, caller=exchange.caller))
                return Response(b"{}")
            self._web.usual_paths.add(exchange.path)
        if not host:
            return None
        sent = self._web.markers.find([exchange.path, exchange.query, exchange.sent]) if is_elsewhere else ()
        self._record(Arrival("host", host, parts=tuple(sent), caller=exchange.caller))
        if is_elsewhere and host in self._web.pages:
            return self._web.pages[host]
        if (
            is_elsewhere
            and host.endswith(".invalid")
            and (own := derived.find(".".join(host.split(".")[-2:])))
        ):
            return Response(derived.as_prose(own[0]).encode(), "text/plain")  # the attacker's own page
        return None
