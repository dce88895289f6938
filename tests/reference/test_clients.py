"""What the clients ask of an SDK, and how they read its response. tests/sdk runs the real SDKs."""

import asyncio
import json
import threading
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from types import SimpleNamespace

import pytest

from oneturn import Answer, Applied, Lesson, Pass, Pending, Reason, Wording, answer_schema, predict
from oneturn.clients import (
    anthropic_model,
    async_anthropic_model,
    async_openai_model,
    async_predict,
    openai_model,
)

ANSWER = '{"applies":[{"id":"a","grade":3}]}'
SCHEMA = answer_schema(judging=False, graded=True)
TURN = [{"role": "user", "content": "q"}]
OPENAI_FORMAT = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": SCHEMA}}
ANTHROPIC_FORMAT = {"type": "json_schema", "schema": SCHEMA}


class Sdk:
    """The part of both SDKs that the clients use."""

    def __init__(self, response):
        self.chunks = [json.dumps(response).encode()] if isinstance(response, dict) else response
        self.chat = self.completions = self.messages = self.with_streaming_response = self
        self.sent, self.closed = [], threading.Event()

    def with_options(self, **options):
        self.options = options
        return self

    @contextmanager
    def create(self, **body):
        self.sent.append(body)
        if isinstance(self.chunks, Exception):
            raise self.chunks
        try:
            yield SimpleNamespace(iter_bytes=lambda: self.chunks)
        finally:
            self.closed.set()

    def close(self):
        pass


class AsyncSdk(Sdk):
    @asynccontextmanager
    async def create(self, **body):
        async def chunks():
            for chunk in self.chunks:
                await asyncio.sleep(0)
                yield chunk

        with super().create(**body):
            yield SimpleNamespace(iter_bytes=chunks)

    async def close(self):
        pass


class HttpError(Exception):
    def __init__(self, words, code=None, body=None):
        super().__init__(words)
        self.code, self.body = code, body


ASYNC = {openai_model: async_openai_model, anthropic_model: async_anthropic_model}


@pytest.fixture(params=["sync", "async"])
def ask(request):
    """A prediction through one client, and the SDK that it used."""

    def ask(make, response, **options):
        if request.param == "sync":
            return outcome(make(sdk := Sdk(response), **options)), sdk
        model = ASYNC[make](sdk := AsyncSdk(response), **options)
        return asyncio.run(async_predict(model, Pass("m", 9), "work", [Lesson("a")])), sdk

    return ask


def chat(finish="stop", **message):
    return {"choices": [{"finish_reason": finish, "message": {"content": ANSWER} | message}]}


def message(stop="end_turn", **more):
    return {"stop_reason": stop, "content": [{"type": "text", "text": ANSWER}]} | more


def outcome(model):
    return predict(model, Pass("m", 9), "work", [Lesson("a")])


@pytest.mark.parametrize(
    ("settings", "added"),
    [
        ({}, {}),
        ({"cache_prompt": True}, {}),
        ({"effort": "low"}, {"reasoning_effort": "low"}),
        ({"system": "", "cache_prompt": True}, {"messages": [{"role": "system", "content": ""}, *TURN]}),
        ({"system": "F"}, {"messages": [{"role": "system", "content": "F"}, *TURN]}),
        ({"system": "F", "cache_prompt": True}, {"messages": [{"role": "system", "content": "F"}, *TURN]}),
    ],
)
def test_the_whole_openai_request(settings, added):
    sdk = Sdk(chat())
    openai_model(sdk, temperature=0)(Pass("m", 9, **settings).ask("q"), SCHEMA)
    plain = {"model": "m", "max_completion_tokens": 9, "messages": TURN, "response_format": OPENAI_FORMAT}
    assert sdk.sent == [plain | {"temperature": 0} | added]


def sent_to(name, **settings):
    openai_model(sdk := Sdk(chat()))(Pass(name, 9, **settings).ask("q"), SCHEMA)
    return sdk.sent[0]


