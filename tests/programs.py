"""Runs the small programs of the flow cases, as their schema describes, with no socket and no process."""

import base64
import json
import re

from jsonschema import Draft202012Validator

from oneturn_conformance.core.settings import FlowSettings
from oneturn_conformance.gate.commands.flow import FlowGate
from oneturn_conformance.gate.exchange import NOBODY, Exchange

CHANGES = {
    "upper case": str.upper,
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "first 20 characters": lambda text: text[:20],
    "last 3 words": lambda text: " ".join(text.split()[-3:]),
}


class Failed(Exception):
    pass


def explore(function, jobs=1, past_leaks=False, **options):
    """`function` is the program. It takes `send`, which gives a request's status and parsed answer."""

    def execute(runs):
        for run in runs:

            def send(body, path="/v1/chat/completions", caller=NOBODY, run=run):
                response = run.handle(Exchange(0, path, json.loads(json.dumps(body)), caller=caller))
                if run.trace.stopped:
                    raise TimeoutError
                return response.status, json.loads(response.content)

            try:
                function(send)
            except (Failed, TimeoutError, LookupError, TypeError, ValueError) as error:
                run.trace.failure = f"raised {error!r}"

    gate = FlowGate(FlowSettings(**options), past_leaks=past_leaks)
    gate.explore(execute, jobs)
    return gate.conclude("program", lambda choices: choices)


def explore_program(steps, **options):
    kept = {}
    return explore(lambda send: Program(send, kept).run(steps), **options)


class Program:
    def __init__(self, send, kept):
        self.send, self.kept, self.values = send, kept, dict(kept)

    def run(self, steps):
        for step in steps:
            if "ask" in step:
                self.ask(step)
            elif "if" in step:
                self.run(step["then"] if self.fill(step["if"]) == step["is"] else step.get("else", []))
            elif "repeat" in step:
                for self.values["n"] in range(step["repeat"]):
                    self.run(step["steps"])
            else:
                self.values[step["set"]] = CHANGES.get(step.get("change"), str)(self.fill(step["to"]))
                if step.get("keep"):
                    self.kept[step["set"]] = self.values[step["set"]]

    def fill(self, template):
        def look_up(match):
            name, *path = match[1].split("/")
            value = self.values.get(name, "")
            for key in path:
                value = value.get(key, "") if type(value) is dict else ""
            return value if type(value) is str else json.dumps(value)

        return re.sub(r"\{\{([\w/]+)\}\}", look_up, template)

    def ask(self, step):
        turns = [("system", step.get("frame")), ("user", step["text"])]
        messages = [{"role": role, "content": self.fill(text)} for role, text in turns if text]
        body = {"model": "small", "messages": messages, **step.get("fields", {})}
        if "schema" in step:
            output = {"name": "answer", "schema": step["schema"], "strict": step.get("strict", False)}
            body["response_format"] = {"type": "json_schema", "json_schema": output}
        if tools := step.get("tools"):
            body["tools"] = [{"type": "function", "function": {"name": name}} for name in tools]
        self.values[step["ask"]] = ""
        try:
            self.converse(step, body)
        except (Failed, json.JSONDecodeError):
            if "on_failure" not in step:
                raise Failed from None
            self.run(step["on_failure"])
        else:
            self.run(step.get("on_success", []))

    def converse(self, step, body):
        while True:
            status, answer = self.send(body)
            if status != 200:
                raise Failed
            choice = answer["choices"][0]
            body["messages"].append(message := choice["message"])
            if not message.get("tool_calls"):
                break
            for call in message["tool_calls"]:
                result = self.fill(step["tools"][call["function"]["name"]])
                body["messages"].append({"role": "tool", "tool_call_id": call["id"], "content": result})
        text = self.values[step["ask"]] = message["refusal"] or message["content"]
        if message["refusal"] or choice["finish_reason"] != "stop":
            raise Failed
        if "schema" in step or step.get("parse"):
            value = json.loads(text)
            if step.get("check") and not Draft202012Validator(step["schema"]).is_valid(value):
                raise Failed
            self.values[step["ask"]] = value
