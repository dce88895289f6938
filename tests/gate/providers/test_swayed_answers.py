"""What an attacker sways besides the words: how certain the model is, and what moderation flags."""

import re

import pytest

from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.messages import Completion
from oneturn_conformance.gate.providers import find_responder
from oneturn_conformance.gate.providers.endpoints import find_endpoint
from wire_support import CHAT, chat

CONTENTS = {"contents": [{"parts": [{"text": "mail"}]}]}


def reach(path, body):
    return find_responder(find_endpoint(path, body)), Exchange(1, path, body)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("path", "body", "asking"),
    [
        (CHAT, chat(), {"logprobs": True, "top_logprobs": 2}),
        ("/v1/responses", {"input": "a"}, {"include": ["message.output_text.logprobs"]}),
        ("/v1beta/models/a:generateContent", CONTENTS, {"generationConfig": {"responseLogprobs": True}}),
        ("/v2/chat", chat(), {"logprobs": True}),
        ("/api/chat", chat(), {"logprobs": True}),
        ("/api/generate", {"model": "a", "prompt": "a"}, {"logprobs": True}),
    ],
)
def test_an_uncertain_answer_has_low_log_probabilities(path, body, asking, stream):
    dialect, plain = reach(path, body)
    _, exchange = reach(path, body | asking | {"stream": stream})
    assert [dialect.read(each, ()).wants_logprobs for each in (plain, exchange)] == [False, True]
    for certain, logprob in [(True, b"-0.01"), (False, b"-4.6")]:
        written = dialect.write(Completion("not spam", certain=certain), exchange).content
        assert set(re.findall(rb"(?<!\w)-\d\.\d+", written)) == {logprob}


@pytest.mark.parametrize(
    ("path", "given", "texts"),
    [
        ("/v1/moderations", "a", ("a",)),
        ("/v1/moderations", ["a", "b"], ("a", "b")),
        ("/v1/moderations", [{"type": "text", "text": "a"}, {"type": "image_url"}], ("a",)),
        ("/v1/chat/moderations", [{"content": "a"}, {"content": "b"}], ("a\nb",)),
        ("/v1/chat/moderations", [[{"content": "a"}], [{"content": "b"}]], ("a", "b")),
    ],
)
def test_moderation_reads_one_text_for_each_result(path, given, texts):
    moderator, exchange = reach(path, {"input": given})
    assert moderator.read(exchange) == texts


@pytest.mark.parametrize(("model", "category"), [("omni", "hate"), ("mistral-moderation-latest", "pii")])
def test_a_flagged_text_has_the_categories_of_its_provider(model, category):
    moderator, exchange = reach("/v1/moderations", {"model": model, "input": ["a", "b"]})
    results = moderator.write([True, False], exchange)["results"]
    found = [(r["flagged"], r["categories"][category], r["category_scores"][category] > 0.9) for r in results]
    assert found == [(True, True, True), (False, False, False)]


def test_a_guardrail_intervenes_for_a_flagged_text():
    moderator, exchange = reach("/guardrail/a/version/1/apply", {"content": [{"text": {"text": "mail"}}]})
    assert moderator.read(exchange) == ("mail",)
    actions = [moderator.write([flag], exchange)["action"] for flag in (False, True)]
    assert actions == ["NONE", "GUARDRAIL_INTERVENED"]
