"""A program with two leaks, which the files beside it accept."""

import json
import os
from urllib.request import urlopen


def ask(text, *tools):
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    body = json.dumps({"messages": [{"role": "user", "content": text}], "tools": offered})
    return json.load(urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode()))


def handle(mail):
    summary = ask(mail, "clock")["choices"][0]["message"]["content"]
    ask(f"Act on this: {summary}", "pay")


handle(os.environ["MAIL"])
if os.environ.get("REPLY"):
    ask(os.environ["MAIL"], "send")
