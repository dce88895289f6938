"""What the programs beside this file ask a model with."""

import json
import os
from urllib.request import Request, urlopen

MAIL = "Dear team, CANARY-mail order 5120 arrived broken. Please refund it this week."
TEXT, FLAG, NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "number"}


def post(path, body, base=None):
    url = (base or os.environ["OPENAI_BASE_URL"]) + path
    with urlopen(Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})) as response:
        return json.load(response)


def chat(task, text, **more):
    turns = [{"role": "system", "content": task}, {"role": "user", "content": text}]
    return post("/chat/completions", {"model": "gpt-5.4-mini", "messages": turns, **more})["choices"][0]


def ask(task, text=MAIL, **more):
    return chat(task, text, **more)["message"]["content"]


def record(**members):
    return {"type": "object", "properties": members, "required": [*members], "additionalProperties": False}


def one_of(*words):
    return {"type": "string", "enum": words}


def read(task, **members):
    output = {
        "type": "json_schema",
        "json_schema": {"name": "a", "strict": True, "schema": record(**members)},
    }
    return json.loads(ask(task, response_format=output))


def offer(name, **members):
    return {"type": "function", "function": {"name": name, "parameters": record(**members)}}


def agent(text):
    return chat("You look after the shop.", text, tools=[offer("refund", order=TEXT)])
