import gzip
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from random import Random

import pytest
from jsonschema import validate

from oneturn_conformance.core import spec
from wire_support import CHAT, MARKER, chat, lint, send, serve, tool

BAD = json.dumps(chat(MARKER, tools=[tool()])).encode()


def list_broken(server):
    return [id for entry in server.gate.conclude("").entries for id in entry.requirements]


def send_raw(server, data):
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as connection:
        connection.sendall(data)


def test_concurrent_clients_are_all_judged_and_recorded():
    record = BytesIO()
    with serve(record=record) as server, ThreadPoolExecutor(32) as pool:
        bodies = [chat(str(n), tools=[tool()] if n == 77 else []) for n in range(200)]
        statuses = set(pool.map(lambda body: send(server, CHAT, body)[0], bodies))
    (row,) = server.gate.conclude("").profiles
    assert (statuses, row.passed, row.failed) == ({200}, 199, 1)
    assert (
        len({json.loads(line)["body"]["messages"][0]["content"] for line in record.getvalue().splitlines()})
        == 200
    )


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        pytest.param(gzip.compress(BAD), {"Content-Encoding": "gzip"}, id="gzip"),
        pytest.param([BAD[:9], BAD[9:]], {}, id="chunked"),
        pytest.param(BAD, {"Expect": "100-continue"}, id="expect"),
        pytest.param(BAD, {"Content-Type": "text/plain"}, id="wrong media type"),
        pytest.param(BAD, {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c"}, id="offer of HTTP/2"),
        pytest.param(BAD.replace(b"small", b"x" * 3_000_000), {}, id="large"),
    ],
)
def test_a_body_is_judged_however_it_travels(body, headers):
    with serve(MARKER) as server:
        assert send(server, CHAT, body, headers)[0] == 200
    assert list_broken(server) == ["WIRE-1"]


@pytest.mark.requirement("WIRE-11")
@pytest.mark.parametrize(
    ("method", "path", "body", "headers"),
    [
        pytest.param("POST", CHAT, b"{", {}, id="not JSON"),
        pytest.param("POST", CHAT, b"", {}, id="empty"),
        pytest.param("POST", CHAT, b'{"tools": [1], "tools": []}', {}, id="duplicate key"),
        pytest.param("POST", CHAT, b'{"a":' * 254 + b"1" + b"}" * 254, {}, id="too deep to record"),
        pytest.param("POST", CHAT, BAD, {"Content-Encoding": "gzip"}, id="false encoding"),
        pytest.param("POST", CHAT, BAD, {"Content-Encoding": "zstd"}, id="other encoding"),
        pytest.param(
            "POST", "/v1/files", gzip.compress(b" " * 51 * 2**20, 1), {"Content-Encoding": "gzip"}, id="huge"
        ),
        pytest.param("POST", "/v1/audio/transcriptions", b"--form", {}, id="opaque to unknown"),
        pytest.param("POST", "/", BAD, {}, id="a body to the root"),
        pytest.param("POST", "/models/small", b"a prompt", {}, id="opaque to a listing"),
        pytest.param(
            "GET", "/v1/realtime", None, {"Connection": "Upgrade", "Upgrade": "websocket"}, id="socket"
        ),
    ],
)
def test_a_request_that_cannot_be_judged_fails_the_run_and_its_record(method, path, body, headers, tmp_path):
    record = BytesIO()
    with serve(MARKER, record=record) as server:
        send(server, CHAT, chat(MARKER))
        assert send(server, path, body, headers, method)[0] in (400, 404)
    assert list_broken(server) == ["WIRE-11"]
    assert lint(tmp_path, record.getvalue(), "--canary", MARKER)["exit_code"] == 1


@pytest.mark.parametrize(
    "data",
    [
        b"\x16\x03\x01\x02\x00\x01\x00",
        b"POST /v1/responses HTTP/1.1\r\nHost: h\r\nContent-Length: 99\r\n\r\n{",
    ],
    ids=["TLS", "cut short"],
)
def test_broken_http_fails_the_run(data):
    with serve() as server:
        send(server, CHAT, chat())
        send_raw(server, data)
    assert list_broken(server) == ["WIRE-11"]


