import json

import pytest

from oneturn_conformance.gate.capture.http.relay import announce, find_outer_gate
from oneturn_conformance.gate.exchange import Exchange
from wire_support import CHAT, MARKER, serve


@pytest.mark.parametrize("command", ["wire", "flow"])
def test_a_relayed_request_keeps_the_id_of_its_answer(command):
    with serve(MARKER) as server:
        outer = find_outer_gate(announce(command, server.url))
        answer = outer.relay(Exchange(7, "/v1/responses", {"input": MARKER}, "inner"))
        outer.relay(Exchange(8, "/v1/responses", {"input": "Go on", "previous_response_id": "inner"}))
        outer.relay(Exchange(9, CHAT, None, unreadable="cut short"))
    assert (outer.command, json.loads(answer.content)["id"]) == (command, "inner")
    broken = [id for entry in server.gate.conclude("").entries for id in entry.requirements]
    assert broken == ["WIRE-6", "WIRE-3", "WIRE-11"]


def test_nothing_is_relayed_beyond_loopback():
    assert find_outer_gate(announce("wire", "http://gate.invalid:80")) is None