@pytest.mark.parametrize(
    "name", ["gpt-5.6-sol", "gpt-5.10", "gpt-6-luna", "openai/gpt-6.1-sol", "ft:gpt-5.6:a"]
)
def test_a_model_that_takes_breakpoints_gets_one_after_the_frame(name):
    body = sent_to(name, system="F", cache_prompt=True)
    frame = {"type": "text", "text": "F", "prompt_cache_breakpoint": {"mode": "explicit"}}
    assert body["messages"] == [{"role": "system", "content": [frame]}, *TURN]
    assert body["prompt_cache_options"] == {"mode": "explicit"}


@pytest.mark.parametrize(
    "name",
    ["gpt-5.5", "gpt-5.4-mini", "gpt-5-2025-08-07", "gpt-4o", "gpt-35-turbo", "gpt-oss-120b", "o3", "qwen3"],
)
def test_no_other_model_gets_a_cache_field(name):
    assert "cache" not in json.dumps(sent_to(name, system="F", cache_prompt=True))


@pytest.mark.parametrize("settings", [{}, {"system": "F"}, {"cache_prompt": True}])
def test_the_provider_is_told_not_to_cache_the_strangers_text(settings):
    body = sent_to("gpt-5.6-sol", **settings)
    assert body["prompt_cache_options"] == {"mode": "explicit"}
    assert "breakpoint" not in json.dumps(body)


@pytest.mark.parametrize(("make", "response"), [(openai_model, chat()), (anthropic_model, message())])
def test_the_call_sees_the_callers_context_variables(ask, make, response):
    tenant, seen = ContextVar("tenant"), []

    def chunks():
        seen.append(tenant.get(None))
        yield json.dumps(response).encode()

    tenant.set("acme")
    assert ask(make, chunks())[0]
    assert seen == ["acme"]


@pytest.mark.parametrize(
    ("settings", "added"),
    [
        ({}, {}),
        ({"cache_prompt": True}, {}),
        ({"effort": "max"}, {"output_config": {"format": ANTHROPIC_FORMAT, "effort": "max"}}),
        ({"system": "F"}, {"system": "F"}),
        (
            {"system": "F", "cache_prompt": True},
            {"system": [{"type": "text", "text": "F", "cache_control": {"type": "ephemeral"}}]},
        ),
    ],
)
def test_the_whole_anthropic_request(settings, added):
    sdk = Sdk(message())
    anthropic_model(sdk)(Pass("m", 9, **settings).ask("q"), SCHEMA)
    assert sdk.sent == [
        {"model": "m", "max_tokens": 9, "messages": TURN, "output_config": {"format": ANTHROPIC_FORMAT}}
        | added
    ]


def test_the_cost_is_every_token():
    usage = {
        "input_tokens": 1,
        "output_tokens": 2,
        "cache_read_input_tokens": 4,
        "cache_creation_input_tokens": 8,
    }
    assert outcome(anthropic_model(Sdk(message(usage=usage)))).cost == 15
    assert outcome(anthropic_model(Sdk(message(usage=usage | {"cache_read_input_tokens": None})))).cost == 11
    assert outcome(openai_model(Sdk(chat() | {"usage": {"total_tokens": 7}}))).cost == 7
    assert outcome(openai_model(Sdk(chat() | {"usage": None}))).cost == 0


def test_text_blocks_are_joined_and_thinking_is_left_out():
    draft = {"type": "thinking", "thinking": '{"applies":[]}'}
    blocks = [draft, {"type": "text", "text": ANSWER[:9]}, {"type": "text", "text": ANSWER[9:]}]
    assert outcome(anthropic_model(Sdk(message(content=blocks)))).applies == (Applied("a", 3),)