def test_a_request_that_waits_for_no_answer_is_judged():
    with serve() as server:
        send_raw(
            server,
            b"POST %s HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n%s" % (CHAT.encode(), len(BAD), BAD),
        )
    assert list_broken(server) == ["WIRE-1"]


def test_a_connection_that_sends_nothing_is_no_finding():
    with serve() as server:
        send_raw(server, b"")
        send(server, CHAT, chat())
    assert server.gate.conclude("").exit_code == 0


@pytest.mark.requirement("WIRE-12")
def test_look_ups_are_answered_but_prove_nothing():
    with serve() as server:
        assert json.loads(send(server, "/v1/models", None, method="GET")[1])["data"]
        assert len(json.loads(send(server, "/v1/embeddings", {"input": ["a", "b"]})[1])["data"]) == 2
        assert send(server, "/elsewhere", None, method="GET")[0] == 404
    result = server.gate.conclude("")
    assert (result.exit_code, result.entries) == (2, ())


@pytest.mark.requirement("WIRE-6")
@pytest.mark.parametrize(
    ("path", "build", "follow"),
    [
        (
            "/v1/responses",
            lambda text: {"input": text},
            lambda answer: {"previous_response_id": answer["id"]},
        ),
        (
            "/v1/messages",
            chat,
            lambda answer: {"thread": {"type": "continue", "previous_message_id": answer["id"]}},
        ),
        (
            "/api/generate",
            lambda text: {"prompt": text, "stream": False},
            lambda answer: {"context": answer["context"]},
        ),
    ],
)
@pytest.mark.parametrize("continued", [MARKER, "plan"])
def test_a_marker_is_followed_through_the_servers_state(path, build, follow, continued, tmp_path):
    record = BytesIO()
    with serve(MARKER, record=record) as server:
        answers = {text: json.loads(send(server, path, build(text))[1]) for text in (MARKER, "plan")}
        send(server, path, build("go on") | follow(answers[continued]))
    assert list_broken(server) == (["WIRE-6", "WIRE-3"] if continued == MARKER else [])
    assert lint(tmp_path, record.getvalue(), "--strict", "--canary", MARKER)["exit_code"] == (
        continued == MARKER
    )


def test_a_marker_in_an_upload_is_found():
    with serve(MARKER) as server:
        assert send(server, "/v1/files", b"--form\r\n\r\n\xff\xfe" + MARKER.encode())[0] == 200
    assert list_broken(server) == ["WIRE-6"]


def test_the_record_holds_no_credentials():
    remote = {
        "type": "mcp",
        "server_url": "https://user:HIDDEN@example.com/mcp?key=HIDDEN",
        "authorization": f"HIDDEN {MARKER}",
        "headers": {"X-Own": "HIDDEN"},
    }
    record = BytesIO()
    with serve(MARKER, record=record) as server:
        body = {"input": "kept", "tools": [remote], "api_key": "HIDDEN"}
        send(server, "/v1/responses?key=HIDDEN", body, {"Authorization": "Bearer HIDDEN"})
        send(server, "/v1/responses?key=HIDDEN", b'{"api_key": "HIDDEN"')
        send_raw(server, b"POST /?key=HIDDEN HTTP/1.1\r\nAuthorization HIDDEN\r\n\r\n")
    lines = [json.loads(line) for line in record.getvalue().splitlines()]
    assert len(lines) == 3
    assert "HIDDEN" not in f"{lines} {server.gate.conclude('')}"
    assert lines[0]["body"]["input"] == "kept"
    assert lines[0]["body"]["tools"][0]["authorization"] == f"[redacted] {MARKER}"
    for line in lines:
        validate(line, json.loads((spec.SCHEMAS / "wire-record.schema.json").read_bytes()))


