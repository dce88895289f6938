"""Calls to a real llama.cpp server. The model is tiny: only shape and failing open count."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
from openai import OpenAI

from oneturn import Lesson, Pass, Pending, Reason, narrow, predict
from oneturn.clients import openai_model

ROOT = Path(__file__).parents[2]
LESSON = Lesson("L1", "Is a lock held during I/O?", ["network call under a lock"], "every thread stalls")
PENDING = [Pending(Lesson("L2", "Is the retry bounded?", [], "a flood"), "retry forever", "retry twice")]
WORKS = ["Take the lock, then call the server.", "Rename a variable.", "Add a cache.", "Fix a typo."]


@pytest.fixture(scope="module")
def base_url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = tmp_path_factory.mktemp("llama") / "log"
    command = [os.environ["LLAMA_SERVER"], "--model", os.environ["LLAMA_MODEL"], "--ctx-size", "2048"]
    options = ["--host", "127.0.0.1", "--port", str(port), "--parallel", "1", "--offline"]
    options += ["--repeat-penalty", "1.3", "--repeat-last-n", "128"]  # or it loops to the limit every time
    with log.open("w") as output, subprocess.Popen(command + options, stdout=output, stderr=output) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, log.read_text()
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def ask(base_url, work, tokens=250, timeout=300, **options):
    model = openai_model(OpenAI(base_url=base_url, api_key="unused"), timeout=timeout, temperature=0)
    return predict(model, Pass("smollm", tokens), work, [LESSON], **options)


def test_a_real_server_gives_a_prediction_of_the_right_shape(base_url):
    outcomes = [ask(base_url, work, pending=pending) for work in WORKS for pending in ([], PENDING)]
    print(*(outcome or (outcome.reason, outcome.detail) for outcome in outcomes), sep="\n")
    # It may ramble until it is cut off. Any other failure would be ours, and so would no prediction at all.
    assert {outcome.reason for outcome in outcomes if not outcome} <= {Reason.CUT_OFF}
    assert any(outcomes)
    for prediction in filter(None, outcomes):
        assert [(each.id, each.grade) for each in prediction.applies] in (
            [],
            *([("L1", n)] for n in (1, 2, 3)),
        )
        assert [each.id for each in prediction.resolved] in ([], ["L2"])
        assert prediction.cost > 100


def test_a_real_answer_is_narrowed(base_url):
    members = {"topic": {"enum": ["invoice", "other"]}, "gist": {"type": "string", "maxLength": 20}}
    schema = {"type": "object", "properties": members, "required": [*members], "additionalProperties": False}
    model = openai_model(OpenAI(base_url=base_url, api_key="unused"), timeout=300, temperature=0)
    reply = model(Pass("smollm", 100, system="Describe this mail.").ask("Please pay my invoice."), schema)
    assert '"gist"' in reply.text
    assert narrow(schema, reply) in ({"topic": "invoice"}, {"topic": "other"})


def test_a_spent_budget_fails_open(base_url):
    assert ask(base_url, WORKS[0], tokens=3).reason == Reason.CUT_OFF


def test_a_prompt_beyond_the_context_fails_open(base_url):
    outcome = ask(base_url, "a b c d " * 3000)
    assert outcome.reason == Reason.MODEL_FAILED
    assert "400" in outcome.detail


def test_the_example_runs(base_url):
    options = ["--base-url", base_url, "--model", "smollm", "--max-tokens", "200", "--temperature", "0"]
    environment = os.environ | {"BORG_PREDICT_TIMEOUT_S": "300", "OPENAI_API_KEY": "unused"}
    said = subprocess.check_output(
        [sys.executable, ROOT / "examples/predict.py", *options], env=environment, text=True
    )
    print(said)
    assert said.startswith(("Prediction, for", "No prediction (cut off)"))


def test_a_passed_deadline_fails_open(base_url):
    assert ask(base_url, WORKS[0], timeout=0.001).reason == Reason.TIMED_OUT
