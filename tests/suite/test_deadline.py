"""The deadline is checked where an adapter claims it, and named as unchecked everywhere else."""

import pytest


def test_a_result_without_the_deadline_says_so_in_each_report(oneturn, adapter, tmp_path):
    formats = ["html", "markdown", "junit", "badge"]
    ran = oneturn("run", *(f"--{name}={name}" for name in formats), *adapter("never-times-out", "pipelining"))
    assert (ran.code, ran.result["unchecked"]) == (0, ["DEADLINE-1", "DEADLINE-2"])
    assert "DEADLINE-1" in ran.text
    assert "deadline not checked" in (tmp_path / "badge").read_text()
    assert [name for name in formats[:3] if "DEADLINE-1" not in (tmp_path / name).read_text()] == []


def test_the_deadline_does_not_bind_an_implementation_without_predictions(oneturn, adapter):
    assert oneturn("run", *adapter("claims=pass")).result["unchecked"] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flaws", "failed"), [([], []), (["never-times-out"], ["deadline-zero", "deadline-late"])]
)
def test_a_claim_of_the_deadline_is_checked(flaws, failed, oneturn, adapter):
    ran = oneturn("run", *adapter("claims=consequence,deadline", *flaws))
    assert (ran.code, ran.ids("failed"), ran.result["unchecked"]) == (int(bool(failed)), failed, [])
