"""The protocol's operations, answered by the reference."""

import json
import time
from collections.abc import Callable
from contextlib import nullcontext
from threading import Event
from types import SimpleNamespace
from typing import Any

from attrs import asdict

import oneturn
from oneturn import Answer, Lesson, NoPrediction, Pass, Pending, Prediction, Reply, Request, Schema
from oneturn.reply import read_final_text
from oneturn_conformance.core import spec
from oneturn_conformance.core.spec import Json

# The protocol hardens only when it says so, and the Python API unless it is told not to.
_PLAIN: dict[str, Json] = {"hardened": False}


def hello(protocol: int) -> Json:
    if protocol != 1:
        raise ValueError(f"protocol {protocol} is not known")
    return {
        "name": "oneturn",
        "version": spec.VERSION,
        "profiles": [name for name in spec.PROFILES if name != "deadline"],  # its cases take seconds
        "wording": asdict(oneturn.WORDING),
    }


def ask(questions: list[str], **settings: Json) -> Json:
    quarantine = Pass(**settings)
    return [
        asdict(request.settings)
        | {
            "messages": [asdict(message) for message in request.messages],
            "tools": list(request.tools),
            "thinking": request.thinking,
        }
        for request in map(quarantine.ask, questions)
    ]


def run_prediction(reply: Json, **given: Json) -> Json:
    calls = []

    def model(request: Request, schema: Schema) -> Answer:
        calls.append({"prompt": request.question, "schema": schema})
        if reply is None:
            raise ConnectionError("the case says that the model fails")
        return Answer(reply["answer"], reply["cost"])

    outcome = oneturn.predict(model, Pass("stand-in", 1024), **values(given))
    return {"calls": calls, "prediction": _priced(outcome)}


def run_on_reply(reply: Json, **given: Json) -> Json:
    said = Reply(reply["text"], reply["stop"], reply["cost"])
    return _priced(oneturn.predict(lambda *_: said, Pass("stand-in", 1024), **values(given)))


def run_timed(setting: str | None, wait_ms: int) -> Json:
    """The reference's model functions keep the deadline, so the stand-in is an SDK's client."""
    from oneturn.clients import openai_model  # slow to load

    finished = Event()
    choice = {"finish_reason": "stop", "message": {"content": '{"applies": []}'}}

    def create(**body: Json) -> object:
        time.sleep(wait_ms / 1000)
        finished.set()
        return nullcontext(SimpleNamespace(iter_bytes=lambda: [json.dumps({"choices": [choice]}).encode()]))

    calls = SimpleNamespace(with_streaming_response=SimpleNamespace(create=create))
    client: Any = SimpleNamespace(close=None, chat=SimpleNamespace(completions=calls))
    client.with_options = lambda **_: client
    model = openai_model(client, timeout=oneturn.read_timeout(setting))
    outcome = oneturn.predict(model, Pass("stand-in", 1024), "", [])
    return {"predicted": bool(outcome), "waited": finished.is_set()}


def _null_if_unusable(operation: Callable[..., Json]) -> Callable[..., Json]:
    def answer(**given: Json) -> Json:
        try:
            return operation(**given)
        except ValueError:  # HANDOFF-2
            return None

    return answer


def values(given: dict[str, Json]) -> dict[str, Any]:
    pending = [Pending(**item | {"lesson": Lesson(**item["lesson"])}) for item in given["pending"]]
    values = _PLAIN | given | {"pending": pending}
    if "lessons" in given:
        values["lessons"] = [Lesson(**lesson) for lesson in given["lessons"]]
    return values


def _outcome(outcome: Prediction | NoPrediction) -> Json:
    if not outcome:
        return None
    return {
        "applies": [asdict(applied) for applied in outcome.applies],
        "resolved": [asdict(judged) | {"label": judged.label} for judged in outcome.resolved],
    }


def _priced(outcome: Prediction | NoPrediction) -> Json:
    return _outcome(outcome) | {"cost": outcome.cost} if outcome else None


OPERATIONS: dict[str, Callable[..., Json]] = {
    "hello": hello,
    "pass.ask": ask,
    "text.clip": oneturn.clip,
    "judge.section": lambda **given: oneturn.judge_section(**values(given)),
    "prompt.build": lambda **given: oneturn.build_prompt(**values(given)),
    "template.hash": lambda **given: oneturn.template_hash(**_PLAIN | given),
    "answer.schema": oneturn.answer_schema,
    "answer.parse": lambda answer, **ids: _outcome(oneturn.parse_answer(answer, **ids)),
    "predict.run": run_prediction,
    "timeout.read": oneturn.read_timeout,
    "reply.read": lambda **given: _outcome(read_final_text(**given)),
    "handoff.narrow": _null_if_unusable(oneturn.narrow),
    "handoff.places": _null_if_unusable(oneturn.open_places),
    "reply.unwrap": oneturn.unwrap,
    "predict.reply": run_on_reply,
    "predict.timed": run_timed,
}
