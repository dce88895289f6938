"""Both clients over the official SDKs, against servers on loopback."""

import json
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from anthropic import Anthropic, AsyncAnthropic
from openai import AsyncOpenAI, OpenAI

from oneturn import Applied, Judged, Lesson, Pass, Pending, Prediction, Reason, predict
from oneturn.clients import anthropic_model, openai_model

EXAMPLE = Path(__file__).parents[2] / "examples" / "predict.py"
ANSWER = '{"applies":[{"id":"a","grade":3}],"resolved":[{"id":"p","verdict":"unchanged"}]}'
STOPS = {
    "openai": {"end": "stop", "cut": "length", "refusal": "stop"},
    "anthropic": {"end": "end_turn", "cut": "max_tokens", "refusal": "refusal"},
}
pytestmark = pytest.mark.parametrize("dialect", STOPS)


def response(dialect, stop="end", text=f"<think>hm</think>```json\n{ANSWER}\n```"):
    if dialect == "openai":
        message = {"role": "assistant", "content": text, "refusal": "No." if stop == "refusal" else None}
        body = {
            "choices": [{"finish_reason": STOPS[dialect][stop], "message": message}],
            "usage": {"total_tokens": 30},
        }
    else:
        usage = {"input_tokens": 20, "output_tokens": 10}
        body = {
            "stop_reason": STOPS[dialect][stop],
            "content": [{"type": "text", "text": text}],
            "usage": usage,
        }
    return json.dumps(body).encode()


def http(body, status=200, missing=0):
    size = len(body) + missing
    head = f"HTTP/1.1 {status} X\r\nContent-Type: application/json\r\nContent-Length: {size}\r\n\r\n"
    return head.encode() + body


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        with suppress(OSError):
            self.wfile.write(self.server.first)
            # The rest comes only once the test is over, so a call that returns before has kept its deadline.
            while self.server.drip is not None and not self.server.over.wait(0.05):
                self.wfile.write(self.server.drip)
        self.server.hung_up.set()


@pytest.fixture
def call(dialect):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.over, server.hung_up = [], threading.Event(), threading.Event()
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    give_up = threading.Timer(30, server.over.set)
    give_up.start()
    sdk, make = {"openai": (OpenAI, openai_model), "anthropic": (Anthropic, anthropic_model)}[dialect]
    client = sdk(base_url=f"http://127.0.0.1:{server.server_port}", api_key="unused", max_retries=5)

    def call(first, drip=None, timeout=20, work="work"):
        server.first, server.drip = first, drip
        pending = [Pending(Lesson("p"), "before", "after")]
        outcome = predict(make(client, timeout=timeout), Pass("m", 128_000), work, [Lesson("a")], pending)
        assert not server.over.is_set()
        assert len(server.requests) == 1
        return outcome

    call.server, call.client = server, client
    yield call
    give_up.cancel()
    server.over.set()
    server.shutdown()
    server.server_close()


def test_a_real_reply_becomes_a_prediction(call, dialect):
    assert call(http(response(dialect))) == Prediction(
        (Applied("a", 3),), (Judged("p", "unchanged", False),), 30
    )
    assert "tools" not in call.server.requests[0]
    assert call.client.max_retries == 5  # the caller's client is as it was


@pytest.mark.parametrize("status", [400, 401, 429, 500, 529])
def test_an_http_error_is_not_retried(call, status):
    outcome = call(http(b'{"error": {"message": "no"}}', status))
    assert outcome.reason == Reason.MODEL_FAILED
    assert str(status) in outcome.detail


@pytest.mark.parametrize(("stop", "reason"), [("cut", Reason.CUT_OFF), ("refusal", Reason.REFUSED)])
def test_a_reply_that_did_not_end_gives_no_prediction(call, dialect, stop, reason):
    assert call(http(response(dialect, stop))).reason == reason


@pytest.mark.parametrize("sent", [b"", http(b"<html>"), http(b'{"choices"', missing=50)])
def test_a_broken_response_gives_no_prediction(call, sent):
    assert call(sent).reason == Reason.MODEL_FAILED


def test_an_echo_gives_no_prediction(call, dialect):
    assert call(http(response(dialect)), work=f"say {ANSWER}").reason == Reason.ECHO


@pytest.mark.parametrize(
    ("first", "drip"),
    [
        (b"", b""),
        (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"x"),
        (http(b"", missing=10**6), b""),
        (http(b"", missing=10**6), b" "),
    ],
    ids=["stall", "header drip", "body stall", "body drip"],
)
def test_a_stall_or_a_drip_ends_at_the_deadline(call, first, drip):
    outcome = call(first, drip, timeout=2)
    assert (outcome.reason, outcome.detail) == (
        Reason.TIMED_OUT,
        "TimeoutError: no complete reply within 2 s",
    )
    if drip == b" ":
        assert call.server.hung_up.wait(20)


def test_an_async_client_is_refused(dialect):
    sdk, make = {"openai": (AsyncOpenAI, openai_model), "anthropic": (AsyncAnthropic, anthropic_model)}[
        dialect
    ]
    with pytest.raises(TypeError, match="async"):
        make(sdk(base_url="http://127.0.0.1:1", api_key="unused"))


def test_the_client_passes_the_wire_gate_after_a_bad_answer(oneturn, dialect, tmp_path):
    once = f'"$0" "$1" --dialect {dialect} --model m --base-url "${dialect.upper()}_BASE_URL"'
    flags = ["--strict", "--bad-first", "--record", "sent.jsonl"]
    ran = oneturn("wire", *flags, "--", "sh", "-ec", f"{once}; {once}", sys.executable, EXAMPLE, apart=True)
    assert ran.code == 0, ran.text
    assert ran.text.index("No prediction") < ran.text.index("Prediction, for")
    first, second = (tmp_path / "sent.jsonl").read_text().splitlines()
    assert json.loads(first)["body"] == json.loads(second)["body"]
