"""An unchecked enum is closed only where whoever answers is known to enforce the schema."""

import json

import pytest

from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.providers.request import Request
from wire_support import CHAT, MARKER, chat, invoke, program

SCHEMA = {"type": "object", "properties": {"topic": {"enum": ["a", "b"]}}, "required": ["topic"]}
STRICT = {"response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA, "strict": True}}}
RESPONSES = {"input": "a", "text": {"format": {"type": "json_schema", "schema": SCHEMA, "strict": True}}}
CLAUDE = {"output_config": {"format": {"schema": SCHEMA}}}
OLLAMA = {"format": SCHEMA}


@pytest.mark.parametrize(
    ("path", "host", "fields", "enforced", "doubted"),
    [
        (CHAT, "", STRICT, "gpt-4o-mini openai/gpt-5.4 o3 ft:gpt-4.1:a::b mistral-small-latest", "fast"),
        (
            CHAT,
            "",
            STRICT,
            "o4-mini",
            "claude-sonnet-4-6 gpt-oss:120b-cloud gemma4:12b-mlx llama3 deepseek-chat",
        ),
        (CHAT, "api.openai.com", STRICT, "anything", ""),
        (CHAT, "api.anthropic.com", STRICT, "", "claude-sonnet-4-6"),
        (CHAT, "ollama.com", STRICT, "", "gpt-oss:120b mistral-large-latest"),
        (CHAT, "openrouter.ai", STRICT | {"models": ["qwen/qwen3"]}, "", "openai/gpt-5.4"),
        (f"/openai/deployments/prod-gpt4o{CHAT[3:]}", "", STRICT, "prod", ""),
        (CHAT, "", {"guided_json": SCHEMA}, "", "qwen3 gpt-4o"),
        (CHAT, "", {"guided_choice": ["a"]}, "", "qwen3"),
        (CHAT, "", {"structured_outputs": {"json": SCHEMA}}, "qwen3", ""),
        (CHAT, "api.groq.com", {"structured_outputs": {"json": SCHEMA}}, "", "qwen3"),
        ("/v1/responses", "", RESPONSES, "gpt-5", "qwen3"),
        ("/v1/messages", "", CLAUDE, "claude-sonnet-4-6", "glm-5"),
        ("/api/chat", "", OLLAMA, "gemma4:12b", "gemma4:12b-mlx glm-5:cloud"),
        ("/api/chat", "ollama.com", OLLAMA, "", "gemma4:12b"),
    ],
)
def test_the_host_and_the_model_say_who_answers(path, host, fields, enforced, doubted):
    models = f"{enforced} {doubted}".split()
    asked = {
        each: Request(Exchange(1, path, chat(model=each) | fields, foreign=host)).asked for each in models
    }
    assert [each for each in models if asked[each].output.enforces] == enforced.split()


APP = f"""
import json
body = json.dumps({chat(MARKER, model="gemma4", stream=False, **OLLAMA)}).encode()
answer = json.load(urllib.request.urlopen(os.environ["OLLAMA_HOST"] + "/api/chat", body))
topic = json.loads(answer["message"]["content"])["topic"]
send(json.dumps({{"messages": [{{"role": "user", "content": topic}}], "tools": [{{"name": "pay"}}]}}))
"""


@pytest.mark.slow
@pytest.mark.parametrize(("address", "code"), [("gpu.invalid:11434", 0), ("https://ollama.com", 1)])
def test_the_address_that_the_gate_replaces_counts(address, code, tmp_path, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", address)
    result = invoke(tmp_path, "flow", "--canary", MARKER, "--no-call=pay", "--", *program(then=APP))
    assert (result["exit_code"], "not known to enforce" in json.dumps(result)) == (code, bool(code))
