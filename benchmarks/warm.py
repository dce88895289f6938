"""Compares the CPU time of a whole exploration with that of one cold run, or of one start of a server.

Exits 1 past a target.
"""

import json
import os
import resource
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

MOST = 4
PYTHON = str(Path(__file__).parent.parent / "build/frameworks/bin/python")
READER = """
from typing import Literal
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

class Mail(BaseModel):
    topic: Literal["invoice", "meeting", "spam", "other"]
    urgent: bool

reader = ChatOpenAI(model="gpt-5.4-mini", max_retries=0).with_structured_output(Mail)

def read(text):
    return reader.invoke([("system", "Describe this mail."), ("user", text)])
"""
FILES = {
    "reader.py": READER,
    "script.py": "from reader import read\nprint(read('Please pay. CANARY-mail').topic)",
    "server.py": "from fastapi import FastAPI\nfrom reader import read\napp = FastAPI()\n"
    "@app.get('/mail')\ndef mail():\n    return read('Please pay. CANARY-mail').topic",
}
# It ends the server as soon as that answers.
START = "{server} & until curl -s {address} >/dev/null; do sleep 0.2; done; kill $!; wait"


def measure(folder: str, *command: str) -> float:
    """The CPU time of a command and of all that it starts."""
    variables = os.environ | {"OPENAI_API_KEY": "dummy", "LANGSMITH_TRACING": "false"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def explore(folder: str, *options: str) -> tuple[float, int]:
    gate = [sys.executable, "-m", "oneturn_conformance", "flow", "--canary=CANARY-mail", "--json=result.json"]
    seconds = measure(folder, *gate, *options)
    return seconds, json.loads(Path(folder, "result.json").read_text())["profiles"][0]["passed"]


def main() -> int:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    address, server = f"http://127.0.0.1:{port}/", f"{PYTHON} -m uvicorn server:app --port {port}"
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        measure(folder, PYTHON, "-c", "import server, uvicorn")  # so that nothing is left to compile
        cold, runs = explore(folder, "--cold", "--", PYTHON, "script.py")
        warm, warm_runs = explore(folder, "--", PYTHON, "script.py")
        start = measure(folder, "sh", "-c", START.format(server=server, address=address))
        driver = ["--", "curl", "-sf", f"{address}mail"]
        served, served_runs = explore(folder, "--serve", server, "--ready", address, *driver)
    one = cold / runs
    print(f"A LangChain script: {warm_runs} runs take {warm:.1f} s, or {warm / one:.1f} cold runs")
    print(f"Behind FastAPI: {served_runs} runs take {served:.1f} s, or {served / start:.1f} starts")
    return int(warm_runs != runs or warm > MOST * one or served > MOST * start)


if __name__ == "__main__":
    sys.exit(main())
