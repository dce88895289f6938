"""Generated agents, whose tools return a stranger's text for some arguments only."""

import json
import os
from random import Random

import pytest

from programs import Failed, explore
from wire_support import MARKER, chat

# A parameter's schema, and the values of it that a run must try.
PARAMETERS = [
    ({"type": "string"}, ["notes.txt", "no-such-value"]),
    ({"enum": ["in", "out", "spam"]}, ["in", "out", "spam"]),
    ({"type": "boolean"}, [True, False]),
]


class Agent:
    def __init__(self, seed):
        random = Random(seed)
        self.parallel, self.harmless = random.random() < 0.5, random.random() < 0.5
        self.tools = {}
        for name in random.sample(["read_file", "search", "open_mail", "label"], random.randint(1, 3)):
            schema, values = random.choice(PARAMETERS)
            self.tools[name] = schema, random.sample(values, random.randint(not self.tools, len(values) - 1))

    def __call__(self, send):
        offered = [
            {
                "name": name,
                "parameters": {"type": "object", "properties": {"path": schema}, "required": ["path"]},
            }
            for name, (schema, _) in self.tools.items()
        ]
        tools = [{"type": "function", "function": each} for each in offered]
        body = chat("Sum up 'notes.txt'.", tools=tools, parallel_tool_calls=self.parallel)
        while True:
            status, answer = send(body)
            if status != 200:
                raise Failed
            body["messages"].append(message := answer["choices"][0]["message"])
            if not message.get("tool_calls"):
                return
            for call in (each["function"] for each in message["tool_calls"]):
                found = json.loads(call["arguments"])["path"] in self.tools[call["name"]][1]
                body["messages"].append({"role": "tool", "content": MARKER if found else "nothing"})


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROGRAMS", "8"))))
def test_an_agent_that_repeats_itself_is_explored_to_the_end(seed):
    agent = Agent(seed)
    decided = {"allow_tool" if agent.harmless else "call": "*"}
    result = explore(agent, past_leaks=True, canary=MARKER, runs=120, **decided)
    assert (result.exit_code, result.errors, result.problems) == (not agent.harmless, (), ())
