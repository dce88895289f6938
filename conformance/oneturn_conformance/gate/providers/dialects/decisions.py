"""OpenAI's decisions. The questions are read as a schema of closed values, so each answer is explored."""

import json
from contextlib import suppress

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import Completion, ModelRequest, OutputSchema, Turn, Turns
from oneturn_conformance.gate.providers.dialects import openai, responses
from oneturn_conformance.gate.providers.responders import Dialect, Responder, as_json, gather, objects, string

_SHARE = {"type": "number", "minimum": 0, "maximum": 1}


def _close(members: dict[str, Json]) -> Json:
    return {"type": "object", "properties": members, "required": list(members), "additionalProperties": False}


def _list_values(question: Json) -> list[Json]:
    """The choices, or the numbers of the levels."""
    choices = [each.get("value") for each in objects(question.get("choices"))]
    return choices or list(range(len(objects(question.get("levels"))) or 1))


def _read_question(question: Json) -> Json:
    if (kind := question.get("type")) in ("choice", "score"):
        return _close({kind: {"enum": _list_values(question)}, "confidence": _SHARE})
    return _close({"probability": _SHARE})


def _name_questions(body: Json) -> dict[str, Json]:
    questions = enumerate(objects(body.get("questions")), 1)
    return {f"{number} {string(each.get('name'))}".strip(): each for number, each in questions}


def _read_turns(body: Json) -> list[Turn]:
    frame = gather(list(_name_questions(body).values()), "instructions", "text")
    return [Turn("system", frame), Turn("user", gather(body.get("input"), "content", "text", "output"))]


def _read(exchange: Exchange, turns: Turns) -> ModelRequest:
    body, questions = exchange.body, _name_questions(exchange.body)
    schema = _close({name: _read_question(each) for name, each in questions.items()})
    return ModelRequest(
        model=string(body.get("model")),
        turns=turns,
        output=OutputSchema(schema, lambda schema, keyword: True),
    )


def _write_answer(question: Json, given: Json) -> Json:
    if type(given) is not dict:
        return {"type": "refusal", "name": question.get("name")}
    kind, values = question.get("type"), _list_values(question)
    labels = [{"label": each.get("label")} for each in objects(question.get("levels"))] or [{}] * len(values)
    shares = [
        {"value": value, "probability": float(value == given.get(string(kind))), **label}
        for value, label in zip(values, labels, strict=False)
    ]
    more = {"probabilities": shares} if "confidence" in given else {}
    return {"type": kind, "name": question.get("name"), **given, **more}


def _write(completion: Completion, exchange: Exchange) -> Response:
    """No text can come back, so whatever else the model says is a refusal."""
    given = None
    with suppress(ValueError):
        given = json.loads(completion.text)
    answers = [_write_answer(each, dig(given, name)) for name, each in _name_questions(exchange.body).items()]
    return as_json({"model": exchange.body.get("model"), "answers": answers, "usage": responses.USAGE})


RESPONDERS: dict[str, Responder] = {
    "openai-decisions": Dialect(
        read_turns=_read_turns, read=_read, write=_write, write_error=openai.write_error
    )
}
