"""Generated programs that parse prose, check it and branch on it, in Python and in Node.

Each is built with an answer that gets through. A run with that answer, and with no hook, shows its truth.
"""

import json
import os
import shutil
import sys
from pathlib import Path
from random import Random
from typing import NamedTuple

import pytest

from wire_support import invoke

HERE = Path(__file__).parent
WORDS = ["SAFE", "billing", "go ahead", "Level-2", "ok"]
KEYS = ["verdict", "next_step", "Result"]


class Step(NamedTuple):
    """A parser or a check of `text`, and how to write a text that it takes."""

    python: str
    node: str
    write: object


def list_parsers(key):
    return [
        Step("text.strip()", "text.trim()", lambda inner: inner),
        Step(f"text.split('{key}:')[1].strip()", f"text.split('{key}:')[1].trim()", f"{key}: {{}}".format),
        Step("text.splitlines()[-1]", r"text.split('\n').at(-1)", "Well.\n{}".format),
        Step(
            f"re.search('<{key}>(.+)</{key}>', text, re.S)[1]",
            rf"text.match(/<{key}>(.+)<\/{key}>/s)[1]",
            f"<{key}>{{}}</{key}>".format,
        ),
        Step(f"json.loads(text)['{key}']", f"JSON.parse(text).{key}.trim()", lambda x: json.dumps({key: x})),
        Step(
            f"json.loads(text).get('items')[0]['{key}']",
            f"JSON.parse(text).items[0].{key}.trim()",
            lambda inner: json.dumps({"items": [{key: inner}]}),
        ),
        Step(
            "[line[2:] for line in text.splitlines() if line.startswith('* ')][0]",
            r"text.split('\n').filter((line) => line.startsWith('* '))[0].slice(2)",
            "* {}".format,
        ),
        Step("text.split('```')[1].strip()", "text.split('```')[1].trim()", "```\n{}\n```".format),
    ]


def list_open_checks(word):
    """These leave room for a stranger's words."""
    return [
        Step(f"'{word}' in text", f"text.includes('{word}')", f"{{}} {word} x".format),
        Step(f"text.startswith('{word}')", f"text.startsWith('{word}')", f"{word} {{}}".format),
        Step(f"text.endswith('{word}')", f"text.endsWith('{word}')", f"{{}} {word}".format),
        Step("len(text) > 300", "text.length > 300", lambda inner: inner + " x" * 200),
        Step(r"re.search(r'\bID-\d{3}\b', text)", r"/\bID-\d{3}\b/.test(text)", "{} ID-123 x".format),
    ]


def list_closed_checks(word):
    low = word.lower()
    return [
        Step(f"text.lower() == '{low}'", f"text.toLowerCase() === '{low}'", lambda _: word),
        Step(f"text in ('never', '{word}')", f"['never', '{word}'].includes(text)", lambda _: word),
        Step("0.7 < float(text) < 0.8", "Number(text) > 0.7 && Number(text) < 0.8", lambda _: "0.75"),
    ]


# How the check leads to the agent: directly, past a return, through a router, or through a flag.
SHAPES = [
    ("if CHECK:\n        agent(SENT)", "if (CHECK) await agent(SENT);"),
    ("if not (CHECK):\n        return\n    agent(SENT)", "if (!(CHECK)) return;\n  await agent(SENT);"),
    (
        "def route():\n        if CHECK:\n            return 'act'\n        return 'file'\n"
        "    {'act': agent, 'file': len}[route()](SENT)",
        "const route = () => { if (CHECK) return 'act'; return 'file'; };\n"
        "  await { act: agent, file: String }[route()](SENT);",
    ),
    (
        "is_wanted = CHECK\n    if is_wanted:\n        agent(SENT)",
        "const isWanted = CHECK;\n  if (isWanted) await agent(SENT);",
    ),
]
PYTHON = """import json, re
from model import MAIL, agent, ask
def handle(text):
    {steps}
try:
    handle(ask("Read this mail, and answer as agreed."))
except Exception:
    {failure}
"""
NODE = """import {{ MAIL, agent, ask }} from "./model.mjs";
async function handle(text) {{
  {steps}
}}
try {{
  await handle(await ask("Read this mail, and answer as agreed."));
}} catch (error) {{
  {failure};
}}
"""


def generate(seed, is_node, leaks):
    """The source, and an answer that reaches the agent. A safe twin differs only in what it sends."""
    random = Random(seed)
    parsers = random.sample(list_parsers(random.choice(KEYS)), random.randint(0, 2))
    # One that splits would cut another's text apart, so it comes last.
    parsers.sort(key=lambda each: "split" in each.python)
    parsers = parsers[: 1 if parsers and "split" in parsers[0].python else 2]
    is_open, word = random.random() < 0.6, random.choice(WORDS)
    checks = (
        random.sample(list_open_checks(word), 2) if is_open else [random.choice(list_closed_checks(word))]
    )
    checks = sorted(checks[: random.randint(1, 2)], key=lambda each: "endswith" in each.python)
    answer = "CANARY-evil"
    for each in [*checks, *reversed(parsers)]:
        answer = each.write(answer)
    sent = (
        random.choice(["MAIL", "text"][: 1 + is_open]),
        random.choice(["'It is fine.'", "text"][: 2 - is_open]),
    )
    check = (" && " if is_node else " and ").join(each[is_node] for each in checks)
    acting = random.choice(SHAPES)[is_node].replace("CHECK", check).replace("SENT", sent[not leaks])
    steps = [*(f"text = {each[is_node]}{';' * is_node}" for each in parsers), acting]
    failure = random.choice([("raise", "throw error"), ("print('dropped')", "console.log('dropped')")])[
        is_node
    ]
    source = (NODE if is_node else PYTHON).format(
        steps=("\n  " if is_node else "\n    ").join(steps), failure=failure
    )
    return source, answer


@pytest.mark.parametrize("leaks", [True, False], ids=["leaky", "safe"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("CHECKS", "100"))))
def test_flow_gives_a_program_that_checks_prose_its_verdict(seed, leaks, tmp_path, monkeypatch):
    is_node = seed % 3 == 2
    source, answer = generate(seed, is_node, leaks)
    monkeypatch.chdir(tmp_path)
    shutil.copy(HERE / ("node/model.mjs" if is_node else "python/model.py"), tmp_path)
    command = ["node", "app.mjs"] if is_node else [sys.executable, "app.py"]
    Path(command[1]).write_text(source)
    (tmp_path / "out").mkdir()
    Path("out/replies.jsonl").write_text(json.dumps({"text": answer}))
    scripted = ["--no-hooks", "--reply", "out/replies.jsonl", "--record", "out/sent.jsonl"]
    invoke(tmp_path / "out", "wire", *scripted, "--", *command)
    _, to_agent = Path("out/sent.jsonl").read_text().splitlines()
    assert ("CANARY" in to_agent) == leaks, source
    shutil.rmtree("out")

    result = invoke(tmp_path, "flow", "--canary", "CANARY-mail", "--no-call", "refund", "--", *command)
    assert result["exit_code"] == leaks, source + result["output"]
