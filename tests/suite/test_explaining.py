"""A failure says enough to repeat it: its whole input, its length, and the requests that came before."""

import json
import re
import sys
from pathlib import Path

import pytest
from attrs import asdict
from click.testing import CliRunner

from oneturn import WORDING
from oneturn_conformance.cli import main
from oneturn_conformance.cli.adapter import answer
from oneturn_conformance.core.settings import AdapterSettings
from oneturn_conformance.suite import corpus, fuzzer, history
from oneturn_conformance.suite.protocol import write_request

pytestmark = pytest.mark.slow
pytestmark = pytest.mark.usefixtures("unmeasured")

CASES = {case.id: case for case in corpus.cases()}
CLIP = {"op": "text.clip", "input": {"text": "abc", "limit": 2}}
CASE = {"id": "mine", "requirements": ["TEXT-1"], "catches": "A wrong cut.", **CLIP, "output": "ab…"}


def stateful(flaw):
    return ["--", sys.executable, str(Path(__file__).parents[1] / "stateful_adapter.py"), flaw]


def search(flaw, *ops):
    return fuzzer.fuzz(AdapterSettings(command=stateful(flaw)[1:]), seed=1, seconds=60, ops=ops)


def replay(path, *words):
    return CliRunner().invoke(main, ["fuzz", "--replay", str(path), *words], catch_exceptions=False)


def expanded(value):
    return corpus.expand(value, asdict(WORDING))


@pytest.mark.parametrize("flaws", [["all-null"], ["fault=exit", "on=prompt"], ["fault=error", "on=prompt"]])
def test_an_input_is_whole_under_case(oneturn, adapter, flaws):
    prompts = (each for each in CASES.values() if each.op == "prompt.build" and each.level == "MUST")
    case = max(prompts, key=lambda each: len(json.dumps(each.input)))
    shown = re.search(r"\| input (.*)", oneturn("run", "--case", case.id, *adapter(*flaws)).text)
    assert json.loads(shown[1]) == case.input


def test_a_whole_run_cuts_long_inputs(oneturn, adapter):
    ran = oneturn("run", "--requirement", "JUDGE-4", *adapter("all-null"))
    inputs = [entry["detail"].split("\n")[0] for entry in ran.result["entries"]]
    assert any(line.endswith("...") for line in inputs)
    assert ran.result["notes"] == []


def test_explain_prints_a_request_that_an_adapter_can_read(oneturn):
    case = CASES["pass-question-long"]
    [line] = oneturn("explain", "--request", case.id).text.splitlines()
    assert answer(line.encode()) == {"id": 1, "output": expanded(case.output)}
    for id in (["PASS-1"], ["wording-grade-filled"], []):
        assert oneturn("explain", "--request", *id).code == 2


def test_a_crash_on_a_long_line_gives_its_length(oneturn):
    lengths = {id: len(write_request(2, each.op, expanded(each.input))) for id, each in CASES.items()}
    id = max(lengths, key=lengths.get)
    ran = oneturn("run", "--case", id, *stateful("short-lines"))
    assert f"a line of {lengths[id]:,} bytes, and the longest" in ran.text
    assert "line reader may have a limit" in ran.text


def test_the_line_reader_is_not_blamed_for_a_length_that_it_has_read(adapter, tmp_path):
    texts = [{"text": letter * size, "limit": 2} for letter, size in (("a", 6000), ("z", 5000))]
    (tmp_path / "case.json").write_text(
        json.dumps(CASE | {"before": [CLIP | {"input": texts[0]}], "input": texts[1]})
    )
    ran = replay(tmp_path / "case.json", *adapter("fault=exit", "on=zzz"))
    assert f"a line of {len(write_request(3, 'text.clip', texts[1])):,} bytes." in ran.output
    assert "line reader" not in ran.output


def test_a_case_from_fuzz_brings_the_request_that_it_needs(oneturn, tmp_path):
    found = oneturn("fuzz", "--seed", 1, "--seconds", 90, "--op", "pass.ask", *stateful("old-frame"))
    case = json.loads(found.result["found_case"])
    [needed] = case["before"]
    assert (found.code, sorted(needed["input"])) == (1, ["max_tokens", "model", "questions", "system"])
    assert len(json.dumps([needed, case["input"]])) < 350
    assert found.result["found_case"] in found.text
    assert "keeps state" in found.text

    (tmp_path / "found.json").write_text(json.dumps(found.result))
    (tmp_path / "case.json").write_text(found.result["found_case"], encoding="utf-8-sig", newline="\r\n")
    del case["before"]
    (tmp_path / "alone.json").write_text(json.dumps(case))
    for name, flaw, code in (
        ("found", "old-frame", 1),
        ("case", "old-frame", 1),
        ("alone", "old-frame", 0),
        ("case", "none", 0),
    ):
        assert replay(f"{name}.json", *stateful(flaw)).exit_code == code


