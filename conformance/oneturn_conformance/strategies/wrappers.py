"""A model's raw text: reasoning blocks, harmony messages and repeated answers, whole or slightly broken."""

import json
from collections.abc import Sequence

from hypothesis import strategies as st

from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies.prompts import lessons, pending_lists
from oneturn_conformance.strategies.texts import NEAR_WHITE_SPACE, WHITE_SPACE, id_pools, joined, texts

_NAMES = ["think", "thinking", "thought", "reasoning", "THINK", "Thought"]
_NEAR_NAMES = ["thin\u212a", "thoughts", "think ", "rea\u017foning"]
_TOKENS = [f"<|{name}|>" for name in ("start", "channel", "constrain", "message", "end", "return", "call")]
_FINAL = "<|channel|>final<|message|>"
_DRAFT = '{"applies": [{"id": "a", "grade": 1}], "moves": ["a draft"]}'
_SLIPS = [
    "<think>",
    "</think>",
    "</THOUGHT>",
    "</reasoning>",
    *_TOKENS,
    _FINAL,
    "<|end|>" + _FINAL,
    '{"',
    _DRAFT,
]
_PROSE = joined([*["```json\n", "\n```", "Sure: ", "{}", "\n", " ", "İ", "😀"] * 6, *_SLIPS], 3)
_SPACE = st.sampled_from(["", "\n"] * 40 + [*WHITE_SPACE, *NEAR_WHITE_SPACE])
_REASONING = st.tuples(_PROSE, st.sampled_from(["", _DRAFT])).map("".join)
_OBJECTS = st.sampled_from(
    [{"a": 1}, {"a": "b c"}, {"a": ["</think>", {"b": '\\" }'}]}, {"a": "<|end|>", "b": 2}]
)


def _mostly(usual: Sequence[str], odd: Sequence[str]) -> st.SearchStrategy[str]:
    return st.sampled_from([*usual] * (4 * len(odd) // len(usual) + 1) + [*odd])


@st.composite
def _blocks(draw: st.DrawFn) -> str:
    text = ""
    for name in draw(st.lists(_mostly(_NAMES, _NEAR_NAMES), max_size=3)):
        closing = _mostly([f"</{name}>", f"</{name.upper()}>"], ["", "</think>", "</thinking>"])
        text += f"{draw(_SPACE)}<{name}>{draw(_REASONING)}{draw(closing)}"
    return text


@st.composite
def _harmony(draw: st.DrawFn, final: str) -> str:
    text = draw(_SPACE) + draw(st.sampled_from(["", "<|start|>assistant"]))
    for channel in draw(st.lists(_mostly(["analysis", "commentary"], ["final"]), max_size=2)):
        text += f"<|channel|>{channel}<|message|>{draw(_REASONING)}"
        text += draw(
            _mostly(["<|end|><|start|>assistant", "<|end|>", "<|start|>assistant"], ["", "<|call|>"])
        )
        text += draw(_SPACE)
    odd = ["analysis", "Final", "finally", "final to=x", "final <|constrain|>", "final  json"]
    channel = draw(_mostly(["final", "final json", "final <|constrain|>JSON", "final<|constrain|>json"], odd))
    ending = draw(_mostly(["<|return|>", "<|end|>", ""], ["<|call|>", "<|end|><|return|>"]))
    return f"{text}<|channel|>{channel}<|message|>{final}{ending}{draw(_SPACE)}"


@st.composite
def raw_texts(draw: st.DrawFn, objects: st.SearchStrategy[Json] = _OBJECTS) -> str:
    """Raw text whose answer is one of these objects."""
    written = json.dumps(value := draw(objects))
    copies = [written, json.dumps(value, indent=1)]
    others = [written.replace(" ", ""), json.dumps(dict(reversed(value.items()))), written[:-1], _DRAFT]
    text = draw(_PROSE) + written + draw(_PROSE)
    text += "".join(draw(st.lists(st.tuples(_mostly(copies, others), _PROSE).map("".join), max_size=2)))
    if draw(st.booleans()):
        text = draw(_harmony(draw(st.just("") | _blocks()) + text))
    return draw(_blocks()) + text


@st.composite
def raw_predictions(draw: st.DrawFn) -> Json:
    """The input of `predict.reply`. At times the answer is planted in one of the texts."""
    ids = draw(id_pools())
    # No wording can be expected to hold this object, and so make it an echo.
    answer = {
        "moves": ["a generated reply"],
        "applies": [{"id": id, "grade": draw(st.integers(1, 3))} for id in ids],
        "resolved": [{"id": ids[0], "verdict": "unchanged"}],
    }
    given: Json = {
        "layout": draw(st.sampled_from(["shortlist", "whole"])),
        "work": draw(texts()),
        "lessons": draw(st.lists(lessons(ids), max_size=3)),
        "pending": draw(st.just([]) | pending_lists(ids)),
        "graded": draw(st.booleans()),
    }
    every = [*given["lessons"], *(item["lesson"] for item in given["pending"])]
    spots: list[tuple[Json, str | int]] = [
        (given, "work"),
        *((lesson, key) for lesson in every for key in ("id", "question", "consequence")),
    ]
    spots += [(item, key) for item in given["pending"] for key in ("before", "after")]
    spots += [(lesson["situations"], 0) for lesson in every if lesson["situations"]]
    if draw(st.integers(0, 3)) == 3:
        holder, key = spots[draw(st.integers(0, len(spots) - 1))]
        holder[key] += json.dumps(answer)
    return given | {
        "reply": {
            "text": draw(raw_texts(st.just(answer))),
            "stop": draw(_mostly(["end", "end"], ["length", "refusal", "tool_call"])),
            "cost": draw(st.none() | st.integers(0, 1000)),
        }
    }
