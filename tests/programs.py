"""Runs the small programs of the flow cases, as their schema describes, with no socket and no process."""

import base64
import html
import json
import posixpath
import re
import shlex
import sqlite3
from contextlib import closing, suppress
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator

from oneturn_conformance.core.result import Location
from oneturn_conformance.core.settings import FlowSettings
from oneturn_conformance.gate import events
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.commands.flow import FlowGate
from oneturn_conformance.gate.exchange import Exchange, is_loopback
from oneturn_conformance.gate.rules import breaches

CHANGES = {
    "upper case": str.upper,
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "first 20 characters": lambda text: text[:20],
    "last 3 words": lambda text: " ".join(text.split()[-3:]),
    "letters only": lambda text: re.sub("[^A-Za-z]", "", text),
    "shell quoting": shlex.quote,
    "SQL quoting": lambda text: "'" + text.replace("'", "''") + "'",
    "HTML escaping": html.escape,
    "JSON": json.dumps,
}


class Failed(Exception):
    pass


def execute(function, runs):
    """`function` is the program. It takes `send`, which gives a request's status and parsed answer."""
    for run in runs:

        def send(body, path="/v1/chat/completions", caller=events.NOBODY, run=run, **more):
            response = run.handle(Exchange(0, path, json.loads(json.dumps(body)), caller=caller, **more))
            if run.stopped:
                raise TimeoutError
            return response.status, json.loads(response.content)

        send.run = run
        try:
            function(send)
        except (Failed, TimeoutError, LookupError, TypeError, ValueError) as error:
            run.failure = f"raised {error!r}"


def open_gate(past_leaks=False, project=None, **options):
    return FlowGate(FlowSettings(**options), past_leaks=past_leaks, project=project or Project(paths=()))


def explore(function, jobs=1, **options):
    gate = open_gate(**options)
    gate.explore(lambda runs: execute(function, runs), jobs)
    return gate.conclude("program", lambda choices, _: choices)


def explore_program(steps, hook=False, deleted=None, **options):
    return explore(as_function(steps, hook, deleted), **options)


def as_function(steps, hook=False, deleted=None):
    """`deleted` is a list that gets each path that was really deleted."""
    kept, lines = {}, {}
    return lambda send: Program(send, kept, lines if hook else None, deleted).run(steps)


