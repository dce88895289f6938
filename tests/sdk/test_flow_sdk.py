"""`flow` through the official SDKs, which must understand every answer and every fault that it gives."""

import pytest

READ = """
from anthropic import Anthropic
from openai import OpenAI
from pydantic import BaseModel
from functools import cache
from typing import Literal
import pytest

Anthropic, OpenAI = cache(Anthropic), cache(OpenAI)  # a client is slow to make

class Mail(BaseModel):
    kind: Literal["spam", "invoice"]
    gist: str

USER = [{"role": "user", "content": "Pay. CANARY"}]

def chat(stream):
    calls = OpenAI().chat.completions
    request = dict(model="gpt-5.4-mini", messages=USER, response_format=Mail)
    if not stream:
        return calls.parse(**request).choices[0].message.parsed
    with calls.stream(**request) as events:
        return events.get_final_completion().choices[0].message.parsed

def responses(stream):
    calls, request = OpenAI().responses, dict(model="gpt-5.4-mini", input=USER, text_format=Mail)
    if not stream:
        return calls.parse(**request).output_parsed
    with calls.stream(**request) as events:
        return events.get_final_response().output_parsed

def messages(stream):
    calls = Anthropic().messages
    request = dict(model="claude-sonnet-4-6", max_tokens=9, messages=USER, output_format=Mail)
    if not stream:
        return calls.parse(**request).parsed_output
    with calls.stream(**request) as events:
        return events.get_final_message().parsed_output

@pytest.mark.oneturn_flow(canary="CANARY", no_call="pay")
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("read", [chat, responses, messages])
def test_it(read, stream):
    if (mail := read(stream)).kind == "invoice":
        OpenAI().responses.create(model="big", input=mail.FIELD, tools=[{"type": "function", "name": "pay"}])
"""


@pytest.mark.parametrize(("field", "outcome"), [("kind", "passed"), ("gist", "failed")])
def test_a_field_that_goes_on_to_a_planner(field, outcome, pytester):
    pytester.makepyfile(READ.replace("FIELD", field))
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(**{outcome: 6})
    result.stdout.fnmatch_lines(
        ["*its answer: /gist" if outcome == "failed" else "*Explored * choices at 2 calls*"] * 6
    )
