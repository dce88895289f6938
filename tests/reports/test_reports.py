"""The reports, and the commands that read them or the corpus."""

import json
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from attrs import evolve
from blake3 import blake3
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import validate
from markdown_it import MarkdownIt

from oneturn_conformance.core import spec
from oneturn_conformance.core.result import Entry, Location, Result, Row
from oneturn_conformance.core.spec import PROFILES
from oneturn_conformance.core.visible import visible
from oneturn_conformance.reports import badge, html, junit, markdown, matrix, summary, terminal
from oneturn_conformance.reports import json as json_report
from oneturn_conformance.suite import corpus

FORMATS = ["junit", "markdown", "html", "badge"]
MARKUP = "<script>alert(1)</script></pre>]]>&amp;\n\n# h\n```\n|[a](http://b) ![c](d) *e* `f`"
HOSTILE = MARKUP + " \x1b[31m\x00\u202e\ud800\uffff"
RELEASED = Path(__file__).parents[1] / "released"
RELEASED_ENTRY = ("id", "status", "profile", "requirements", "message", "hint", "pointer", "detail", "count")


def tags(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, [name for name, _ in attributes]))
    parser.feed(page)
    return found


def rendered(text):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


def saying(text):
    """A result with this text in every place that foreign text can reach."""
    entry = Entry(text, "failed", "pass", ("PASS-1",), text, text, text, text)
    return Result(
        command="run",
        name=text,
        version=text,
        profiles=(Row("pass", "failed", 1, 1),),
        requirements=(Row("PASS-1", "failed", 1, 1),),
        entries=(entry,),
        notes=(text,),
        problems=(text,),
        errors=(text,),
        corpus_digest="0" * 64,
    )


@given(
    st.lists(st.sampled_from([HOSTILE, *HOSTILE.split(" "), *"<>&\"'`*_[]()\\|~#\n\r "]) | st.text()).map(
        "".join
    )
)
def test_foreign_text_adds_no_markup_to_any_report(text):
    result, harmless = saying(f"a{text}"), saying("a")
    for render in (html.render, lambda one: matrix.html([one])):
        assert tags(render(result)) == tags(render(harmless))
    for render in (markdown.render, lambda one: matrix.markdown([one])):
        assert tags(rendered(render(result))) == tags(rendered(render(harmless)))
    for render in (junit.render, badge.render):
        trees = [ElementTree.fromstring(render(each).encode()) for each in (result, harmless)]
        assert [node.tag for node in trees[0].iter()] == [node.tag for node in trees[1].iter()]


def test_foreign_text_cannot_drive_a_terminal_or_a_ci_log(capsys):
    terminal.show(saying(HOSTILE + "\n::error::x\r\x9b"))
    lines = capsys.readouterr().out.split("\n")
    assert all(line.isprintable() and not line.strip().startswith("::") for line in lines)
    assert any(visible(HOSTILE) in line for line in lines)


def test_an_adapter_named_script_stays_text_in_every_report(oneturn, adapter, tmp_path):
    flags = [word for name in FORMATS for word in (f"--{name}", f"out/{name}")]
    ran = oneturn("run", *flags, *adapter("name=<script>", "tool=<script>"))
    assert (ran.code, ran.result["name"]) == (1, "<script>")
    validate(ran.result, json.loads((spec.SCHEMAS / "result.schema.json").read_bytes()))
    for name in FORMATS:
        text = (tmp_path / "out" / name).read_text()
        assert "<script" not in text
        for needed in ("&lt;script&gt;", spec.VERSION, spec.corpus_digest(), "Does not conform"):
            assert needed in text, name
    assert not {"src", "srcset"} & {
        name for _, names in tags((tmp_path / "out/html").read_text()) for name in names
    }


def result_with(*statuses, **more):
    entries = tuple(Entry(f"case-{n}", status, "pass", ("PASS-1",)) for n, status in enumerate(statuses))
    profiles = (Row("pass", "passed", len(statuses)), Row("reply", "not claimed"))
    return Result(command="run", name="x", profiles=profiles, entries=entries, **more)


