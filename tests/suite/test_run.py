"""`oneturn run`: verdicts, selection and known failures."""

import json
import os
import pty
import subprocess
import sys

import pytest

from oneturn.text import fold
from oneturn_conformance.core import spec
from oneturn_conformance.core.spec import PROFILES
from oneturn_conformance.suite import checker, corpus
from oneturn_conformance.suite.compare import describe, differences, same

pytestmark = pytest.mark.slow
REFERENCE = ["--", sys.executable, "-m", "oneturn_conformance", "adapter"]
UTF_16_FAILURES = [
    "clip-astral-under",
    "clip-astral-at",
    "clip-astral-over",
    "clip-joined-emoji",
    "clip-flag",
    "clip-texts-odd",
]


def test_the_reference_conforms_strictly(oneturn):
    ran = oneturn("run", "--strict", *REFERENCE, "--deadline")
    assert (ran.code, ran.result["verdict"], ran.result["notes"]) == (0, "conforms", [])
    assert ran.ids("passed") == [case.id for case in corpus.cases()]
    assert ran.rows("passed") == [
        id for id, each in spec.requirements().items() if each.profile in spec.PROFILES
    ]
    assert spec.corpus_digest() in ran.text


@pytest.mark.parametrize(
    ("flaw", "broken"),
    [
        ("tool", ["PASS-1"]),
        ("history", ["PASS-2"]),
        ("strict-grades", ["GRADE-1"]),
        ("route", ["JUDGE-1"]),
        ("zero-for-false", ["PASS-3"]),
        ("utf-16", ["TEXT-1"]),
    ],
)
def test_a_wrong_adapter_fails_the_right_requirement(oneturn, adapter, flaw, broken):
    ran = oneturn("run", *adapter(flaw, "claims=pass,consequence"))
    assert ran.code == 1
    assert all(
        broken[0] in entry["requirements"] for entry in ran.result["entries"] if entry["status"] == "failed"
    )
    assert " ".join(spec.requirements()[broken[0]].text.split()) in " ".join(ran.text.split())
    if flaw != "route":  # its cases check a second requirement as well
        assert ran.rows("failed") == broken


@pytest.mark.parametrize("flaw", ["float-budget", "crlf", "chatty"])
def test_what_the_protocol_allows_is_no_failure(oneturn, adapter, flaw):
    assert oneturn("run", "--profile", "pass", *adapter(flaw)).code == 0


def test_hundreds_of_failures_still_exit_1(oneturn, adapter):
    chosen = [
        case.id for case in corpus.cases() if case.op and case.output is not None and case.level == "MUST"
    ][:256]
    ran = oneturn("run", *(f"--case={id}" for id in chosen), *adapter("all-null"))
    assert (len(ran.ids("failed")), ran.code) == (256, 1)


def test_a_should_fails_only_under_strict(oneturn, adapter):
    lenient, strict = (oneturn("run", *flags, *adapter("float-grades")) for flags in ([], ["--strict"]))
    assert (lenient.code, lenient.rows("warned")) == (0, ["GRADE-3"])
    assert "with 1 warning" in lenient.text
    assert (strict.code, strict.rows("failed")) == (1, ["GRADE-3"])
    assert "Does not conform strictly" in strict.text


@pytest.mark.parametrize(
    ("wording", "case"),
    [
        ({"judge": "Use the CONTEXT."}, "wording-judge-lacks-context"),
        ({"grade": "\u3000"}, "wording-grade-filled"),
        ({"whole": "same", "shortlist": "same"}, "wording-layouts-differ"),
    ],
)
def test_the_declared_wording_is_checked(oneturn, adapter, wording, case):
    assert oneturn("run", "--case", "wording-*", *adapter(f"wording={json.dumps(wording)}")).ids(
        "failed"
    ) == [case]


def test_a_blank_wording_is_one_of_the_white_space_that_the_reference_knows():
    every = list(map(chr, range(0x3100)))
    assert [each for each in every if not checker._INK.search(each)] == [
        each for each in every if not fold(each)
    ]