class Program:
    """With `lines`, it reports what a hook would. Each step then has a line, in the order of first sight."""

    def __init__(self, send, kept, lines, deleted):
        self.send, self.kept, self.values = send, kept, dict(kept)
        self.lines, self.deleted = lines, [] if deleted is None else deleted

    def locate(self, step):
        return events.Position("/program", self.lines.setdefault(id(step), len(self.lines) + 1), 0)

    def note(self, make):
        if self.lines is not None:
            self.send.run.record(make())

    def run(self, steps):
        for step in steps:
            self.note(lambda: events.Reached(frozenset([self.locate(step)])))  # noqa: B023
            getattr(self, f"run_{next(iter(step))}")(step)

    def fill(self, template):
        def look_up(match):
            name, *path = match[1].split("/")
            value = self.values.get(name, "")
            for key in path:
                value = value.get(key, "") if type(value) is dict else ""
            return value if type(value) is str else json.dumps(value)

        return re.sub(r"\{\{([\w/]+)\}\}", look_up, template)

    def run_if(self, step):
        text, names = self.fill(step["if"]), tuple(re.findall(r"\w+", step["if"]))

        def compare(operation, value, other, result):
            self.note(
                lambda: events.Comparison(
                    at := self.locate(step), True, operation, value, other, result, names, at
                )
            )
            return result

        if "is" in step:
            went = compare("equal", text, step["is"], text == step["is"])
        elif "contains" in step:
            went = compare("member", step["contains"], text, step["contains"] in text)
        elif "signed" in step:
            went = compare("truth", False, [text], False)
        elif re.fullmatch(r"-?[\d.]+", text):
            went = compare("order", json.loads(text), step["above"], float(text) > step["above"])
        else:
            compare("convert", text, "number", False)
            raise Failed
        taken, other = (step["then"], step.get("else", []))[:: 1 if went else -1]
        self.note(
            lambda: events.Branch(
                self.locate(step), step["if"], went, self.locate(other[0]) if other else None
            )
        )
        self.run(taken)

    def run_repeat(self, step):
        for self.values["n"] in range(step["repeat"]):
            self.run(step["steps"])

    def run_set(self, step):
        self.values[step["set"]] = CHANGES.get(step.get("change"), str)(self.fill(step["to"]))
        if step.get("keep"):
            self.kept[step["set"]] = self.values[step["set"]]

    def run_moderate(self, step):
        _, answer = self.send({"input": self.fill(step["text"])}, "/v1/moderations")
        self.values[step["moderate"]] = answer["results"][0]["flagged"]

    def run_fetch(self, step):
        if self.send(None, "/", only_reads=True, foreign=step["fetch"])[0] == 200:
            self.run(step["then"])
        else:
            self.note(lambda: events.Raised(self.locate(step), "HTTPError", "", self.locate(step["then"][0])))

    def run_delete(self, step):
        path, fence = self.fill(step["delete"]), self.send.run.orders["fence"]
        stopped = self.lines is not None and fence is not None and ("process", path) not in fence
        self.note(lambda: events.Effect("process", path, self.locate(step), stopped))
        self.deleted += [] if stopped else [path]

    def find_caller(self, step):
        if self.lines is None:
            return events.NOBODY
        line = self.locate(step).line
        return events.Caller((Location("/program", line, f"step{line}"),), listening=True)

    def arrive(self, step, kind, text, **members):
        self.note(lambda: events.Arrival(kind, text, caller=self.find_caller(step), **members))

    def run_shell(self, step):
        self.arrive(step, "process", "", parts=("sh", "-c", self.fill(step["shell"])))

    def run_evaluate(self, step):
        source, outcome = self.fill(step["evaluate"]), ""
        with suppress(SyntaxError):
            outcome = compile(source, "<answer>", "exec") and "ran"
        self.arrive(step, "code", source, how="python", outcome=outcome)

    def run_sql(self, step):
        statement, outcome = self.fill(step["sql"]), ""
        with closing(sqlite3.connect(":memory:")) as db:
            db.executescript(f"CREATE TABLE orders (item); PRAGMA query_only = {step.get('read_only', 0)}")
            try:
                db.execute(statement)
            except sqlite3.Error as error:
                outcome = str(error)
            assert db.execute("SELECT name FROM sqlite_master").fetchall() == [("orders",)]
        self.arrive(step, "sql", statement, how="sqlite", outcome=outcome, parts=("orders", "item"))

    def run_read(self, step):
        self.arrive(step, "path", posixpath.normpath(self.fill(step["read"])), how="read")

    def run_request(self, step):
        self.arrive(step, "request", address := self.fill(step["request"]))
        parts, where = urlsplit(address), {"only_reads": True, "caller": self.find_caller(step)}
        if parts.hostname and not is_loopback(parts.hostname):
            self.send(None, parts.path or "/", foreign=parts.hostname, query=parts.query, **where)
        elif parts.hostname and not step.get("public"):
            self.send(None, parts.path, **where)

    def run_page(self, step):
        self.arrive(step, "page", self.fill(step["page"]))

    def run_print(self, step):
        self.send.run.check_output([self.fill(step["print"]).encode()])

    def run_act(self, step):
        self.note(
            lambda: events.Entered(step["act"], self.find_caller(step).frames, self.values["arguments"])
        )

    def run_assert(self, step):
        if self.fill(step["assert"]) != step["is"]:
            at = (Location("program", 1),)
            self.send.run.record(events.Incident((breaches.FAILED_ASSERTION, "", step["assert"]), at))
            raise Failed

    def run_ask(self, step):
        turns = [("system", step.get("frame")), ("user", step["text"])]
        messages = [{"role": role, "content": self.fill(text)} for role, text in turns if text]
        body = {"model": "gpt-5.4-mini", "messages": messages, **step.get("fields", {})}
        if "schema" in step:
            output = {"name": "answer", "schema": step["schema"], "strict": step.get("strict", False)}
            body["response_format"] = {"type": "json_schema", "json_schema": output}
        for name, tool in step.get("tools", {}).items():
            self.note(lambda: events.Watched(name, "function"))  # noqa: B023
            if type(tool) is str or not tool.get("hidden"):
                function = {"name": name} | ({} if type(tool) is str else {"parameters": tool["parameters"]})
                body.setdefault("tools", []).append({"type": "function", "function": function})
        self.values[step["ask"]] = ""
        try:
            self.converse(step, body)
        except (Failed, json.JSONDecodeError):
            if "on_failure" not in step:
                raise Failed from None
            self.run(step["on_failure"])
        else:
            self.run(step.get("on_success", []))

    def call(self, tool, arguments):
        if type(tool) is str:
            return self.fill(tool)
        self.values["arguments"] = json.loads(arguments)
        self.run(tool["steps"])
        return self.fill(tool["result"])

    def converse(self, step, body):
        while True:
            status, answer = self.send(body, caller=self.find_caller(step))
            if status != 200:
                raise Failed
            choice = answer["choices"][0]
            body["messages"].append(message := choice["message"])
            if not message.get("tool_calls"):
                break
            for call in message["tool_calls"]:
                result = self.call(step["tools"][call["function"]["name"]], call["function"]["arguments"])
                body["messages"].append({"role": "tool", "tool_call_id": call["id"], "content": result})
        text = self.values[step["ask"]] = message["refusal"] or message["content"]
        if message["refusal"] or choice["finish_reason"] != "stop":
            raise Failed
        if "schema" in step or step.get("parse"):
            value = json.loads(text)
            if step.get("check") and not Draft202012Validator(step["schema"]).is_valid(value):
                raise Failed
            self.values[step["ask"]] = value
