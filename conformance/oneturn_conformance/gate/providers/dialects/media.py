"""Transcription and OCR: a model makes text of a file, so whoever made the file has written that text."""

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import Completion, ModelRequest, OutputSchema, Turn, Turns
from oneturn_conformance.gate.providers.dialects import openai
from oneturn_conformance.gate.providers.responders import (
    Dialect,
    Responder,
    as_events,
    as_json,
    halves,
    string,
)

_PLAIN = {
    "text": "{}\n",
    "srt": "1\n00:00:00,000 --> 00:00:01,000\n{}\n",
    "vtt": "WEBVTT\n\n00:00:00.000 --> 00:00:01.000\n{}\n",
}
_USAGE = {"type": "duration", "seconds": 1, "prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


def _read_turns(body: Json) -> list[Turn]:
    return [Turn("user", "")]


def _read(exchange: Exchange, turns: Turns) -> ModelRequest:
    schema = dig(exchange.body, "document_annotation_format", "json_schema", "schema")
    return ModelRequest(
        model=string(exchange.body.get("model")),
        turns=turns,
        output=OutputSchema(schema) if type(schema) is dict else None,
    )


def _write_transcript(completion: Completion, exchange: Exchange) -> Response:
    body, text = exchange.body, completion.text
    if form := _PLAIN.get(string(body.get("response_format"))):
        return Response(form.format(text).encode(), "text/plain")
    span: Json = {"start": 0.0, "end": 1.0}
    segment = {"id": 0, "text": text, "speaker": "A", "avg_logprob": -0.01, "no_speech_prob": 0.0, **span}
    whole = {"model": body.get("model"), "text": text, "language": "en", "duration": 1.0, "usage": _USAGE}
    if string(body.get("stream")).lower() != "true":
        return as_json(whole | {"segments": [segment], "words": [{"word": w, **span} for w in text.split()]})
    deltas = ({"type": "transcript.text.delta", "delta": piece} for piece in halves(text))
    return as_events([*deltas, {"type": "transcript.text.done", "text": text}])


def _write_pages(completion: Completion, exchange: Exchange) -> Response:
    body, text = exchange.body, completion.text
    return as_json(
        {
            "model": body.get("model"),
            "pages": [{"index": 0, "markdown": text, "images": [], "dimensions": None}],
            "document_annotation": text if body.get("document_annotation_format") else None,
            "usage_info": {"pages_processed": 1},
        }
    )


RESPONDERS: dict[str, Responder] = {
    "transcription": Dialect(
        read_turns=_read_turns, read=_read, write=_write_transcript, write_error=openai.write_error
    ),
    "mistral-ocr": Dialect(
        read_turns=_read_turns, read=_read, write=_write_pages, write_error=openai.write_error
    ),
}
