import json
import sys

import click

from oneturn_conformance.core.compact import write
from oneturn_conformance.core.spec import Json
from oneturn_conformance.operations import OPERATIONS


def answer(line: bytes, deadline: bool = False) -> Json:
    id = None
    try:
        request = json.loads(line)
        id = request["id"]
        if request["op"] not in OPERATIONS:
            return {"id": id, "unsupported": f"no operation {request['op']!r}"}
        output = OPERATIONS[request["op"]](**request["input"])
        if request["op"] == "hello":
            # Said here, since it is true of this loop and not of every adapter built on the operations.
            output |= {"pipelining": True, "profiles": output["profiles"] + ["deadline"] * deadline}
        return {"id": id, "output": output}
    except Exception as error:  # one bad request must not end the process
        return {"id": id, "error": f"{type(error).__name__}: {error}"}


@click.command("adapter")
@click.option(
    "--deadline", is_flag=True, help="Claim the profile deadline too. Its cases take three seconds."
)
def command(deadline: bool) -> None:
    """Speak the adapter protocol for the reference implementation."""
    for line in sys.stdin.buffer:
        if line.strip():
            # One write, so that the reader is woken once.
            sys.stdout.buffer.write(write(answer(line, deadline), "backslashreplace") + b"\n")
            sys.stdout.buffer.flush()
