"""The reference adapter, with one flaw that makes an answer depend on more than its request."""

import json
import sys
from pathlib import Path

from oneturn_conformance.cli.adapter import answer

FLAW = sys.argv[1]
judged, seen = set(), []

for line in sys.stdin.buffer:
    if FLAW == "short-lines" and len(line) > 65536:
        break  # as Go's scanner does
    request, reply = json.loads(line), answer(line)
    op, output = request["op"], reply["output"]
    if FLAW == "shared-set" and op == "answer.parse" and output:
        output["applies"] = [each for each in output["applies"] if each["id"] not in judged]
        judged |= {each["id"] for each in output["resolved"]}
    if op == "timeout.read" and {"pass.ask", "text.clip"} <= {*seen}:
        if FLAW == "needs-two":
            reply["output"] += 0.5 if output < 100 else -output
        if FLAW == "dies-after-two":
            sys.exit(3)
    if FLAW == "once" and op == "text.clip" and len(seen) > 2 and not Path("failed").exists():
        Path("failed").touch()
        reply["output"] += "!"
    if FLAW == "fifth" and op == "text.clip" and len(seen) == 5:
        reply["output"] += "!"
    seen.append(op)
    print(json.dumps(reply), flush=True)
