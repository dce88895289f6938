"""Requests go ahead of their answers only to an adapter that allows it, and the verdicts stay the same."""

import sys

import pytest

pytestmark = pytest.mark.slow
# As an adapter might that handles its requests side by side: of those that wait, the last is answered first.
OVERTAKING = """
import json, os, sys, time
from oneturn_conformance.operations import OPERATIONS

while waiting := os.read(0, 2**16):
    for request in map(json.loads, reversed(waiting.splitlines())):
        output = OPERATIONS[request["op"]](**request["input"])
        if request["op"] == "hello":
            output |= json.loads(sys.argv[1])
        print(json.dumps({"id": request["id"], "output": output}), flush=True)
    time.sleep(0.2)
"""


@pytest.mark.requirement("PROTO-1")
@pytest.mark.parametrize(
    "said", ["{}", '{"pipelining": false}', '{"pipelining": "no"}', '{"pipelining": true}']
)
def test_only_an_adapter_that_allows_it_gets_requests_ahead(oneturn, said):
    cases = [f"--case={id}" for id in ("clip-keeps-the-start", "clip-empty", "pass-defaults")]
    ran = oneturn("run", *cases, "--", sys.executable, "-c", OVERTAKING, said)
    assert (ran.code, "Copy the id" in ran.text) == ((1, True) if "true" in said else (0, False))


@pytest.mark.parametrize(
    "flaws",
    [
        ["utf-16", "route", "tool"],
        ["fault=error", "on=answer.parse"],
        ["fault=exit", "on=abcdef"],
        ["fault=prose", 'on="effort"'],
    ],
)
def test_every_case_ends_as_it_does_in_turns(oneturn, adapter, flaws):
    in_turns, pipelined = (
        [(each["id"], each["status"], each["message"]) for each in ran.result["entries"]]
        for ran in (oneturn("run", *adapter(*flaws, *pace)) for pace in ([], ["pipelining"]))
    )
    assert pipelined == in_turns
    assert {"passed", "failed"} <= {status for _, status, _ in pipelined}


def test_an_adapter_that_logs_much_for_each_request_is_no_flood(oneturn, adapter):
    assert oneturn("run", "--case", "narrow-*", *adapter("chatty", "pipelining")).code == 0