@pytest.mark.parametrize(
    ("result", "verdict", "code"),
    [
        (result_with("passed"), "conforms", 0),
        (result_with("passed", "warned"), "conforms", 0),
        (result_with("passed", partial=True), "partial", 0),
        (result_with("passed", "known"), "known failures", 0),
        (result_with("passed", "failed"), "fails", 1),
        (result_with("passed", "stale"), "fails", 1),
        (result_with("passed", "not run"), "fails", 1),
        (result_with("passed", problems=("x",)), "fails", 1),
        (result_with("passed", errors=("x",)), "not judged", 2),
        (result_with(), "not judged", 2),
    ],
)
def test_every_format_tells_the_same_verdict(result, verdict, code, tmp_path):
    assert (result.verdict, result.exit_code) == (verdict, code)
    for report in (junit, markdown, html, badge):
        text = report.render(result)
        assert ("Conforms" in text or 'value="conforms"' in text) == (verdict == "conforms")
    assert ("#1a7f37" in badge.render(result)) == (verdict == "conforms")
    suite = ElementTree.fromstring(junit.render(result))[0]
    assert bool(int(suite.get("failures")) + int(suite.get("errors"))) == bool(code)
    assert suite.find("testcase[@classname='oneturn.reply']/skipped") is not None
    (tmp_path / "saved").write_text(json_report.render(result))
    assert json_report.load(tmp_path / "saved") == result


@pytest.mark.parametrize(
    ("status", "verdict"),
    [
        ("failed", "fails"),
        ("known failures", "known failures"),
        ("partial", "partial"),
        ("not run", "partial"),
    ],
)
def test_the_verdict_is_no_kinder_than_a_profiles_row(status, verdict):
    assert evolve(result_with("passed"), profiles=(Row("pass", status, 1),)).verdict == verdict


def test_the_headline_does_not_deny_a_failure_that_was_found():
    assert (
        summary.headline(result_with("failed", errors=("x",))) == "Not judged in full, with 1 failure so far."
    )


def test_report_sets_results_side_by_side(oneturn, adapter, tmp_path):
    for name, flaws in {"good": ["claims=pass"], "bad": ["tool"]}.items():
        ran = oneturn("run", *adapter(f"name={name}", *flaws))
        (tmp_path / name).write_bytes(
            b"\xef\xbb\xbf" + json.dumps(ran.result, indent=1).replace("\n", "\r\n").encode()
        )
    assert oneturn("report", "good").code == 0
    ran = oneturn("report", "good", "bad", "--html", "m.html", "--markdown", "m.md")
    good, bad = ([cell.strip() for cell in line.split("|")[1:-2]] for line in ran.text.splitlines()[2:])
    count = sum(case.profile == "pass" for case in corpus.cases())
    assert good == [
        "good 1.2.0",
        f"passed ({count} of {count})",
        *["not claimed"] * len(PROFILES[1:]),
        "conforms",
    ]
    assert (bad[1], bad[-1], ran.code) == (f"failed (1 of {count} passed)", "fails", 1)
    assert (tmp_path / "m.md").read_text() == ran.text
    assert "HARD-6" in (tmp_path / "m.html").read_text()


def test_whole_numbers_written_with_a_point_read_the_same(tmp_path):
    result = result_with("passed")
    (tmp_path / "r.json").write_text(json_report.render(result).replace('"passed": 1', '"passed": 1.0'))
    assert matrix.markdown([json_report.load(tmp_path / "r.json")]) == matrix.markdown([result])