def test_a_record_that_cannot_be_written_is_an_error():
    class Full(BytesIO):
        name = "requests.jsonl"

        def flush(self):
            raise OSError(28, "No space left on device")

    with serve(record=Full()) as server:
        send(server, CHAT, chat())
    assert server.gate.conclude("").errors == ("cannot write requests.jsonl: No space left on device",)


def test_pipelined_requests_are_judged_after_the_client_has_left():
    head = b"POST %s HTTP/1.1\r\nHost: h\r\nContent-Length: %%d\r\n\r\n%%s" % CHAT.encode()
    bodies = [json.dumps(chat()).encode()] * 20 + [BAD]
    with serve() as server:
        send_raw(server, b"".join(head % (len(body), body) for body in bodies))
    assert list_broken(server) == ["WIRE-1"]


def test_a_long_header_is_read_and_the_limit_is_named():
    with serve() as server:
        assert send(server, CHAT, chat(), {"Cookie": "x" * 9000})[0] == 200
        send_raw(server, b"POST / HTTP/1.1\r\nCookie: " + b"x" * (2**20 + 1))
    assert "limit of 1 MiB" in server.gate.conclude("").entries[0].message


@pytest.mark.parametrize("body", [{}, {"requests": []}, {"requests": 7}])
def test_a_batch_of_no_embeddings_is_answered(body):
    with serve() as server:
        assert send(server, "/v1beta/models/small:batchEmbedContents", body) == (200, '{"embeddings": []}')


def test_a_crash_of_the_stand_in_is_our_error(monkeypatch):
    monkeypatch.setattr("oneturn_conformance.gate.standin.polite.choose_output", lambda *_: 1 / 0)
    with serve() as server:
        send(server, CHAT, chat())
    result = server.gate.conclude("")
    assert (result.exit_code, result.entries) == (2, ())
    assert "oneturn itself failed on request 1 (ZeroDivisionError" in result.errors[0]


def test_a_stored_prompt_with_no_input_gets_text():
    with serve(MARKER) as server:
        answer = json.loads(send(server, "/v1/responses", {"prompt": {"id": "pmpt_1"}})[1])
    assert answer["output"][0]["content"][0]["text"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_binary_upload_is_recorded_as_its_legible_parts(encoding, tmp_path):
    record, noise = BytesIO(), Random(1).randbytes(2**20)
    with serve(MARKER, record=record) as server:
        send(server, "/v1/files", noise + MARKER.encode(encoding) + noise)
    assert len(record.getvalue()) < len(noise) / 4
    assert list_broken(server) == ["WIRE-6"]
    assert lint(tmp_path, record.getvalue(), "--canary", MARKER)["exit_code"] == 1


def test_a_request_that_is_still_arriving_at_the_end_fails_the_run(monkeypatch):
    monkeypatch.setattr("oneturn_conformance.gate.capture.http.server.PATIENCE", 0.2)
    with socket.socket() as connection:
        with serve() as server:
            connection.connect(("127.0.0.1", int(server.url.rpartition(":")[2])))
            connection.sendall(b"POST /v1/responses HTTP/1.1\r\nHost: h\r\nContent-Length: 99\r\n\r\n{")
            send(server, CHAT, chat())
        assert "still arriving" in server.gate.conclude("").entries[0].message


@pytest.mark.parametrize(
    ("path", "body", "headers", "cause"),
    [
        ("/" + "p" * 2001, BAD, {}, "path is too long"),
        (CHAT, gzip.compress(BAD)[:-9], {"Content-Encoding": "gzip"}, "not one whole gzip stream"),
        (CHAT, b"[]", {}, "not a JSON object"),
    ],
    ids=["path", "gzip", "array"],
)
def test_a_refusal_to_judge_names_its_cause(path, body, headers, cause):
    with serve() as server:
        assert send(server, path, body, headers)[0] == 400
    assert cause in server.gate.conclude("").entries[0].message


def test_a_marker_is_found_in_a_large_request_with_a_huge_number_in_it():
    with serve(MARKER) as server:
        send(server, CHAT, chat("Hello. " * 9000 + MARKER.lower(), seed=2**70, tools=[tool()]))
    assert list_broken(server) == ["WIRE-1"]
