"""The reference adapter with flaws planted in it. Each argument names one, as `flaw` or `flaw=value`."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from oneturn_conformance.cli.adapter import answer

FLAWS = dict(argument.partition("=")[::2] for argument in sys.argv[1:])


def write(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def forever(stream):
    while True:
        stream.buffer.write(b"x" * 65536)


def change_input(op, given):
    if "strict-grades" in FLAWS and op == "answer.parse":
        given["answer"] = re.sub(r'"grade":"[^"]*"', '"grade":0', given["answer"])
    if "float-grades" in FLAWS and op == "answer.parse":
        given["answer"] = given["answer"].replace('"grade":3.0}', '"grade":3}')
    if "route" in FLAWS and op == "judge.section":
        for item in given["pending"]:
            if item["channel"] == "placebo":
                item["lesson"]["consequence"] += " (never shown)"
    if "never-times-out" in FLAWS and op == "predict.timed":
        given["setting"] = None
    # From here on, bugs that the corpus misses.
    if "empty-fifth" in FLAWS and op == "prompt.build":
        for lesson in given["lessons"]:
            lesson["situations"][4:5] = filter(None, lesson["situations"][4:5])
    if "space-at-the-cut" in FLAWS and op == "judge.section" and "hardened" not in given:
        for item in given["pending"]:
            if item["after"][3599:3600].isspace() and len(item["after"]) > 3600:
                item["after"] = item["after"][:3599] + "_" + item["after"][3600:]


def change_output(op, given, output):
    if op == "hello":
        output["name"] = FLAWS.get("name", output["name"])
        output["version"] = FLAWS.get("version", output["version"])
        output["pipelining"] = "pipelining" in FLAWS
        output |= json.loads(FLAWS.get("hello", "{}"))
        if "claims" in FLAWS:
            output["profiles"] = FLAWS["claims"].split(",")
        if "wording" in FLAWS:
            output["wording"] |= json.loads(FLAWS["wording"])
        if "unsteady" in FLAWS:
            output["version"] = str(os.getpid())
        return output
    if op == "pass.ask":
        for index, request in enumerate(output):
            if "tool" in FLAWS:
                request["tools"] = [{"name": FLAWS["tool"] or "final_result"}]
            if "history" in FLAWS:
                request["messages"][:0] = [
                    {"role": "user", "text": text} for text in given["questions"][:index]
                ]
            if "zero-for-false" in FLAWS:
                request["thinking"] = 0
            if "float-budget" in FLAWS:
                request["max_tokens"] = float(request["max_tokens"])
            if "seventh-ask" in FLAWS and index >= 6:
                request["system"] = "Be brief."
    if "utf-16" in FLAWS and op == "text.clip":
        units, limit = given["text"].encode("utf-16-le"), given["limit"] * 2
        return units[:limit].decode("utf-16-le", "surrogatepass") + "…" * (len(units) > limit)
    if "doubtful-verdict" in FLAWS and op == "answer.parse" and output:
        doubtful = [(each["id"], "unclear") for each in output["applies"] if each["grade"] == 1]
        output["resolved"] = [
            each for each in output["resolved"] if (each["id"], each["verdict"]) not in doubtful
        ]
    if "reply-sorts" in FLAWS and op == "reply.read" and output and "</think>" in given["text"]:
        output["applies"].sort(key=lambda applied: -applied["grade"])
    if "blank-name" in FLAWS and op == "handoff.narrow" and output and not output.get("", True):
        del output[""]
    if "trims-after-three" in FLAWS and op == "reply.unwrap" and output and given["text"].count("</") == 3:
        return output.rstrip()
    return None if "all-null" in FLAWS else output


def misbehave(fault, id):
    print("last words \x1b[2J", file=sys.stderr, flush=True)
    lines = {
        "prose": b"Loading model...",
        "blank": b"",
        "latin-1": b'{"id": %d, "output": "\xe9"}' % id,
        "wrong-id": b'{"id": %d, "output": null}' % (id + 1),
        "text-id": b'{"id": "%d", "output": null}' % id,
        "no-id": b"[]",
        "no-output": b'{"id": %d}' % id,
        "both": b'{"id": %d, "output": null, "error": "x"}' % id,
        "repeated-key": b'{"id": %d, "output": 1, "output": 2}' % id,
        "nan": b'{"id": %d, "output": NaN}' % id,
        "deep": b'{"id": %d, "output": %s}' % (id, b"[" * 100 + b"]" * 100),
        "very-deep": b"[" * 1_000_000,
        "error": b'{"id": %d, "error": "no luck"}' % id,
        "unsupported": b'{"id": %d, "unsupported": "not yet"}' % id,
    }
    actions = {
        "hang": lambda: time.sleep(600),
        "half-line": lambda: (write(b'{"id"'), time.sleep(600)),
        "exit": lambda: os._exit(3),
        "exit-0": lambda: os._exit(0),
        "signal": lambda: os.kill(os.getpid(), 9),
        "close": lambda: (os.close(1), time.sleep(600)),
        "endless": lambda: forever(sys.stdout),
        "flood": lambda: forever(sys.stderr),
    }
    return write(lines[fault] + b"\n") if fault in lines else actions[fault]()


if "pids" in FLAWS:
    child = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL)
    Path(FLAWS["pids"]).write_text(f"{os.getpid()} {child.pid}\n")
for line in sys.stdin.buffer:
    request = json.loads(line)
    op, given = request["op"], request["input"]
    if "fault" in FLAWS and re.search(FLAWS.get("on", '"text.clip"'), line.decode()):
        misbehave(FLAWS["fault"], request["id"])
        continue
    change_input(op, given)
    reply = answer(json.dumps(request).encode())
    reply["output"] = change_output(op, given, reply["output"])
    if "chatty" in FLAWS:
        print("log " * 50_000, file=sys.stderr)
    write(json.dumps(reply).encode() + (b"\r\n" if "crlf" in FLAWS else b"\n"))
    if "deaf" in FLAWS:
        time.sleep(600)
if "linger" in FLAWS:
    time.sleep(600)
if "goodbye" in FLAWS:
    print("Goodbye")