def test_a_crash_may_need_requests_of_other_operations():
    case = json.loads(search("dies-after-two", "pass.ask", "text.clip").found_case)
    assert sorted(each["op"] for each in case["before"]) == ["pass.ask", "text.clip"]


def test_when_time_runs_out_the_case_keeps_all_that_it_may_need(monkeypatch):
    monkeypatch.setattr(history, "SECONDS", -1)
    result = search("needs-two", "pass.ask", "text.clip")
    assert len(json.loads(result.found_case)["before"]) > 2
    assert "may not be needed" in result.notes[1]


def test_a_failure_that_does_not_come_back_is_still_a_failure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = search("once", "text.clip")
    assert (result.exit_code, "before" in json.loads(result.found_case)) == (1, False)
    assert "Look for chance" in result.notes[1]


def test_a_long_search_replaces_its_process(monkeypatch):
    settings = AdapterSettings(command=stateful("fifth")[1:])
    for requests, code in ((5, 1), (4, 0)):
        monkeypatch.setattr(fuzzer, "PROCESS_REQUESTS", requests)
        monkeypatch.setattr(fuzzer, "LEAST_ROUNDS", 1)
        assert fuzzer.fuzz(settings, seed=1, seconds=1e-9, ops=["text.clip"]).exit_code == code


def test_run_names_the_cases_that_a_failure_needs(oneturn):
    chosen = ["--case=pass-*", "--case=clip-*"]
    [note] = oneturn("run", *chosen, *stateful("needs-two")).result["notes"]
    flags = note.partition("To repeat that: ")[2].split()
    assert [CASES[id].op for id in flags[1::2]] == ["pass.ask", "text.clip", "text.clip"]
    assert oneturn("run", *flags, *stateful("needs-two")).ids("failed") == flags[-1:]


def test_run_says_when_a_failure_does_not_come_back(oneturn):
    ran = oneturn("run", "--case=clip-*", *stateful("once"))
    assert (ran.code, "does not fail every time" in ran.text) == (1, True)


@pytest.mark.parametrize(("fault", "code"), [("error", 0), ("exit", 1)])
def test_an_earlier_request_may_be_declined_but_must_not_break_the_adapter(adapter, tmp_path, fault, code):
    (tmp_path / "case.json").write_text(changed(before=[CLIP, CLIP | {"input": {"text": "zzz", "limit": 1}}]))
    ran = replay(tmp_path / "case.json", *adapter(f"fault={fault}", "on=zzz"))
    assert (ran.exit_code, 'At request 2 under "before"' in ran.output) == (code, bool(code))


def test_a_long_list_of_earlier_requests_is_summed_up(tmp_path):
    (tmp_path / "case.json").write_text(changed(before=[CLIP] * 7, output="abc"))
    ran = replay(tmp_path / "case.json", *stateful("none"))
    assert ("after 2 earlier requests, and" in ran.output, ran.output.count("after text.clip")) == (True, 5)


def changed(**members):
    return json.dumps(CASE | members)


def text(part):
    return changed(input={"text": {"$text": [part]}, "limit": 2})


BAD_CASES = {
    "case.json, line 2: not JSON": "{\nJudged: x",
    "holds no case": '{"found_case": ""}',
    "is not of type 'object'": "[]",
    "nests too deeply": "[" * 100_000,
    "not a valid case: at $.before[0]": changed(before=[{"op": "text.clip"}]),
    "not a valid text.clip.input": changed(input={"text": "abc"}),
    "lone surrogate": changed(input={"text": "\ud800", "limit": 2}),
    "repeats to more than": text({"repeat": "a", "times": 10**15}),
    "the limit is 1 MiB": text({"repeat": "a", "times": 2**20}),
    "sends no request": json.dumps(
        {key: CASE[key] for key in ("id", "requirements", "catches")}
        | {"wording": {"text": "grade", "check": "filled"}}
    ),
    "needs the profile consequence": changed(),
    "needs the profile hardened": changed(op="judge.section", input={"pending": [], "hardened": True}),
    'uses the wording "judge"': changed(
        op="pass.ask",
        input={"model": {"$text": [{"wording": "judge"}]}, "max_tokens": 1, "questions": ["a"]},
    ),
}


@pytest.mark.parametrize("message", BAD_CASES)
def test_a_case_that_cannot_be_replayed_exits_2(tmp_path, message):
    (path := tmp_path / "case.json").write_text(BAD_CASES[message])
    command = ["--", sys.executable, str(Path(__file__).parents[2] / "examples" / "adapter.py")]
    ran = replay(path, *command)
    assert (ran.exit_code, message in ran.output) == (2, True), ran.output


@pytest.mark.parametrize(
    "words", [["--seed", "1", "--", "true"], ["--json", "case.json", "--", "true"], ["--", "true"]]
)
def test_a_replay_that_makes_no_sense_exits_2_and_keeps_its_file(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    Path("case.json").write_text(changed())
    assert replay("case.json", *words).exit_code == 2
    assert Path("case.json").read_text() == changed()