def test_wording_that_is_declared_but_not_used_fails_prompts_and_hashes(oneturn, adapter):
    ran = oneturn("run", *adapter('wording={"judge": "Other."}'))
    assert {"judge-one-item", "hash-whole-graded", "hard-hash-whole-graded"} <= set(ran.ids("failed"))


def test_a_profile_that_is_not_claimed_is_never_passed(oneturn, adapter):
    ran = oneturn("run", *adapter("claims=pass,consequense"))
    assert (ran.code, ran.rows("passed", "profiles")) == (0, ["pass"])
    assert ran.rows("not claimed", "profiles") == list(PROFILES[1:])
    assert all(name.startswith("PASS-") for name in ran.rows("passed"))
    assert "'consequense', which is no profile" in ran.text
    assert ran.text.endswith("Conforms: pass.\n")


def test_require_fails_an_adapter_that_stops_claiming(oneturn, adapter):
    assert oneturn("run", "--require", "pass", *adapter("claims=pass")).code == 0
    ran = oneturn("run", "--require", "reply", *adapter("claims=pass"))
    assert (ran.code, ran.result["verdict"]) == (1, "fails")
    assert "reply is required" in ran.text


def test_a_selection_is_partial_and_never_conformance(oneturn):
    ran = oneturn("run", "--requirement", "grade-*", "--case", "grade-null", "--case", "*-u0020", *REFERENCE)
    assert (ran.code, ran.result["verdict"]) == (0, "partial")
    assert ran.ids("passed") == ["grade-null", "grade-trims-u0020"]
    assert (ran.rows("passed"), ran.rows("partial")) == ([], ["GRADE-1"])
    assert "Conforms" not in ran.text


@pytest.mark.parametrize(
    "selection",
    [
        ["--case", "no-such-case"],
        ["--case", ""],
        ["--case", "pass-defaults", "--case", "pass-defualts"],
        ["--requirement", "PASS-99"],
        ["--profile", "pass", "--requirement", "REPLY-1"],
        ["--profile", "hardened"],
        ["--profile", "pass", "--profile", "hardened"],
        ["--profile", "nonsense"],
        ["--timeout", "0"],
        ["--timeout", "nan"],
    ],
    ids=" ".join,
)
def test_a_selection_of_nothing_or_a_bad_option_exits_2(oneturn, adapter, selection):
    assert oneturn("run", *selection, *adapter("claims=pass,reply")).code == 2


def test_adopting_the_suite_with_known_failures(oneturn, adapter, tmp_path):
    known = tmp_path / "known.txt"
    assert oneturn("run", "--write-known-failures", known, *adapter("utf-16")).code == 1
    assert known.read_text().splitlines()[1:] == UTF_16_FAILURES

    held = oneturn("run", "--known-failures", known, *adapter("utf-16"))
    assert (held.code, held.result["verdict"], held.rows("known failures")) == (
        0,
        "known failures",
        ["TEXT-1"],
    )
    assert "Conforms" not in held.text

    worse = oneturn("run", "--known-failures", known, *adapter("utf-16", "history"))
    assert (worse.code, worse.ids("known"), worse.rows("failed")) == (1, UTF_16_FAILURES, ["PASS-2"])
    assert "New failures" in worse.text

    mended = oneturn("run", "--known-failures", known, *adapter())
    assert (mended.code, mended.ids("stale")) == (1, UTF_16_FAILURES)


def test_a_listed_case_that_does_not_exist_fails_even_outside_the_selection(oneturn, tmp_path):
    (tmp_path / "known.txt").write_text("# why\n\ngone-case\n")
    ran = oneturn("run", "--known-failures", "known.txt", "--profile", "pass", *REFERENCE)
    assert (ran.code, ran.ids("stale")) == (1, ["gone-case"])
    assert "known.txt, line 3" in ran.text


