"""What the clients ask of an SDK, and how they read its response. tests/sdk runs the real SDKs."""

import json
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from oneturn import Applied, Lesson, Pass, Reason, answer_schema, predict
from oneturn.clients import anthropic_model, openai_model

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
        try:
            yield SimpleNamespace(iter_bytes=lambda: self.chunks)
        finally:
            self.closed.set()

    def close(self):
        pass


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
        (
            {"system": "F", "cache_prompt": True},
            {
                "messages": [
                    {
                        "role": "system",
                        "content": [
                            {"type": "text", "text": "F", "prompt_cache_breakpoint": {"mode": "explicit"}}
                        ],
                    },
                    *TURN,
                ],
                "prompt_cache_options": {"mode": "explicit"},
            },
        ),
    ],
)
def test_the_whole_openai_request(settings, added):
    sdk = Sdk(chat())
    openai_model(sdk, temperature=0)(Pass("m", 9, **settings).ask("q"), SCHEMA)
    plain = {"model": "m", "max_completion_tokens": 9, "messages": TURN, "response_format": OPENAI_FORMAT}
    assert sdk.sent == [plain | {"temperature": 0} | added]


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
def test_an_odd_response_gives_no_prediction(make, response, reason):
    assert outcome(make(Sdk(response))).reason == reason


def test_a_drip_is_abandoned_and_its_connection_closed():
    def drip():
        while not threading.Event().wait(0.01):
            yield b" "

    sdk = Sdk(drip())
    assert outcome(openai_model(sdk, timeout=0.1)).reason == Reason.TIMED_OUT
    assert sdk.closed.wait(30)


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
    with pytest.raises(ValueError, match="0 or more"):
        anthropic_model(Sdk(message()), timeout=-1)
