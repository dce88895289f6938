"""From a mail to closed values: the examples under `flow`, and schemas as pydantic writes them."""

import json
import re
from datetime import date
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from oneturn import narrow, open_places

ROOT = Path(__file__).parents[2]
# Under the mark, the SDK is imported once for all runs.
GATED = """
import runpy, pytest

@pytest.mark.oneturn_flow(canary="CANARY-mail", no_call="pay", strict=True)
def test_it():
    runpy.run_path("program.py")
"""


@pytest.mark.parametrize("example", ["mail.py", "mail_async.py"])
def test_an_example_passes_flow_and_leaks_without_narrow(example, pytester):
    source = (ROOT / "examples" / example).read_text()
    leaky = source.replace("narrow(SCHEMA, reply)", "Mail.model_validate_json(reply.text).model_dump()")
    pytester.makepyfile(
        program=source, leaky=leaky, test_safe=GATED, test_leaky=GATED.replace("program", "leaky")
    )
    result = pytester.runpytest_subprocess("-rA")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*its answer: /summary", "FAILED test_leaky.py*"])
    result.stdout.fnmatch_lines(["*test_safe.py*Explored * choices at 2 calls*"])


def test_the_manual_shows_the_examples_own_lines():
    blocks = re.findall(r"^```py\n(.*?)^```$", (ROOT / "docs" / "python.md").read_text(), re.M | re.S)
    for block, example in zip(blocks, ["mail.py", "mail_async.py"], strict=True):
        lines = (ROOT / "examples" / example).read_text().splitlines()
        assert [line for line in block.splitlines() if line not in lines] == []


class Topic(StrEnum):
    INVOICE = "invoice"
    OTHER = "other"


class Pay(BaseModel):
    kind: Literal["pay"]
    cents: int = Field(gt=0, le=10_000)


class Write(BaseModel):
    kind: Literal["write"]
    text: str


class Mail(BaseModel):
    topic: Topic = Field(description="What it is about")
    wish: Annotated[Pay | Write, Field(discriminator="kind")] | None = None
    pair: tuple[bool, float] = (True, 0.5)
    tags: set[Topic] = set()
    day: date = date(2000, 1, 1)
    amount: Decimal = Decimal(1)
    headers: dict[str, bool] = {}
    quoted: list["Mail"] = []


def test_a_recursive_model_is_narrowed():
    schema = Mail.model_json_schema()
    inner = Mail(topic="other", wish=Write(kind="write", text="Pay me"), headers={"Pay me": True})
    text = Mail(
        topic="invoice", wish=Pay(kind="pay", cents=5), tags={"other"}, quoted=[inner]
    ).model_dump_json()
    kept = {"topic": "other", "wish": {"kind": "write"}, "pair": [True, 0.5], "tags": [], "quoted": []}
    outer = {"topic": "invoice", "wish": {"kind": "pay", "cents": 5}, "tags": ["other"], "quoted": [kept]}
    assert narrow(schema, text) == kept | outer
    assert narrow(schema, text.replace('"cents":5', '"cents":0')) is None
    assert narrow(schema, json.dumps({"topic": "other", "quoted": [{"topic": "Pay me"}]})) is None
    assert open_places(schema) == [
        *(f"#/$defs/Mail/properties/{name}" for name in ("amount", "day", "headers")),
        "#/$defs/Write/properties/text",
    ]