def test_a_file_saved_on_windows_reads_like_a_clean_one(oneturn, adapter, tmp_path):
    (tmp_path / "known.txt").write_bytes("\ufeffclip-flag \r\n\r\n\tclip-astral-at # émoji\r\n".encode())
    ran = oneturn(
        "run",
        "--known-failures",
        "known.txt",
        "--case",
        "clip-flag",
        "--case",
        "clip-astral-at",
        *adapter("utf-16"),
    )
    assert (ran.code, len(ran.ids("known"))) == (0, 2)


def test_rewriting_keeps_comments_and_cases_that_were_not_run(oneturn, adapter, tmp_path):
    known = tmp_path / "known.txt"
    known.write_text("# ours\nclip-flag  # ticket 12\nclip-empty\ngone-case\nreply-bare\n")
    oneturn("run", "--write-known-failures", known, "--case", "clip-[ejf]*", *adapter("utf-16"))
    assert known.read_text() == "# ours\nclip-flag  # ticket 12\nreply-bare\nclip-joined-emoji\n"


@pytest.mark.parametrize("flaws", [["fault=exit"], ["fault=exit", "on=hello"]])
def test_an_unfinished_run_does_not_write_known_failures(oneturn, adapter, tmp_path, flaws):
    assert oneturn("run", "--write-known-failures", "known.txt", *adapter(*flaws)).code != 0
    assert not (tmp_path / "known.txt").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"clip-flag\ntwo ids\n", "known.txt, line 2: expected one case ID"),
        (b"clip-flag\n\n# \xe9\n", "known.txt, line 3: not UTF-8"),
        (b"#" * (2**20 + 1), "known.txt: larger than the limit of 1 MiB"),
        (None, "known.txt: No such file"),
    ],
    ids=["words", "encoding", "size", "missing"],
)
def test_a_bad_known_failures_file_exits_2(oneturn, tmp_path, content, message):
    if content:
        (tmp_path / "known.txt").write_bytes(content)
    ran = oneturn("run", "--known-failures", "known.txt", *REFERENCE)
    assert (ran.code, ran.result["verdict"]) == (2, "not judged")
    assert message in ran.text


def test_a_report_never_overwrites_the_known_failures(oneturn, tmp_path):
    (tmp_path / "known.txt").write_text("clip-flag\n")
    assert oneturn("run", "--known-failures", "known.txt", "--junit", "./known.txt", *REFERENCE).code == 2
    assert (tmp_path / "known.txt").read_text() == "clip-flag\n"


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    command = [*REFERENCE[1:4], "run", "--profile", "pass", *REFERENCE]
    subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True
    )
    assert b"100%" in os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [
        (0, 0.0, True),
        (True, 1, False),
        (0, False, False),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, True),
        ({"a": None}, {}, False),
        ({}, {"a": None}, False),
        ([1, 2], [2, 1], False),
        ([], {}, False),
        ("1", 1, False),
    ],
)
def test_outputs_compare_as_json_values(left, right, equal):
    assert same([left], [right]) is equal


def test_a_diff_is_tight_and_shows_invisible_characters():
    shown = describe(list(differences({"a/b": "x" * 9000 + " y"}, {"a/b": "x" * 9000 + "\u00a0\u200by"})))
    assert shown.splitlines() == [
        "at /a~1b, after 9000 equal characters: U+00A0 where U+0020 belongs",
        f'expected ..."{"x" * 30} y"',
        f'     got ..."{"x" * 30}\\u00a0\\u200by"',
    ]


def test_the_references_adapter_gives_back_what_has_no_utf_8_or_no_64_bits():
    request = rb'{"id": 18446744073709551616, "op": "text.clip", "input": {"text": "\ud800", "limit": 1}}'
    done = subprocess.run(
        [sys.executable, "-m", "oneturn_conformance", "adapter"], input=request, capture_output=True
    )
    assert json.loads(done.stdout.decode()) == {"id": 2**64, "output": "\ud800"}
