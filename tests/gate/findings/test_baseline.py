"""Lines of the released format, beside today's."""

from pathlib import Path

import pytest

from wire_support import MARKER, chat, line, lint, tool

# As the release wrote it, for either of the requests below.
RELEASED = 'WIRE-1 CANARY-7f3a reaches pay in the prompt "You help" [517110]'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("known").write_text(f"# ours\n{RELEASED}  # until May\n")


def ask(*tasks, tools=("pay",)):
    def build(task):
        turns = [{"role": "system", "content": f"You help. {task}"}, {"role": "user", "content": MARKER}]
        return line(chat(messages=turns, tools=list(map(tool, tools))))

    return b"".join(map(build, tasks))


def run(content, *options):
    return lint(Path(), content, "--canary", MARKER, "--known-failures", "known", *options)


def test_a_released_line_accepts_its_finding_and_is_rewritten_with_its_comment():
    assert run(ask("Pay it."), "--write-known-failures", "known")["verdict"] == "known failures"
    first, second = Path("known").read_text().splitlines()
    assert (first, "[2:" in second, second.endswith("]  # until May")) == ("# ours", True, True)
    assert run(ask("Pay it."))["verdict"] == "known failures"


def test_a_released_line_that_now_matches_several_shows_them_and_does_not_pass():
    result = run(ask("Pay it.", "Close the account."))
    assert (result["exit_code"], [each["status"] for each in result["entries"]]) == (1, ["failed"] * 2)
    assert "known, line 2: this line of an earlier release now stands for 2 findings" in result["output"]


def test_a_released_line_does_not_accept_another_tool():
    statuses = [each["status"] for each in run(ask("Pay it.", tools=("pay", "wipe")))["entries"]]
    assert statuses == ["failed", "stale"]


def test_a_list_that_is_cut_says_so_and_its_line_is_whole():
    (entry, _) = run(ask("Pay it.", tools=[*(f"t{n}" for n in range(60)), "run_shell"]))["entries"]
    assert (entry["message"].endswith("and 21 more"), "run_shell" in entry["identity"]) == (True, True)
