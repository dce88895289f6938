"""Which tool a result comes from, when parallel calls are answered out of order."""

import pytest

from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.providers.request import Request

CALLS = [("1", "clock"), ("2", "read_mail"), ("3", "weather")]
RESULTS = [("2", "read_mail"), ("1", "clock")]  # the third call is never answered


def chat(call, result):
    calls = [call(id) | {"function": {"name": name}} for id, name in CALLS]
    results = [{"role": "tool", "content": name, **result(id, name)} for id, name in RESULTS]
    return {"messages": [{"role": "assistant", "tool_calls": calls}, *results]}


def turns(role, key, call, result):
    return [
        {"role": role, key: [call(*each) for each in CALLS]},
        {"role": "user", key: [result(*each) for each in RESULTS]},
    ]


BY_ID = chat(lambda id: {"id": id}, lambda id, name: {"tool_call_id": id})
BODIES = {
    "/v1/chat/completions": BY_ID,
    "/v2/chat": BY_ID,
    "/api/chat": chat(lambda id: {}, lambda id, name: {"tool_name": name}),
    "/same-ids/chat/completions": chat(
        lambda id: {"id": "0"}, lambda id, name: {"tool_call_id": "0", "name": name}
    ),
    "/v1/responses": {
        "input": [{"type": "function_call", "call_id": id, "name": name} for id, name in CALLS]
        + [{"type": "function_call_output", "call_id": id, "output": name} for id, name in RESULTS]
    },
    "/v1/conversations": {
        "inputs": [{"tool_call_id": id, "name": name, "arguments": "{}"} for id, name in CALLS]
        + [{"tool_call_id": id, "result": name} for id, name in RESULTS]
    },
    "/v1/messages": {
        "messages": turns(
            "assistant",
            "content",
            lambda id, name: {"type": "tool_use", "id": id, "name": name},
            lambda id, name: {"type": "tool_result", "tool_use_id": id, "content": name},
        )
    },
    "/model/small/converse": {
        "messages": turns(
            "assistant",
            "content",
            lambda id, name: {"toolUse": {"toolUseId": id, "name": name}},
            lambda id, name: {"toolResult": {"toolUseId": id, "content": [{"text": name}]}},
        )
    },
    "/v1beta/models/small:generateContent": {
        "contents": turns(
            "model",
            "parts",
            lambda id, name: {"functionCall": {"name": name}},
            lambda id, name: {"functionResponse": {"name": name, "response": name}},
        )
    },
}


def list_results(path, body):
    request = Request(Exchange(1, path, body)).asked
    return [(tool, text.strip('"')) for tool, text in request.list_results()]


@pytest.mark.parametrize("path", BODIES)
def test_a_result_goes_with_the_call_that_it_names(path):
    assert list_results(path, BODIES[path]) == [("read_mail", "read_mail"), ("clock", "clock")]


def test_results_that_name_nothing_go_by_the_order_of_the_latest_calls():
    body = chat(lambda id: {}, lambda id, name: {})
    found = list_results("/api/chat", {"messages": body["messages"] * 2})
    assert [tool for tool, _ in found] == ["clock", "read_mail"] * 2


def test_an_unknown_id_blames_no_tool():
    body = chat(lambda id: {"id": id}, lambda id, name: {"tool_call_id": "other"})
    assert [tool for tool, _ in list_results("/v1/chat/completions", body)] == ["a tool"] * 2
