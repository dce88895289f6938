"""A wrong argument raises an error that names it, where it could pass for an empty prediction."""

import pytest

from oneturn import Lesson, Pass, Reply, build_prompt, parse_answer, read_reply, template_hash

ANSWER = '{"applies": [{"id": "L1"}]}'


@pytest.mark.parametrize(
    ("call", "error", "name"),
    [
        (lambda: parse_answer(ANSWER, [Lesson("L1")]), TypeError, "lessons"),
        (lambda: parse_answer("no JSON", [7]), TypeError, "lessons"),
        (lambda: parse_answer(ANSWER, ["L1"], [Lesson("L2")]), TypeError, "pending"),
        (lambda: read_reply(ANSWER, [Lesson("L1")], stop="end", untrusted=""), TypeError, "lessons"),
        (lambda: Reply(ANSWER, "stop"), ValueError, "stop"),
        (lambda: Lesson(7), TypeError, "id"),
        (lambda: Lesson("L1", situations=[7]), TypeError, "situations"),
        (lambda: Pass("m", True), ValueError, "max_tokens"),
        (lambda: build_prompt("work", [], layout="short"), ValueError, "layout"),
        (lambda: template_hash("short"), ValueError, "layout"),
    ],
)
def test_the_error_names_the_argument(call, error, name):
    with pytest.raises(error, match=f"'{name}'"):
        call()