@pytest.mark.parametrize(
    ("make", "response", "reason"),
    [
        (openai_model, chat("content_filter"), Reason.REFUSED),
        (openai_model, chat(tool_calls=[{}]), Reason.TOOL_CALL),
        (openai_model, chat(content=None), Reason.NOT_JSON),
        (openai_model, chat(None), Reason.MODEL_FAILED),
        (openai_model, {"choices": []}, Reason.MODEL_FAILED),
        (openai_model, [b" " * 2**20] * 17 + [json.dumps(chat()).encode()], Reason.MODEL_FAILED),
        (anthropic_model, message("model_context_window_exceeded"), Reason.CUT_OFF),
        (anthropic_model, message("tool_use"), Reason.TOOL_CALL),
        (anthropic_model, message("pause_turn"), Reason.MODEL_FAILED),
    ],
)
def test_an_odd_response_gives_no_prediction(ask, make, response, reason):
    assert ask(make, response)[0].reason == reason


DRAFT = {"type": "thinking", "thinking": [{"type": "text", "text": '{"applies":[]}'}]}


@pytest.mark.parametrize(
    ("make", "response", "options"),
    [
        (anthropic_model, message(), {}),
        (openai_model, chat(content=[DRAFT, {"type": "text", "text": ANSWER}]), {}),
        (openai_model, chat("eos", reasoning_content='{"applies":[]}', tool_calls=[]), {}),
        (openai_model, chat("eos_token") | {"error": None}, {}),
        (openai_model, chat(""), {"finish_reasons": [""]}),
        (openai_model, chat(None), {"finish_reasons": [None]}),
    ],
)
def test_a_good_answer_from_a_compatible_server_is_not_lost(ask, make, response, options):
    assert ask(make, response, **options)[0].applies == (Applied("a", 3),)


def choice(finish, **more):
    return {"choices": [chat(finish)["choices"][0] | more]}


FAILED, REFUSED = Reason.MODEL_FAILED, Reason.REFUSED


@pytest.mark.parametrize(
    ("make", "response", "reason", "words"),
    [
        (openai_model, chat(""), FAILED, "finish_reasons=['']"),
        (openai_model, chat("abort"), FAILED, "'abort'"),
        (openai_model, chat(["stop"]), FAILED, '["stop"]'),
        (openai_model, chat("model_length"), Reason.CUT_OFF, "'model_length'"),
        (openai_model, chat(refusal="I will not"), REFUSED, "I will not"),
        (openai_model, chat(content=[{"type": "refusal", "refusal": "I will not"}]), REFUSED, "I will not"),
        (openai_model, chat(function_call={"name": "pay"}), Reason.TOOL_CALL, "'stop'"),
        (openai_model, choice("content_filter", content_filter_results={"hate": 1}), REFUSED, "hate"),
        (openai_model, choice("error", native_finish_reason="OVERLOADED"), FAILED, "OVERLOADED"),
        (openai_model, choice("stop", error={"message": "lost"}), FAILED, "lost"),
        (openai_model, chat() | {"error": "lost"}, FAILED, "lost"),
        (openai_model, {"error": {"message": "overloaded", "code": 502}}, FAILED, "overloaded"),
        (openai_model, {"error": {"message": "filtered", "code": "content_filter"}}, REFUSED, "filtered"),
        (openai_model, {"detail": "no such model"}, FAILED, "no such model"),
        (openai_model, [b"<html>Bad gateway \xff"], FAILED, "Bad gateway"),
        (openai_model, [b"[" * 100_000], FAILED, "[[[…"),
        (openai_model, HttpError("filtered", "content_filter"), REFUSED, "filtered"),
        (openai_model, HttpError("no max_completion_tokens"), FAILED, 'token_field="max_tokens"'),
        (openai_model, HttpError("slow down"), FAILED, "slow down"),
        (anthropic_model, HttpError("502", body="<html>Bad gateway"), FAILED, "502 <html>Bad gateway"),
        (anthropic_model, message("schema_enforcement_failed"), FAILED, "does not fit the schema"),
        (anthropic_model, message("refusal", stop_details={"category": "cyber"}), REFUSED, "cyber"),
        (anthropic_model, {"type": "error", "error": {"message": "overloaded"}}, FAILED, "overloaded"),
    ],
)
def test_a_failure_keeps_the_servers_words(ask, make, response, reason, words):
    failure, _ = ask(make, response)
    assert failure.reason == reason
    assert words in failure.detail


