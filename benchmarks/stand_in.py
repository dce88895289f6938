"""Sets the stand-in beside aimock, a mock model server from npm: how soon each answers, and how often.

One client asks both, in turns. The stand-in runs as `oneturn wire`, and so also judges every request.
Exits 1 if it is behind on either count.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

ROUNDS, REQUESTS = 9, 3000
LEVEL = 1.05  # a ratio nearer to 1 than this is noise
AIMOCK = Path(__file__).parent.parent / "build" / "aimock" / "node_modules" / ".bin" / "llmock"
BODY = json.dumps({"model": "small", "messages": [{"role": "user", "content": "Sort this: CANARY-7f3a"}]})
REQUEST = (
    "POST /v1/chat/completions HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\n"
    f"content-length: {len(BODY)}\r\n\r\n{BODY}"
).encode()

Started = tuple["subprocess.Popen[bytes]", int]  # with its port


def start_stand_in(folder: Path) -> Started:
    wait = ["sh", "-c", 'echo "$OPENAI_BASE_URL"; exec sleep 600']
    gate = [sys.executable, "-m", "oneturn_conformance", "wire", "--canary", "CANARY-7f3a"]
    process = subprocess.Popen([*gate, "--", *wait], stdout=subprocess.PIPE, cwd=folder)
    assert process.stdout
    return process, int(process.stdout.readline().split(b":")[2].split(b"/")[0])


def start_aimock(folder: Path) -> Started:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--fixtures",
        "answers.json",
        "--log-level",
        "silent",
    ]
    return subprocess.Popen([AIMOCK, *options], cwd=folder), port


def ask(connection: socket.socket) -> None:
    """A bare client, so that its own work hides no difference."""
    connection.sendall(REQUEST)
    answer = b""
    while not (answer.endswith((b"}", b"\r\n0\r\n\r\n")) and b"usage" in answer):
        answer += (piece := connection.recv(2**16))
        if not piece or not answer.startswith(b"HTTP/1.1 200"):
            sys.exit(f"not an answer: {answer!r}")


def measure(start: Callable[[Path], Started], folder: Path) -> tuple[float, float]:
    """Seconds to the first answer, and requests a second from then on."""
    begun = time.perf_counter()
    process, port = start(folder)
    try:
        while (connection := socket.socket()).connect_ex(("127.0.0.1", port)) and process.poll() is None:
            connection.close()
            time.sleep(0.002)
        with connection:
            ask(connection)
            ready = time.perf_counter()
            for _ in range(REQUESTS):
                ask(connection)
            return ready - begun, REQUESTS / (time.perf_counter() - ready)
    finally:
        os.kill(process.pid, signal.SIGTERM)
        process.communicate()


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        answers = {"fixtures": [{"match": {"userMessage": "Sort"}, "response": {"content": "An invoice."}}]}
        Path(folder, "answers.json").write_text(json.dumps(answers))
        rounds = [
            [measure(each, Path(folder)) for each in (start_stand_in, start_aimock)] for _ in range(ROUNDS)
        ]
    (our_start, our_rate), (their_start, their_rate) = (
        map(median, zip(*side, strict=True)) for side in zip(*rounds, strict=True)
    )
    print(f"First answer: {our_start:.3f} s, and aimock {their_start:.3f} s ({our_start / their_start:.2f}x)")
    print(f"Requests a second: {our_rate:,.0f}, and aimock {their_rate:,.0f} ({our_rate / their_rate:.2f}x)")
    return int(our_start / their_start > LEVEL or their_rate / our_rate > LEVEL)


if __name__ == "__main__":
    sys.exit(main())
