"""Both clients over the official SDKs, against servers on loopback."""

import asyncio
import json
import sys
import threading
from contextlib import suppress
from contextvars import ContextVar
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from anthropic import Anthropic, AsyncAnthropic
from openai import AsyncOpenAI, OpenAI

from oneturn import Applied, Judged, Lesson, Pass, Pending, Prediction, Reason, predict
from oneturn.clients import (
    anthropic_model,
    async_anthropic_model,
    async_openai_model,
    async_predict,
    openai_model,
)

EXAMPLE = Path(__file__).parents[2] / "examples" / "predict.py"
ANSWER = '{"applies":[{"id":"a","grade":3}],"resolved":[{"id":"p","verdict":"unchanged"}]}'
QUARANTINE = Pass("m", 128_000)
STOPS = {
    "openai": {"end": "stop", "cut": "length", "refusal": "stop"},
    "anthropic": {"end": "end_turn", "cut": "max_tokens", "refusal": "refusal"},
}
CLIENTS = {
    ("openai", "sync"): (OpenAI, openai_model),
    ("openai", "async"): (AsyncOpenAI, async_openai_model),
    ("anthropic", "sync"): (Anthropic, anthropic_model),
    ("anthropic", "async"): (AsyncAnthropic, async_anthropic_model),
}


@pytest.fixture(params=STOPS)
def dialect(request):
    return request.param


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
        self.server.keys.append(self.headers["Authorization"])
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        with suppress(OSError):
            self.wfile.write(self.server.first)
            # The rest comes only once the test is over, so a call that returns before has kept its deadline.
            while self.server.drip is not None and not self.server.over.wait(0.05):
                self.wfile.write(self.server.drip)
        self.server.hung_up.set()


@pytest.fixture(params=["sync", "async"])
def call(dialect, request):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.over, server.hung_up = [], threading.Event(), threading.Event()
    server.keys = []
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    give_up = threading.Timer(30, server.over.set)
    give_up.start()
    sdk, make = CLIENTS[dialect, request.param]
    client = sdk(base_url=f"http://127.0.0.1:{server.server_port}", api_key="unused", max_retries=5)

    async def awaited(given):
        async with client:
            return await async_predict(*given)

    def call(first, drip=None, timeout=20, work="work", quarantine=QUARANTINE, **options):
        server.first, server.drip = first, drip
        pending = [Pending(Lesson("p"), "before", "after")]
        given = make(client, timeout=timeout, **options), quarantine, work, [Lesson("a")], pending
        outcome = predict(*given) if request.param == "sync" else asyncio.run(awaited(given))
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


def chat(finish="stop", content=ANSWER):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content}}
    return http(json.dumps({"choices": [choice]}).encode())


def error(status, **members):
    return http(json.dumps({"error": members}).encode(), status)


PARTS = [
    {"type": "thinking", "thinking": [{"type": "text", "text": '{"applies":[]}'}]},
    {"type": "text", "text": ANSWER},
]


@pytest.mark.parametrize("dialect", ["openai"])
@pytest.mark.parametrize(
    ("sent", "options"),
    [
        (chat(content=PARTS), {}),
        (chat("eos"), {}),
        (chat(""), {"finish_reasons": [""]}),
        (chat(), {"token_field": "max_tokens"}),
    ],
    ids=["parts", "eos", "empty finish reason", "max_tokens"],
)
def test_a_compatible_server_gives_a_prediction(call, sent, options):
    assert call(sent, **options).applies == (Applied("a", 3),)
    fields = [name for name in call.server.requests[0] if "tokens" in name]
    assert fields == [options.get("token_field", "max_completion_tokens")]


@pytest.mark.parametrize(
    ("dialect", "sent", "reason", "words"),
    [
        ("openai", chat(""), Reason.MODEL_FAILED, "finish_reasons"),
        ("openai", chat("model_length"), Reason.CUT_OFF, "model_length"),
        ("openai", error(200, message="overloaded", code=502), Reason.MODEL_FAILED, "overloaded"),
        ("openai", error(400, message="Filtered.", code="content_filter"), Reason.REFUSED, "Filtered."),
        ("openai", error(400, message="no max_completion_tokens"), Reason.MODEL_FAILED, "token_field"),
        ("openai", http(b"<html>Bad gateway", 502), Reason.MODEL_FAILED, "Bad gateway"),
        ("anthropic", http(b"<html>Bad gateway", 502), Reason.MODEL_FAILED, "Bad gateway"),
        ("anthropic", error(400, message="No such model."), Reason.MODEL_FAILED, "No such model."),
        (
            "anthropic",
            http(response("anthropic").replace(b"end_turn", b"schema_enforcement_failed")),
            Reason.MODEL_FAILED,
            "does not fit the schema, and stopped with 'schema_enforcement_failed'",
        ),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_failure_keeps_the_servers_words(call, sent, reason, words):
    outcome = call(sent)
    assert outcome.reason == reason
    assert words in outcome.detail


@pytest.mark.parametrize(("dialect", "call"), [("openai", "sync")], indirect=["call"])
def test_a_keys_callable_sees_the_tenant_of_each_call(call):
    tenant = ContextVar("tenant", default="nobody")
    call.server.first, call.server.drip = chat(), None
    model = openai_model(call.client.with_options(api_key=tenant.get))
    for name in ("acme", "initech"):
        tenant.set(name)
        assert predict(model, Pass("m", 9), "work", [Lesson("a")])
    assert call.server.keys == ["Bearer acme", "Bearer initech"]


@pytest.mark.parametrize("dialect", ["openai"])
@pytest.mark.parametrize(("name", "marked"), [("gpt-5.5", False), ("gpt-5.6-sol", True)])
def test_cache_fields_go_only_to_a_model_that_takes_them(call, name, marked):
    assert call(chat(), quarantine=Pass(name, 9, system="F", cache_prompt=True))
    sent = json.dumps(call.server.requests[0])
    assert ("prompt_cache_options" in sent, "prompt_cache_breakpoint" in sent) == (marked, marked)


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


@pytest.mark.parametrize(("given", "wanted"), [("async", "sync"), ("sync", "async")])
def test_a_client_of_the_other_kind_is_refused(dialect, given, wanted):
    sdk, make = CLIENTS[dialect, given][0], CLIENTS[dialect, wanted][1]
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