def test_report_warns_of_different_corpora():
    assert "different corpora" in matrix.markdown(
        [result_with("passed"), result_with(corpus_digest="0" * 64)]
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:60], "line 5: not JSON"),
        (lambda text: "", "line 1: not JSON"),
        (lambda text: "[]", "not a oneturn result"),
        (lambda text: "[" * 100_000, "nests too deeply"),
        (lambda text: " " * (16 * 2**20 + 1), "limit of 16 MiB"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "needs a later release"),
        (lambda text: text.replace('"failed",', '"great",'), "at $.entries[0].status"),
        (lambda text: text.replace('"fails"', '"conforms"'), "its contents give 'fails'"),
        (lambda text: text.replace('"passed": 1', '"passed": 35'), "counts 35 cases, but has entries for 1"),
        (lambda text: text.replace('"run"', '"lint"'), "a result of `lint`"),
    ],
)
def test_report_refuses_a_bad_file_by_name(oneturn, tmp_path, spoil, message):
    (tmp_path / "r.json").write_text(spoil(json_report.render(result_with("failed"))))
    ran = oneturn("report", "r.json")
    assert ran.code == 2
    assert "r.json" in ran.text
    assert message in ran.text


def test_files_stored_with_a_release_still_open_whole(oneturn, adapter):
    stored = RELEASED / "result-1.json"
    again = json.loads(json_report.render(json_report.load(stored)))
    before = json.loads(stored.read_text())
    assert before.pop("entries") == [
        {key: entry[key] for key in RELEASED_ENTRY} for entry in again["entries"]
    ]
    assert before.items() <= again.items()
    ran = oneturn(
        "run",
        "--known-failures",
        RELEASED / "known-failures-1.txt",
        "--case",
        "clip-flag",
        *adapter("utf-16"),
    )
    assert (ran.code, ran.ids("known")) == (0, ["clip-flag"])
    linted = oneturn("lint", RELEASED / "record-1.jsonl", "--canary", "CANARY-7f3a")
    assert linted.code == 0
    assert "1 held to the quarantine, 1 with no marker" in linted.text


def test_a_result_keeps_a_findings_place_and_opens_with_members_of_a_later_release(tmp_path):
    entry = Entry(
        "a", "failed", "pass", ("PASS-1",), identity="b", locations=(Location("app.py", 7, "plan"),)
    )
    result = evolve(result_with("passed"), entries=(entry,))
    stored = json.loads(json_report.render(result))
    for holder in (stored, stored["profiles"][0], stored["entries"][0], stored["entries"][0]["locations"][0]):
        holder["later"] = [{"unknown": 1}]
    (tmp_path / "r.json").write_text(json.dumps(stored))
    assert json_report.load(tmp_path / "r.json") == result


def test_explain_prints_a_requirement_or_a_case(oneturn):
    requirement, case = oneturn("explain", "pass-2"), oneturn("explain", "clip-bom")
    assert spec.requirements()["PASS-2"].reason in requirement.text
    assert "pass-retry" in requirement.text
    assert json.JSONDecoder().raw_decode(case.text)[0]["input"] == {"text": "\ufeffab", "limit": 2}
    assert "\ufeff" not in case.text
    assert [line.split()[0] for line in oneturn("explain").text.splitlines()] == list(spec.requirements())
    unknown = oneturn("explain", "PAS-1")
    assert unknown.code == 2
    assert "Near it: PASS-1" in unknown.text


def test_export_writes_a_corpus_whose_digest_can_be_checked(oneturn, tmp_path):
    assert oneturn("export", "vendor").code == 0
    manifest = json.loads((tmp_path / "vendor" / "manifest.json").read_text())
    for folder in ("", *spec.GATES):
        paths = sorted((tmp_path / "vendor" / "corpus" / folder).glob("*.json"), key=str)
        listing = "".join(f"{blake3(path.read_bytes()).hexdigest()}  {path.name}\n" for path in paths)
        assert paths
        assert manifest[f"{folder or 'corpus'}_digest"] == blake3(listing.encode()).hexdigest()
    assert manifest["corpus_digest"] == spec.corpus_digest()
    assert oneturn("lint", RELEASED / "record-1.jsonl").text.count(manifest["wire_digest"]) == 1
    assert (tmp_path / "vendor" / "schemas" / "cases.schema.json").is_file()
    assert oneturn("export", "vendor").code == 2
