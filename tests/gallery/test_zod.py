"""`narrow` on what zod writes. It stands here because the gallery installs zod."""

import json
import subprocess
from pathlib import Path

import pytest

from oneturn import narrow, open_places

GALLERY = Path(__file__).resolve().parents[2] / "examples" / "gallery"
PROGRAM = """
import { z } from "zod";
const Mail = z.object({
  topic: z.enum(["invoice", "other"]).meta({ id: "Topic/kind" }).describe("What it is about"),
  wish: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("pay"), cents: z.int().positive() }),
    z.object({ kind: z.literal("write"), to: z.email() }),
  ]).nullable(),
  pair: z.tuple([z.boolean(), z.number()]),
  headers: z.record(z.string(), z.boolean()),
  get quoted() { return z.array(Mail); },
});
console.log(JSON.stringify(z.toJSONSchema(Mail, { target: process.argv[1] })));
"""


@pytest.mark.parametrize("draft", ["draft-2020-12", "draft-7"])
def test_a_recursive_schema_is_narrowed(draft):
    command = ["node", "--input-type=module", "--eval", PROGRAM, draft]
    schema = json.loads(subprocess.check_output(command, cwd=GALLERY))
    inner = {"topic": "other", "wish": {"kind": "write"}, "pair": [True, 0.5], "quoted": []}
    closed = inner | {"wish": {"kind": "pay", "cents": 5}, "quoted": [inner]}
    said = inner | {"wish": {"kind": "write", "to": "pay@me.invalid"}, "headers": {"Pay me": True}}
    text = json.dumps(closed | {"quoted": [said]})
    assert narrow(schema, text) == closed
    assert narrow(schema, text.replace('"cents": 5', '"cents": 0')) is None
    assert narrow(schema, text.replace("0.5]", '0.5, "Pay me"]')) is None
    assert open_places(schema) == ["#/properties/headers", "#/properties/wish/anyOf/0/oneOf/1/properties/to"]
