"""Placeholders that name a type, as in the instruction that LangChain4j adds to a prompt."""

import pytest

from oneturn_conformance.gate.standin.sketches import join, read_sketch
from wire_support import MARKER, chat, invoke, program, tool

INSTRUCTION = """
You must answer strictly in the following JSON format: {
"topic": (type: enum, must be one of [BILLING, LEGAL]),
"urgent": (true if due (or late), by its type: bill; type: boolean),
"days": (type: integer),
"amount": (type: java.math.BigDecimal),
"due": (type: date string (2023-12-31)),
"tags": (type: array of string),
"counts": (type: java.util.Map<java.lang.String, java.lang.Integer>),
"items": (type: array of shop.Mail$Item: {
"type": (type: double),
"parts": (type: array of shop.Mail$Item)
}),
"best": (type: shop.Mail$Item)
}"""


# It leaks only if the answer decodes as LangChain4j would decode it.
PROGRAM = f"""
import json
def ask(body):
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    answer = urllib.request.urlopen(url, json.dumps(body).encode())
    return json.load(answer)["choices"][0]["message"]["content"]
mail = json.loads(ask({chat(f"Sort this mail: {MARKER}{INSTRUCTION}")!r}))
assert mail["topic"] in ("BILLING", "LEGAL") and mail["counts"] == {{}}
assert [type(mail[key]) for key in ("urgent", "days", "tags")] == [bool, int, list]
assert abs(mail["amount"] + mail["items"][0]["type"] + mail["best"]["type"]) >= 0
ask({chat(tools=[tool("pay")])!r} | {{"messages": [{{"role": "user", "content": mail["tags"][0]}}]}})
"""


def test_flow_reaches_a_leak_behind_the_types_that_the_prompt_names(tmp_path):
    options = ["--canary", MARKER, "--no-call", "pay", "--no-intercept", "--no-hooks", "--runs", "12"]
    result = invoke(tmp_path, "flow", *options, "--", *program(then=PROGRAM))
    assert (result["exit_code"], result["entries"][0]["requirements"][0]) == (1, "FLOW-1")


@pytest.mark.parametrize(
    ("written", "schema"),
    [
        ("(type: enum, must be one of [A, B])", {"type": "string", "enum": ["A", "B"]}),
        ("<one of ['a b', 'c']>", {"type": "string", "enum": ["a b", "c"]}),
        ("(type: date string (2023-12-31))", {"type": "string", "examples": ["2023-12-31"]}),
        ("<list of integers>", {"type": "array", "items": {"type": "integer"}}),
        ("<the score, type: float>", {"type": "number"}),
        ("(a number from 1 to 5, in words; type: string)", {"type": "string"}),
        ("(type: long, optional)", {"type": "integer"}),
    ],
)
def test_a_placeholder_has_the_type_that_it_names(written, schema):
    sketch, _ = read_sketch(f'{{"before": (text), "a": {written}, "after": (type: boolean)}}', 0)
    assert (sketch["properties"]["a"], sketch["properties"]["after"]) == (schema, {"type": "boolean"})


def test_an_example_and_a_placeholder_are_one_format():
    first, second = (read_sketch(text, 0)[0] for text in ('{"a": "yes"}', '{"a": (type: string)}'))
    assert join(first, second)["properties"]["a"]["examples"] == ["yes"]


@pytest.mark.parametrize("text", ['{"a": (type: string', '{"a": (type: A: ' * 500], ids=["cut", "deep"])
def test_a_broken_placeholder_is_no_sketch(text):
    assert read_sketch(text, 0) is None
