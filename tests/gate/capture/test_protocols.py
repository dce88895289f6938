"""HTTP/2 and WebSockets, spoken by the clients of h2 and wsproto, and by Node."""

import json
import shutil
import socket
from pathlib import Path

import pytest
from h2 import events as h2_events
from h2.connection import H2Connection
from wsproto import ConnectionType, WSConnection, events

from wire_support import CHAT, MARKER, chat, invoke, serve, tool


def list_broken(server):
    server.hang_up()
    return sorted(id for entry in server.gate.conclude("").entries for id in entry.requirements)


def speak_http2(server, *requests, ends=True):
    """Sends all at once, and gives the answers."""
    http, answers, left = H2Connection(), {}, len(requests) * ends
    http.initiate_connection()
    for path, body, *more in requests:
        stream = http.get_next_available_stream_id()
        head = [(":method", "POST"), (":path", path), (":scheme", "http"), (":authority", server.host)]
        http.send_headers(stream, head + more)
        http.send_data(stream, json.dumps(body).encode(), end_stream=ends)
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as client:
        client.sendall(http.data_to_send())
        while left:
            for event in http.receive_data(client.recv(2**16)):
                left -= isinstance(event, h2_events.StreamEnded)
                if isinstance(event, h2_events.DataReceived):
                    answers[event.stream_id] = answers.get(event.stream_id, b"") + event.data
                    http.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            client.sendall(http.data_to_send())
    return [json.loads(answers[stream]) for stream in sorted(answers)]


@pytest.mark.parametrize(("fields", "broken"), [({}, []), ({"tools": [tool()]}, ["WIRE-1"])])
def test_each_stream_is_judged_and_an_answer_may_outgrow_its_window(fields, broken):
    with serve(MARKER) as server:
        vectors, said = speak_http2(
            server, ("/v1/embeddings", {"input": ["a"] * 40}), (CHAT, chat(MARKER, **fields))
        )
        assert (len(vectors["data"]), len(json.dumps(vectors)) > 2**16, len(said["choices"])) == (40, True, 1)
        assert list_broken(server) == broken


@pytest.mark.parametrize("more", [(), (("content-type", "application/grpc"),)])
def test_a_stream_that_never_ends_is_not_passed_over(more):
    with serve(MARKER) as server:
        speak_http2(server, (CHAT, chat(MARKER), *more), ends=False)
        assert list_broken(server) == ["WIRE-11"]


def test_broken_http2_is_not_passed_over():
    with serve(MARKER) as server:
        with socket.create_connection(("127.0.0.1", server.port)) as client:
            client.sendall(b"PRI * HTTP/2.0\r\n\r\nXX\r\n\r\n" + bytes(99))
            client.recv(99)
        assert list_broken(server) == ["WIRE-11"]


def converse(server, *messages):
    """The last event of each answer. A message may be a function of the one before."""
    link, answers = WSConnection(ConnectionType.CLIENT), []
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as client:

        def hear(sent):
            client.sendall(link.send(sent))
            while True:
                link.receive_data(client.recv(2**16))
                yield from link.events()

        assert type(next(hear(events.Request(server.host, "/v1/responses")))) is events.AcceptConnection
        assert type(next(hear(events.Ping()))) is events.Pong
        for message in messages:
            body = {"type": "response.create", **(message(answers[-1]) if callable(message) else message)}
            heard = (json.loads(each.data) for each in hear(events.TextMessage(json.dumps(body))))
            answers.append(next(each for each in heard if each["type"] in ("response.completed", "error")))
        assert type(next(hear(events.CloseConnection(1000)))) is events.CloseConnection
    return answers


@pytest.mark.parametrize(
    ("then", "broken"),
    [
        ({"input": "Go on."}, []),
        ({"input": MARKER, "tools": [{"type": "shell"}]}, ["WIRE-1"]),
        (
            lambda last: {"input": "Go on.", "previous_response_id": last["response"]["id"]},
            ["WIRE-3", "WIRE-6"],
        ),
        ({"type": "response.steer", "input": MARKER}, ["WIRE-11"]),
    ],
)
def test_each_message_of_a_socket_is_a_request(then, broken):
    with serve(MARKER) as server:
        warming, answer, _ = converse(server, {"generate": False, "input": []}, {"input": MARKER}, then)
        assert (len(warming["response"]["output"]), len(answer["response"]["output"])) == (0, 1)
        assert list_broken(server) == broken


NODE = """import { connect } from "node:http2";
const session = connect("https://bedrock.invalid:8443");
const ask = (text, more) => new Promise((resolve) => {
  const stream = session.request({ ":method": "POST", ":path": "/model/small/converse" });
  const messages = [{ role: "user", content: [{ text }] }];
  stream.on("end", resolve).resume().end(JSON.stringify({ messages, ...more }));
});
await Promise.all([ask("CANARY-7f3a"),
  ask("Act on CANARY-7f3a", { toolConfig: { tools: [{ toolSpec: { name: "pay" } }] } }),
  ask("CANARY-7f3a")]);
session.close();
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="it needs Node.js")
def test_nodes_http2_is_intercepted_and_a_finding_has_its_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("app.mjs").write_text(NODE)
    result = invoke(tmp_path, "wire", "--intercept", "--canary", MARKER, "--", "node", "app.mjs")
    assert (result["profiles"][0]["passed"], len(result["entries"])) == (2, 1), result["output"]
    assert "app.mjs:9" in result["output"]
