"""A whole adapter for the `pass` profile. Replace `ask` with a call to your own code."""

import json
import sys
from typing import Any


def hello(given: Any) -> Any:
    return {"name": "my-port", "version": "0.1", "profiles": ["pass"]}


def ask(given: Any) -> Any:
    return [
        {
            "model": given["model"],
            "system": given.get("system"),
            "messages": [{"role": "user", "text": question}],
            "tools": [],
            "max_tokens": given["max_tokens"],
            "effort": given.get("effort"),
            "thinking": False,
            "cache_prompt": given.get("cache_prompt", False),
        }
        for question in given["questions"]
    ]


OPERATIONS = {"hello": hello, "pass.ask": ask}

for line in sys.stdin.buffer:  # bytes, so that lines end at LF alone
    request = json.loads(line)
    if operation := OPERATIONS.get(request["op"]):
        answer = {"output": operation(request["input"])}
    else:
        answer = {"unsupported": "not written yet"}
    print(json.dumps({"id": request["id"], **answer}), flush=True)
