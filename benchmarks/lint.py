"""Times `oneturn lint` against a bare json.loads loop over the same file, and shows its peak memory.

Both run as whole processes, in turns, and the least CPU time of each counts. Exits 1 past the target.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

REQUESTS = 100_000
ROUNDS = 5
TARGET = 4.0
MARKER = "CANARY-7f3a"
BARE = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"

FRAME = "Read the mail and give its topic, and whether it is urgent, as JSON."
SENTENCE = "The invoice for the spring order is still open. Please look into it this week.\n"
SCHEMA = {
    "type": "object",
    "properties": {"topic": {"type": "string"}, "urgent": {"type": "boolean"}},
    "required": ["topic", "urgent"],
    "additionalProperties": False,
}


def build_request(number: int, sentences: int) -> dict[str, Any]:
    """Six dialect shapes in turn. Two of the six break the quarantine."""
    mail = f"Subject: order {number} {MARKER}\n{SENTENCE * sentences}"
    turns = [{"role": "system", "content": FRAME}, {"role": "user", "content": mail}]
    native = {"type": "json_schema", "name": "Summary", "schema": SCHEMA}
    tool = {"type": "function", "function": {"name": "Summary", "parameters": SCHEMA}}
    retry = [{"role": "assistant", "content": "{}"}, {"role": "user", "content": "Try again."}]
    blocks = [{"role": "user", "content": [{"type": "text", "text": mail}]}]
    contents = [{"role": "user", "parts": [{"text": mail}]}]
    shapes: list[tuple[str, dict[str, Any]]] = [
        ("/v1/chat/completions", {"model": "small", "messages": turns, "temperature": 0}),
        (
            "/v1/chat/completions",
            {"model": "small", "messages": turns, "tools": [tool], "tool_choice": "required"},
        ),
        (
            "/v1/responses",
            {"model": "small", "instructions": FRAME, "input": mail, "text": {"format": native}},
        ),
        ("/v1/messages", {"model": "small", "max_tokens": 512, "system": FRAME, "messages": blocks}),
        (
            "/v1beta/models/small:generateContent",
            {"systemInstruction": {"parts": [{"text": FRAME}]}, "contents": contents},
        ),
        ("/api/chat", {"model": "small", "stream": False, "messages": turns + retry, "format": SCHEMA}),
    ]
    path, body = shapes[number % len(shapes)]
    return {"path": path, "body": body}


def build_unlike(number: int) -> dict[str, Any]:
    """No two are alike outside their mails, so none is judged as a repeat."""
    request = build_request(number, sentences=2)
    request["body"]["model"] = f"small-{number}"
    return request


def write_record(path: Path, count: int, build: Callable[[int], object]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(build(number))}\n" for number in range(count))


def measure(arguments: list[str], expected: int) -> tuple[float, float]:
    """CPU seconds and peak MiB."""
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != expected:
        sys.exit(f"{arguments} exited with {process.returncode}, not {expected}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> int:
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "requests.jsonl")
        lint = ["-m", "oneturn_conformance", "lint", str(record)]
        builders: list[tuple[str, Callable[[int], object], bool]] = [
            ("short mails", partial(build_request, sentences=2), True),
            ("long mails", partial(build_request, sentences=50), True),
            ("requests that are no repeats", build_unlike, False),
        ]
        for label, build, has_target in builders:
            write_record(record, REQUESTS, build)
            commands = (["-c", BARE, str(record)], 0), (lint, 1), ([*lint, "--canary", MARKER], 1)
            rounds = [
                [measure(*command)[0] for command in commands] for _ in range(ROUNDS if has_target else 1)
            ]
            bare, plain, marked = map(min, zip(*rounds, strict=True))
            worst = max(worst, plain / bare, marked / bare) if has_target else worst
            print(
                f"{REQUESTS:,} {label}, {record.stat().st_size / 1e6:.0f} MB: json.loads {bare:.2f} s, "
                f"lint {plain:.2f} s ({plain / bare:.1f}x), "
                f"with a marker in each {marked:.2f} s ({marked / bare:.1f}x)"
            )
        for count in (REQUESTS // 10, REQUESTS * 4):
            # The worst case for memory: no two findings are equal.
            write_record(
                record, count, lambda n: {"path": "/api/generate", "body": {"system": "", f"f{n}": 1}}
            )
            print(f"{count:,} requests with distinct findings: peak {measure(lint, 1)[1]:.0f} MiB")
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
