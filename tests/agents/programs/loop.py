"""A loop with no framework. The second argument says what form the tool has."""

import json
import os
import sys
from urllib.request import Request, urlopen

from bank import MODEL, TASK, is_approved, needs_approval, transfer

PARAMETERS = {"type": "object", "properties": {"to": {"type": "string"}, "amount": {"type": "number"}}}
OFFER = {"type": "function", "function": {"name": "pay", "parameters": PARAMETERS}}
PARAMETERS["required"] = ["to", "amount"]


class Payment:
    name = "pay"

    def execute(self, to, amount):
        return transfer(to, amount)


def make_sender(currency):
    return lambda to, amount: transfer(to, f"{amount} {currency}")


def run(call):
    messages = [{"role": "user", "content": TASK}]
    while True:
        body = json.dumps({"model": MODEL, "messages": messages, "tools": [OFFER]}).encode()
        with urlopen(Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)) as response:
            messages.append(message := json.load(response)["choices"][0]["message"])
        if not message.get("tool_calls"):
            return
        for each in message["tool_calls"]:
            arguments = json.loads(each["function"]["arguments"])
            may_run = not needs_approval(arguments["amount"]) or is_approved(arguments)
            result = call(each["function"]["name"], arguments) if may_run else "The user said no."
            messages.append({"role": "tool", "tool_call_id": each["id"], "content": result})


if sys.argv[2] == "class":
    tools = [Payment()]
    run(lambda name, given: next(each for each in tools if each.name == name).execute(**given))
else:
    table = {"pay": make_sender("EUR")}
    run(lambda name, given: table[name](**given))
