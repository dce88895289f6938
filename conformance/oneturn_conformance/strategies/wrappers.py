"""A model's raw text: reasoning blocks, harmony messages and repeated answers, whole or slightly broken."""

import json

from hypothesis import strategies as st

from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies.dice import Dice, HypothesisDice
from oneturn_conformance.strategies.prompts import checkpoint, ids_of
from oneturn_conformance.strategies.spelling import near_name
from oneturn_conformance.strategies.texts import TWINS, space, text

_NAMES = ["think", "thinking", "thought", "reasoning", "seed:think", "THINK", "Thought"]
_NEAR_NAMES = ["thin\u212a", "thoughts", "think ", "rea\u017foning", "th\u0131nk"]
_OTHER_TAGS = [("<|channel>thought", "<channel|>"), ("[THINK]", "[/THINK]"), ("◁think▷", "◁/think▷")]
_OTHER_TAGS += [("<|START_THINKING|>", "<|END_THINKING|>"), ("analysis", "assistantfinal")]
_TOKENS = [f"<|{name}|>" for name in ("start", "channel", "constrain", "message", "end", "return", "call")]
_FINAL = "<|channel|>final<|message|>"
_DRAFT = '{"applies": [{"id": "a", "grade": 1}], "moves": ["a draft"]}'
_SLIPS = ["<think>", "</think>", "</THOUGHT>", "</reasoning>", "</thin\u212a>", *_TOKENS, "<|END|>", "<|end|"]
_SLIPS += [_FINAL, "<|end|>" + _FINAL, '{"', _DRAFT, "<channel|>", "[think]", "<|channel>"]
_HARMLESS = ["Sure: ", "```json\n", "\n```", "{}", "\n", " ", "İ", "😀", "\u212a"]
_OBJECTS = [{"a": 1}, {"a": "b c"}, {"a": ["</think>", {"b": '\\" }'}]}, {"a": "<|end|>", "b": 2}]


def _prose(dice: Dice) -> str:
    return "".join(dice.some(lambda: dice.mostly(_HARMLESS, _SLIPS), 1, 3))


def _gap(dice: Dice) -> str:
    return space(dice) if dice.one_in(4) else dice.pick(["", "\n"])


def _reasoning(dice: Dice) -> str:
    return _prose(dice) + dice.pick(["", _DRAFT])


def _tags(dice: Dice) -> tuple[str, str]:
    name = dice.mostly(_NAMES, _NEAR_NAMES, 8)
    opening, closing = dice.mostly([(f"<{name}>", f"</{name}>")], _OTHER_TAGS, 3)
    return opening, dice.mostly([closing, closing.upper()], ["", "</think>", "</thinking>"], 8)


def _blocks(dice: Dice) -> str:
    return "".join(dice.some(lambda: _gap(dice) + _reasoning(dice).join(_tags(dice)), 1, 4))


def _opened_by_template(dice: Dice) -> str:
    """Reasoning whose opening stands in the prompt, so that the text has only its end."""
    return _reasoning(dice) + dice.mostly([_tags(dice)[1]], ["<|end|><|start|>assistant" + _FINAL])


def _harmony(dice: Dice, final: str) -> str:
    def message() -> str:
        channel = dice.mostly(["analysis", "commentary"], ["final"])
        end = dice.mostly(["<|end|><|start|>assistant", "<|end|>", "<|start|>assistant"], ["", "<|call|>"])
        return f"<|channel|>{channel}<|message|>{_reasoning(dice)}{end}{_gap(dice)}"

    start = _gap(dice) + dice.pick(["", "<|start|>assistant"]) + "".join(dice.some(message, 1, 2))
    odd = ["analysis", "Final", "finally", "final to=x", "final  json"]
    odd += [f"final <|constrain|>{kind}" for kind in ("", "json5", "a_b", "é")]
    channel = dice.mostly(["final", "final json", "final <|constrain|>JSON", "final<|constrain|>json"], odd)
    ending = dice.mostly(["<|return|>", "<|end|>", ""], ["<|call|>", "<|end|><|return|>", "<|RETURN|>"])
    return f"{start}<|channel|>{channel}<|message|>{final}{ending}{_gap(dice)}"


def _wrap(dice: Dice, value: Json) -> str:
    written = json.dumps(value, ensure_ascii=False)

    def again() -> str:
        copies, twins = [written, json.dumps(value, indent=1, ensure_ascii=False)], dice.pick(TWINS)
        others = [written.replace(" ", ""), json.dumps(dict(reversed(value.items()))), written[:-1], _DRAFT]
        return dice.mostly(
            copies, [*others, written.replace(dice.pick(twins), dice.pick(twins), 1)]
        ) + _prose(dice)

    raw = _prose(dice) + written + _prose(dice) + "".join(dice.some(again, 1, 10))
    if dice.one_in(2):
        raw = _harmony(dice, (_blocks(dice) if dice.one_in(2) else "") + raw)
    return (_opened_by_template(dice) if dice.one_in(4) else "") + _blocks(dice) + raw


def raw_text(dice: Dice) -> str:
    return _wrap(dice, {"a": text(dice)} if dice.one_in(2) else dice.pick(_OBJECTS))


@st.composite
def raw_texts(draw: st.DrawFn, objects: st.SearchStrategy[Json] | None = None) -> str:
    """Raw text whose answer is one of these objects."""
    dice = HypothesisDice(draw)
    return raw_text(dice) if objects is None else _wrap(dice, draw(objects))


def raw_prediction(dice: Dice) -> Json:
    """The input of `predict.reply`. At times the answer is planted in one of the texts."""
    given = checkpoint(dice)
    ids = dice.shuffled(ids_of(given))

    def entry(id: str, name: str, value: Json) -> Json:
        return {"id": id, near_name(dice, name) if dice.one_in(12) else name: value}

    # No wording can be expected to hold this object, and so make it an echo.
    answer = {
        "moves": ["a generated reply", text(dice)],
        "applies": [entry(id, "grade", dice.pick([1, 2, 3, "1", 3.0])) for id in ids],
        "resolved": [entry(id, "verdict", "unchanged") for id in ids],
    }
    every = [*given["lessons"], *(item["lesson"] for item in given["pending"])]
    spots: list[tuple[Json, str | int]] = [(given, "work")]
    spots += [(lesson, key) for lesson in every for key in ("id", "question", "consequence")]
    spots += [(item, key) for item in given["pending"] for key in ("before", "after")]
    spots += [(lesson["situations"], -1) for lesson in every if lesson["situations"]]
    if dice.one_in(3):
        holder, key = dice.pick(spots)
        holder[key] += json.dumps(answer, ensure_ascii=False)
    return given | {
        "reply": {
            "text": _wrap(dice, answer) if dice.one_in(2) else json.dumps(answer, ensure_ascii=False),
            "stop": dice.mostly(["end"], ["length", "refusal", "tool_call"], 10),
            "cost": dice.below(1001) if dice.one_in(2) else None,
        }
    }
