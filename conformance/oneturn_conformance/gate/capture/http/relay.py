"""Hands requests on to a gate around this process, so that a gate inside it hides nothing from that one."""

import json
import re
from collections.abc import Mapping
from urllib.parse import parse_qs, quote, urlencode

from attrs import evolve, frozen

from oneturn_conformance.core.compact import write
from oneturn_conformance.gate.capture.hooks.channel import read_caller, write_caller
from oneturn_conformance.gate.exchange import Exchange, Response

VARIABLE = "ONETURN_GATE"
_ANSWER_ID = "oneturn-answer-id"  # both gates must know an answer by one id, to follow a marker through it
_CALLER = "oneturn-caller"


@frozen
class OuterGate:
    command: str
    port: int

    def relay(self, exchange: Exchange) -> Response:
        """Raises OSError or HTTPException."""
        from http.client import HTTPConnection  # slow to load, and few runs have a gate inside a gate

        body = exchange.body
        content = b"?" if exchange.unreadable else body.encode() if type(body) is str else write(body)
        known = {_ANSWER_ID: exchange.answer_id, _CALLER: write_caller(exchange.caller)}
        query = f"{exchange.query}&{urlencode({name: json.dumps(value) for name, value in known.items()})}"
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            method, sent = ("GET", None) if exchange.only_reads else ("POST", content)
            connection.request(method, f"{quote(exchange.path or '/', '/:')}?{query}", sent)
            answer = connection.getresponse()
            headers = tuple(each for each in answer.getheaders() if not each[0].startswith("content-"))
            return Response(answer.read(), answer.getheader("content-type", ""), answer.status, headers)
        finally:
            connection.close()


def announce(command: str, url: str) -> dict[str, str]:
    return {VARIABLE: f"{command} {url}"}


def find_outer_gate(environment: Mapping[str, str]) -> OuterGate | None:
    """Only on loopback, whatever the variable says."""
    match = re.fullmatch(r"(wire|flow) http://127\.0\.0\.1:(\d{1,5})", environment.get(VARIABLE, ""))
    return OuterGate(match[1], int(match[2])) if match else None


def restore(exchange: Exchange) -> Exchange:
    """With what the inner gate knew of it, if it was relayed."""
    if f"&{_ANSWER_ID}=" not in exchange.query:
        return exchange
    query = parse_qs(exchange.query)
    caller = read_caller(json.loads(query[_CALLER][-1])) if _CALLER in query else exchange.caller
    return evolve(exchange, answer_id=json.loads(query[_ANSWER_ID][-1]), caller=caller)
