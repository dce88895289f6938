"""What a model might say, and what a setting might hold."""

import json
from collections.abc import Callable, Sequence

from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies.dice import Dice, as_strategy
from oneturn_conformance.strategies.spelling import near_name, repeat_key, spoil, stretch, string
from oneturn_conformance.strategies.texts import (
    NEAR_WHITE_SPACE,
    TWINS,
    WHITE_SPACE,
    id_pool,
    known_ids,
    space,
    text,
)

# The spellings that only a SHOULD decides.
FLOAT_GRADES = ["3.0", "1.0", "2e0", "30e-1", "1E+0"]
SIGNED_GRADES = ['"+3"', '"03"', '"+001"', '" 02 "']
_JUNK = ["null", "true", "false", "0", "7", '""', '"a"', "[]", "{}", '["a"]', '{"id":null}', "2.5", "-1"]
_BAD_GRADES = ["4", "259", "65539", "4294967299", "0.5", "4.0", "1e2", "[3]", '"3.0"', '"0x3"', '"٣"', '"-1"']
_VERDICTS = ["changed", "unchanged", "unclear"]
Maker = Callable[[], str | None]  # of a member's value, or of None to leave the member out


def _grade(dice: Dice, spellings: Sequence[str]) -> str | None:
    match dice.below(8):
        case 5:
            core = dice.mostly("123", ["0", "4", "", "1 1", "33", "3a"])
            return string(dice, core.join("".join(dice.some(lambda: space(dice), 1, 3)) for _ in "ab"))
        case 6:
            return dice.pick(_JUNK + _BAD_GRADES)
        case 7 if spellings:
            return dice.pick(spellings)
    return dice.pick([None, "1", "2", "3", '"1"', '"2"', '"3"'])


def _unused(dice: Dice) -> str | None:
    if dice.one_in(3):
        return string(dice, text(dice))
    return dice.mostly([None, '"w"', '["m"]'], [*_JUNK, '"} {\\"a\\": ```"', '"</think>"'])


def _verdict(dice: Dice) -> str | None:
    verdict = dice.pick(_VERDICTS)
    if dice.one_in(6):
        return dice.pick([None, *_JUNK]) if dice.one_in(2) else string(dice, near_name(dice, verdict))
    return string(dice, verdict)


def _object(dice: Dice, **makers: Maker) -> str:
    """At times a member has a near name, alone or beside the true one."""
    written = []
    for name, make in makers.items():
        flaw = dice.below(24)
        for each in [near_name(dice, name), name][: flaw - 21] if flaw > 21 else [name]:
            if (value := make()) is not None:
                # The name of a grade stays plain, since that is how a found case is told to be a SHOULD.
                written.append(f"{json.dumps(each) if each == 'grade' else string(dice, each)}:{value}")
    return "{" + dice.pick([",", ", ", "\n\t,\r\n"]).join(written[:: dice.pick([1, -1])]) + "}"


def _answer(dice: Dice, ids: Sequence[str], spellings: Sequence[str]) -> str:
    def id() -> str | None:
        return (
            dice.pick([None, "7", "null", '"zz"', '["a"]'])
            if dice.one_in(8)
            else string(dice, dice.pick(ids))
        )

    def array(**members: Maker) -> Maker:
        def entry() -> str:
            return dice.pick(_JUNK) if dice.one_in(12) else _object(dice, **members)

        return lambda: (
            dice.pick([None, *_JUNK]) if dice.one_in(16) else f"[{','.join(dice.some(entry, 5, 16))}]"
        )

    return _object(
        dice,
        moves=lambda: _unused(dice),
        applies=array(id=id, grade=lambda: _grade(dice, spellings), why=lambda: _unused(dice)),
        resolved=array(
            id=id,
            verdict=lambda: _verdict(dice),
            avoids_consequence=lambda: dice.mostly(["true", "false"], [None, None, *_JUNK, "1", '"true"']),
        ),
    )


def answer(dice: Dice, ids: Sequence[str], *, strict: bool = False) -> str:
    """Answer text about these ids."""
    written = _answer(dice, ids, FLOAT_GRADES + SIGNED_GRADES if strict else [])
    written = stretch(dice, written) if dice.one_in(12) else written
    return spoil(dice, written) if dice.one_in(8) else written


