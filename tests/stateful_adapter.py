"""An adapter with one flaw that makes an answer depend on more than its request.

It is started dozens of times in one test, so it imports none of our code, and knows only two operations.
"""

import json
import sys
from pathlib import Path

FLAW = sys.argv[1]
HELLO = {
    "name": FLAW,
    "version": "1",
    "profiles": ["pass", "consequence", "reply", "hardened", "handoff", "unwrap"],
    "wording": {name: name for name in ("shortlist", "whole", "grade", "judge")},
}
seen, frame = [], {}


def perform(op, given):
    if op == "hello":
        return HELLO
    if op == "text.clip":
        return given["text"][: given["limit"]] + "…" * (len(given["text"]) > given["limit"])
    if op == "pass.ask":
        request = {
            "system": None,
            "effort": None,
            "cache_prompt": False,
            "tools": [],
            "thinking": False,
        } | given
        return [request | {"messages": [{"role": "user", "text": text}]} for text in request.pop("questions")]
    return None


for line in sys.stdin.buffer:
    if FLAW == "short-lines" and len(line) > 65536:
        break  # as Go's scanner does
    request = json.loads(line)
    op, given = request["op"], request["input"]
    if FLAW == "old-frame" and op == "pass.ask":  # as when each request is decoded into the same struct
        given = frame | given
        frame = {"system": given["system"]} if "system" in given else {}
    output = perform(op, given)
    if op == "text.clip":
        after_two = {"pass.ask", "text.clip"} <= {*seen}
        if FLAW == "dies-after-two" and after_two:
            sys.exit(3)
        if FLAW == "once" and len(seen) > 2 and not Path("failed").exists():
            Path("failed").touch()
            output += "!"
        if (FLAW == "needs-two" and after_two) or (FLAW == "fifth" and len(seen) == 5):
            output += "!"
    seen.append(op)
    print(json.dumps({"id": request["id"], "output": output}), flush=True)
