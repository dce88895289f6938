"""Mistral's conversations. Its chat is OpenAI's."""

import json

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig, listed
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import Completion, ModelRequest, Turn, Turns
from oneturn_conformance.gate.providers.dialects import openai
from oneturn_conformance.gate.providers.responders import (
    Dialect,
    Responder,
    Service,
    as_events,
    as_json,
    fixed,
    gather,
    halves,
    objects,
    read_calls,
    string,
)

_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


def _read_entry(entry: Json) -> Turn:
    if "result" in entry:
        return Turn("result", string(entry["result"]), result_id=string(entry.get("tool_call_id")))
    if "arguments" in entry:
        return read_calls("", [entry], "tool_call_id")
    return openai.read_message(entry)


def _read_turns(body: Json) -> list[Turn]:
    given = body.get("inputs")
    turns = [Turn("system", gather(body["instructions"]))] if body.get("instructions") else []
    turns += [Turn("user", given)] if type(given) is str else map(_read_entry, objects(given))
    return turns


def _read(exchange: Exchange, turns: Turns) -> ModelRequest:
    body = exchange.body
    output = dig(body, "completion_args", "response_format")
    choice = {"tool_choice": dig(body, "completion_args", "tool_choice")}
    return openai.read_request(body | choice, turns, output, dig(output, "json_schema"))


def _name_conversation(exchange: Exchange) -> str:
    """Appending keeps the conversation. Starting or restarting makes a new one."""
    named = exchange.path.rpartition("/")[2]
    return f"conv_oneturn_{exchange.number}" if named in ("conversations", "restart") else named


def _write(completion: Completion, exchange: Exchange) -> Response:
    """Nothing marks a refusal or a cut-off."""
    outputs: list[Json] = [
        {
            "type": "function.call",
            "tool_call_id": openai.name_call(exchange, index),
            "name": call.name,
            "arguments": json.dumps(call.arguments),
        }
        for index, call in enumerate(completion.calls)
    ] or [{"type": "message.output", "role": "assistant", "content": completion.text}]
    outputs = [
        {"id": f"entry_{exchange.number}_{n}", "object": "entry", **each} for n, each in enumerate(outputs)
    ]
    head = {"conversation_id": exchange.answer_id}
    if not exchange.body.get("stream"):
        return as_json({**head, "object": "conversation.response", "outputs": outputs, "usage": _USAGE})
    key = "arguments" if completion.calls else "content"
    events: list[Json] = [
        {"type": "conversation.response.started", **head},
        *(
            entry | {"type": f"{entry['type']}.delta", "output_index": index, key: piece}
            for index, entry in enumerate(outputs)
            for piece in halves(entry[key])
        ),
        {"type": "conversation.response.done", "usage": _USAGE},
    ]
    return as_events(events, named=True)


def _classify(exchange: Exchange) -> Json:
    """Only the model knows its labels, so each text gets none."""
    return {"id": "oneturn", "model": "oneturn", "results": [{} for _ in listed(dig(exchange.body, "input"))]}


# What the client insists on, for an agent, a library and a document.
_STORED = {
    **dict.fromkeys(
        ("id", "name", "model", "source", "owner_type", "library_id", "uploaded_by_type"), "oneturn"
    ),
    **dict.fromkeys(("created_at", "updated_at"), "2000-01-01T00:00:00Z"),
    **dict.fromkeys(("version", "total_size", "nb_documents", "tokens_processing_total", "size"), 0),
    **dict.fromkeys(("owner_id", "chunk_size", "hash", "mime_type", "extension", "uploaded_by_id")),
    "versions": [0],
    "deployment_chat": False,
    "process_status": "done",
    "processing_status": "Completed",
    "data": [],
}

RESPONDERS: dict[str, Responder] = {
    "mistral-conversations": Dialect(
        read_turns=_read_turns,
        read=_read,
        write=_write,
        write_error=openai.write_error,
        name_answer=_name_conversation,
    ),
    "mistral-storage": fixed(_STORED),
    "mistral-libraries": Service(lambda exchange: _STORED, status=201),
    "mistral-classifications": Service(_classify),
}