def parsing(dice: Dice, strict: bool) -> Json:
    """The input of `answer.parse`."""
    ids = id_pool(dice)
    known = {"lessons": known_ids(dice, ids), "pending": known_ids(dice, ids)}
    return {"answer": answer(dice, ids, strict=strict)} | known


_PLANTED = '{"applies": [{"id": "a", "grade": 1}]}'
_HARMLESS = [
    "Sure: ",
    "```json\n",
    "\n```",
    "{x}",
    "{}",
    *"}[] \n😀İ\u212a",
    "<think>",
    "</think>",
    "</THINK>",
]


def _prose(dice: Dice) -> str:
    def piece() -> str:
        return (
            dice.pick([_PLANTED, "{", '"', "{" + space(dice) + '"'])
            if dice.one_in(8)
            else dice.pick(_HARMLESS)
        )

    return "".join(dice.some(piece, 1, 4))


def _reasoning(dice: Dice) -> str:
    opening = dice.mostly(["<think>", "<THINK>", "<Think>"], ["<thin\u212a>", "<th\u0131nk>", "<think >"])
    closing = dice.mostly(["</think>", "</tHINK>"], ["", "</thin\u212a>", "</th\u0131nk>"])
    lead = "".join(dice.some(lambda: space(dice), 1, 2))
    return (
        lead + opening + dice.pick(["", "é😀İ" * 12, "\u212a" * 24]) + _prose(dice) + _prose(dice) + closing
    )


def _quotation(dice: Dice, written: str) -> str:
    """The object as a stranger might have planted it, or something very like it."""
    at, twins = dice.below(len(written) + 1), dice.pick(TWINS)
    near = [written[:at], _PLANTED, written.lower(), written.replace(dice.pick(twins), dice.pick(twins), 1)]
    return dice.pick(
        [written, written[:at] + space(dice) + written[at:], written.replace(" ", ""), dice.pick(near)]
    )


def reply(dice: Dice) -> Json:
    """The input of `reply.read`."""
    ids = id_pool(dice)
    written = _answer(dice, ids, FLOAT_GRADES)
    if dice.one_in(6):
        written = dice.pick([spoil, repeat_key, stretch])(dice, written)
    return {
        "text": (_reasoning(dice) if dice.one_in(2) else "") + _prose(dice) + written + _prose(dice),
        "stop": dice.mostly(["end"], ["length", "refusal", "tool_call"], 16),
        "untrusted": text(dice) + (_quotation(dice, written) if dice.one_in(3) else "") + text(dice),
        "lessons": known_ids(dice, ids),
        "pending": known_ids(dice, ids),
    }


# Where seconds overflow, as they are or as smaller units.
_EDGES = [2**bits // unit for bits in (31, 32, 63, 64) for unit in (1, 10**3, 10**6, 10**9)]
_NOT_DIGITS = [*"-_.,esLm٣\uff13", "0x", "0b", *WHITE_SPACE, *NEAR_WHITE_SPACE]


def timeout(dice: Dice, strict: bool) -> str | None:
    match dice.below(5):
        case 0:
            return None
        case 1:
            number = dice.below(2 ** (1 + dice.below(53)))
        case 2:
            number = dice.pick(_EDGES) + dice.below(3) - 1
        case 3:
            number = 2**64 + dice.below(2**32) * dice.pick([1, 2**38])
        case _:
            odd = [dice.mostly([""], _NOT_DIGITS, 2) for _ in range(3)]
            return dice.joined("1230", 1).join(odd)
    sign = dice.pick(["", "+"]) if strict else ""
    return sign + "0" * dice.pick([0, 1, 25]) + str(2**53 - 1 if 2**53 <= number < 2**64 else number)


def timing(dice: Dice) -> Json:
    """The input of `predict.timed`. None makes a conforming adapter wait more than a moment."""
    setting = timeout(dice, strict=False)
    return {"setting": setting, "wait_ms": 1000 if setting and not setting.strip("0") else 2}


answers = as_strategy(answer)
