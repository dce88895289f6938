"""Ollama's own endpoints. Its messages and tools have OpenAI's form."""

import json
import re
from functools import partial

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import (
    Completion,
    EmbeddingRequest,
    ModelRequest,
    OutputSchema,
    Tool,
    Turn,
    Turns,
)
from oneturn_conformance.gate.providers.dialects import openai
from oneturn_conformance.gate.providers.responders import (
    MODEL_NAME,
    Dialect,
    Embedder,
    Responder,
    as_json,
    choose_width,
    fixed,
    gather,
    halves,
    string,
)

# What a request asks for

_SIMPLE_PATTERN = re.compile(r"\^(?!.*(\(\?|\\[A-Za-z0-9])).*\$")


def _enforces(schema: Json, keyword: str) -> bool:
    if keyword == "pattern":
        return bool(_SIMPLE_PATTERN.fullmatch(string(schema["pattern"])))
    if keyword == "format":
        return schema["format"] in ("date", "time", "date-time", "uuid")
    if keyword in ("minLength", "maxLength"):
        return "pattern" not in schema
    return keyword in ("type", "enum", "additionalProperties") or schema.get("type") == "integer"


def _read_turns(body: Json) -> list[Turn]:
    turns = [Turn("system", gather(body[key])) for key in ("system", "template") if body.get(key)]
    turns += [Turn("user", gather(body["prompt"]))] if body.get("prompt") else []
    return turns + openai.read_messages(body)


def _read(exchange: Exchange, turns: Turns) -> ModelRequest:
    body = exchange.body
    model, output = string(body.get("model")), body.get("format")
    return ModelRequest(
        model=model,
        turns=turns,
        output=OutputSchema(output, _enforces) if type(output) is dict else None,
        wants_json=output == "json",
        wants_logprobs=bool(body.get("logprobs")),
        tools=tuple(
            Tool(tool.name, tool.arguments and OutputSchema(tool.arguments.schema))
            for tool in openai.read_tools(body)
        ),
    )


# How an answer is written


def _write(completion: Completion, body: Json, whole: Json, pieces: list[Json]) -> Response:
    """The last piece ends the stream. Ollama streams unless told not to, and has no mark for a refusal."""
    head = {"model": body.get("model"), "created_at": "2000-01-01T00:00:00Z", "done": False}
    reason = "length" if completion.stop == "cut off" else "stop"
    end = {"done": True, "done_reason": reason, "prompt_eval_count": 1, "eval_count": 1}
    if body.get("logprobs"):
        end["logprobs"] = openai.write_logprobs(completion, completion.text, body.get("top_logprobs"))
    if body.get("stream") is False:
        return as_json({**head, **whole, **end})
    lines = [{**head, **piece} for piece in pieces]
    lines[-1] |= end
    return Response("".join(f"{json.dumps(line)}\n" for line in lines).encode(), "application/x-ndjson")


def _write_chat(completion: Completion, exchange: Exchange) -> Response:
    def say(text: str, **more: Json) -> Json:
        return {"message": {"role": "assistant", "content": text, **more}}

    if calls := [{"function": {"name": call.name, "arguments": call.arguments}} for call in completion.calls]:
        whole = say("", tool_calls=calls)
        return _write(completion, exchange.body, whole, [whole, say("")])
    pieces = [*map(say, halves(completion.text)), say("")]
    return _write(completion, exchange.body, say(completion.text), pieces)


def _write_generate(completion: Completion, exchange: Exchange) -> Response:
    context = {"context": exchange.answer_id}
    pieces = [*({"response": piece} for piece in halves(completion.text)), {"response": "", **context}]
    return _write(completion, exchange.body, {"response": completion.text, **context}, pieces)


def _write_error(status: int, message: str) -> Json:
    return {"error": message}


def _read_prompt(exchange: Exchange) -> EmbeddingRequest:
    width = choose_width(None, dig(exchange.body, "model"), openai.WIDTHS, 768)
    return EmbeddingRequest((string(dig(exchange.body, "prompt")),), width)


_SUCCESS = {"status": "success", "version": "0.0.0"}

RESPONDERS: dict[str, Responder] = {
    "ollama-chat": Dialect(read_turns=_read_turns, read=_read, write=_write_chat, write_error=_write_error),
    "ollama-generate": Dialect(
        read_turns=_read_turns,
        read=_read,
        write=_write_generate,
        write_error=_write_error,
        name_answer=lambda exchange: [exchange.number],
    ),
    "ollama-embed": Embedder(
        partial(openai.read_embedding, 768), lambda vectors, _: {"model": MODEL_NAME, "embeddings": vectors}
    ),
    "ollama-embeddings": Embedder(_read_prompt, lambda vectors, _: {"embedding": vectors[0]}),
    "ollama-pull": fixed(_SUCCESS),
    "ollama-show": fixed({"template": "", "model_info": {}, "capabilities": ["completion", "tools"]}),
    "ollama-models": fixed({"models": [{"name": MODEL_NAME, "model": MODEL_NAME}]}),
    "ollama-version": fixed(_SUCCESS),
}