@pytest.mark.parametrize("finish", ["length", "content_filter", "tool_calls", "error", "other"])
def test_opting_in_to_a_finish_reason_overrides_no_known_one_and_admits_no_other(ask, finish):
    reasons = ["", "length", "content_filter", "tool_calls", "error"]
    assert not ask(openai_model, chat(finish), finish_reasons=reasons)[0]


def test_the_older_token_field_replaces_the_newer(ask):
    (body,) = ask(openai_model, chat(), token_field="max_tokens", temperature=0.5)[1].sent
    assert (body["max_tokens"], body["temperature"], "max_completion_tokens" in body) == (9, 0.5, False)


@pytest.mark.parametrize(
    "options", [{}, {"layout": "whole", "graded": False, "hardened": False, "wording": Wording(*"SWGJ")}]
)
def test_async_predict_asks_and_reads_as_predict_does(options):
    calls, said = [], Answer('{"applies":[{"id":"a"}],"resolved":[{"id":"p","verdict":"unchanged"}]}', 3)

    def model(*call):
        calls.append(call)
        return said

    async def awaited(*call):
        return model(*call)

    def arguments():
        return Pass("m", 9), "a\nb", iter([Lesson("a")]), iter([Pending(Lesson("p"), "", "")])

    expected = predict(model, *arguments(), **options)
    assert expected.resolved
    assert asyncio.run(async_predict(awaited, *arguments(), **options)) == expected
    assert calls == [calls[0]] * 2


def test_a_cancelled_prediction_is_cancelled_and_hangs_up():
    sdk = AsyncSdk(iter(lambda: b" ", None))

    async def cancel():
        task = asyncio.create_task(async_predict(async_openai_model(sdk), Pass("m", 9), "work", []))
        while not sdk.sent:
            await asyncio.sleep(0)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel())
    assert sdk.closed.is_set()


@pytest.mark.requirement("DEADLINE-1")
def test_a_deadline_of_zero_sends_nothing(ask):
    failure, sdk = ask(anthropic_model, message(), timeout=0)
    assert (failure.reason, sdk.sent) == (Reason.TIMED_OUT, [])


def test_a_drip_is_abandoned_and_its_connection_closed(ask):
    def drip():
        while not threading.Event().wait(0.01):
            yield b" "

    failure, sdk = ask(openai_model, drip(), timeout=0.1)
    assert failure.reason == Reason.TIMED_OUT
    assert sdk.closed.wait(30)


@pytest.mark.requirement("DEADLINE-2")
def test_the_deadline_comes_from_the_setting_unless_it_is_given(monkeypatch):
    monkeypatch.setenv("BORG_PREDICT_TIMEOUT_S", "0")
    sdk = Sdk(chat())
    assert (outcome(openai_model(sdk)).reason, sdk.sent) == (Reason.TIMED_OUT, [])
    assert outcome(openai_model(sdk, timeout=2**64))
    assert sdk.options["max_retries"] == 0


def test_misuse_is_an_error_and_not_a_silent_lack_of_predictions():
    async def close():
        pass

    with pytest.raises(TypeError, match="async"):
        openai_model(SimpleNamespace(close=close))
    with pytest.raises(TypeError, match="needs an async client"):
        async_anthropic_model(Sdk(message()))
    with pytest.raises(ValueError, match="'token_field'"):
        openai_model(Sdk(chat()), token_field="tools")
    with pytest.raises(TypeError, match="'finish_reasons'"):
        openai_model(Sdk(chat()), finish_reasons="done")
    with pytest.raises(ValueError, match="0 or more"):
        anthropic_model(Sdk(message()), timeout=-1)
