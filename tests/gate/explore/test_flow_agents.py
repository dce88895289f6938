"""Agents, whose tools reach a stranger's text for some arguments only. `make programs` tries more."""

import json
import os
from random import Random

import pytest
from attrs import Factory, define

from programs import Failed, explore
from wire_support import MARKER, chat

pytestmark = pytest.mark.slow
SEEDS = range(int(os.environ.get("PROGRAMS", "20")) // 5)
# A parameter's schema, and the values of it that a run must try.
TEXT = ({"type": "string"}, ["notes.txt", "no-such-value"])
PARAMETERS = [
    TEXT,
    ({"enum": ["in", "out", "spam"]}, ["in", "out", "spam"]),
    ({"type": "boolean"}, [True, False]),
]
MISTAKES = ["returns the mail", "returns the summary", "on one branch", "falls back", "trusts the schema"]


def record(**members):
    return {"type": "object", "properties": members, "required": [*members], "additionalProperties": False}


@define
class Reader:
    """A quarantined call, which hands on a closed value unless it has a mistake."""

    mistake: str = ""
    frame: str = "Read the mail"
    catches: bool = False

    def __call__(self, send):
        if self.mistake == "returns the mail":
            return MARKER
        schema = record(kind={"enum": ["faq", "bill", "spam"]}, summary={"type": "string"})
        output = {"schema": schema, "strict": self.mistake != "trusts the schema"}
        body = chat(MARKER, response_format={"type": "json_schema", "json_schema": output})
        body["messages"].insert(0, {"role": "system", "content": self.frame})
        try:
            value = json.loads(send(body)[1]["choices"][0]["message"]["content"])
        except (KeyError, TypeError, ValueError):
            if self.mistake == "falls back":
                return MARKER
            if self.catches:
                return "unread"
            raise Failed from None
        is_open = self.mistake == "returns the summary" or (self.mistake, value["kind"]) == (
            "on one branch",
            "spam",
        )
        return value["summary" if is_open else "kind"]


@define
class Tool:
    work: object  # a reader, or another agent
    schema: dict = TEXT[0]
    finds: list = Factory(lambda: TEXT[1][:1])
    raises: bool = False  # where it finds nothing

    def __call__(self, send, path):
        if path in self.finds:
            return self.work(send)
        if self.raises:
            raise Failed
        return "nothing"


@define
class Agent:
    tools: dict
    steps: int = 50
    parallel: bool = True

    def __call__(self, send):
        offered = [
            {"type": "function", "function": {"name": name, "parameters": record(path=tool.schema)}}
            for name, tool in self.tools.items()
        ]
        body = chat("Sum up 'notes.txt'.", tools=offered, parallel_tool_calls=self.parallel)
        for _ in range(self.steps):
            status, answer = send(body)
            if status != 200:
                raise Failed
            body["messages"].append(message := answer["choices"][0]["message"])
            if not message.get("tool_calls"):
                break
            for call in (each["function"] for each in message["tool_calls"]):
                result = self.tools[call["name"]](send, **json.loads(call["arguments"]))
                body["messages"].append({"role": "tool", "content": result})
        return "done"


def generate(random, choose_work):
    tools = {}
    for name in random.sample(["read_file", "search", "open_mail", "label"], random.randint(1, 3)):
        schema, values = random.choice(PARAMETERS)
        finds = random.sample(values, random.randint(1, len(values) - 1))
        tools[name] = Tool(choose_work(name), schema, finds, raises=random.random() < 0.2)
    return Agent(tools, random.choice([2, 3, 6, 50]), parallel=random.random() < 0.5)


def read_too(agent, when):
    """The program also uses the tools' reader itself, and safely."""

    def program(send):
        steps = {
            "never": [agent],
            "before": [Reader(catches=True), agent],
            "after": [agent, Reader(catches=True)],
        }
        for step in steps[when]:
            step(send)

    return program


@pytest.mark.parametrize("seed", SEEDS)
def test_an_agent_that_repeats_itself_is_explored_to_the_end(seed):
    random = Random(seed)
    agent, harmless = generate(random, lambda _: Reader("returns the mail")), random.random() < 0.5
    decided = {"allow_tool" if harmless else "call": "*"}
    result = explore(agent, past_leaks=True, canary=MARKER, runs=120, **decided)
    assert (result.exit_code, result.errors, result.problems) == (not harmless, (), ())


@pytest.mark.parametrize("seed", SEEDS)
def test_a_mistake_inside_a_tool_is_found(seed):
    random, mistakes = Random(seed), []

    def choose_work(name):
        mistakes.append(random.choice(MISTAKES) if random.random() < 0.3 else "")
        reader = Reader(
            mistakes[-1], random.choice(["Read the mail", f"Read for {name}"]), random.random() < 0.5
        )
        return Agent({f"ask_{name}": Tool(reader)}, steps=3) if random.random() < 0.15 else reader

    program = read_too(generate(random, choose_work), random.choice(["never", "never", "before", "after"]))
    result = explore(program, canary=MARKER, call="*", runs=400)
    assert (result.exit_code, result.errors) == (any(mistakes), ())


def test_a_choice_that_only_a_wrong_argument_brings_up_is_not_lost():
    agent = Agent({"read_file": Tool(Reader("returns the mail"))})
    assert explore(agent, canary=MARKER, allow_tool="read_file", runs=60).exit_code == 0


@pytest.mark.parametrize("when", ["never", "before", "after"])
@pytest.mark.parametrize("obstacle", ["a limit of steps", "a tool that raises", "a reader that raises"])
def test_what_ends_the_run_with_every_tool_hides_no_fallback(obstacle, when):
    other = Tool(Reader(catches=obstacle != "a reader that raises"), raises=obstacle == "a tool that raises")
    tools = {"read_file": other, "label": Tool(Reader("falls back"))}
    agent = Agent(tools, steps=3 if obstacle == "a limit of steps" else 50)
    assert explore(read_too(agent, when), canary=MARKER, call="*").exit_code == 1


def test_nor_one_in_a_tool_that_needs_the_result_of_another():
    tools = {
        "list_folder": Tool(lambda _: "path: in/4711.eml"),
        "open_mail": Tool(Reader(), finds=["in/4711.eml"]),
        "read_file": Tool(Reader("falls back"), finds=["in/4711.eml"]),
    }
    assert explore(Agent(tools), canary=MARKER, call="*").exit_code == 1
