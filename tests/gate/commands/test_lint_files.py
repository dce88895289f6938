import json
import re
import tracemalloc
from codecs import BOM_UTF8
from io import BytesIO

import jiter
import pytest

from oneturn_conformance.core.naming import FLAGS
from oneturn_conformance.core.settings import WireSettings
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.capture.recordings.files import Recording
from oneturn_conformance.gate.commands.one_trace import OneTrace
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.providers.request import Request
from oneturn_conformance.gate.rules import server_state as trail
from oneturn_conformance.gate.rules.quarantine import Judge
from oneturn_conformance.gate.rules.repeats import Repeats
from wire_support import CHAT, MARKER, chat, invoke, line, lint, tool

GOOD = line(chat())
BAD = line(chat(tools=[tool()]))


def with_body(text):
    return f'{{"path": "{CHAT}", "body": {text}}}\n'.encode()


def test_a_finding_gives_its_line_requirement_pointer_and_fix(tmp_path):
    result = lint(tmp_path, GOOD + line(chat(tools=[tool("final_result")])) * 2)
    (entry,) = result["entries"]
    assert (entry["id"], entry["requirements"], entry["count"]) == (f"line 2 {CHAT}", ["WIRE-1"], 2)
    assert all(text in result["output"] for text in ("line 2", "WIRE-1", "/tools", "NativeOutput"))
    rows = {row["name"]: (row["status"], row["passed"], row["failed"]) for row in result["requirements"]}
    assert rows["WIRE-1"] == ("failed", 1, 2)
    assert rows["WIRE-2"] == ("passed", 3, 0)
    assert rows["WIRE-5"] == ("not run", 0, 0)


@pytest.mark.parametrize(
    "content",
    [
        BOM_UTF8 + GOOD + BAD,
        (GOOD + BAD).replace(b"\n", b"\r\n"),
        GOOD + BAD[:-1],
        b"\n" + BAD + b" \r\n" + GOOD,
    ],
    ids=["BOM", "CRLF", "no last line end", "blank lines"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content, tmp_path):
    assert lint(tmp_path, content) == lint(tmp_path, GOOD + BAD)


def test_standard_input_is_read(tmp_path):
    assert invoke(tmp_path, "lint", "-", input=BAD)["exit_code"] == 1


@pytest.mark.requirement("WIRE-11", "WIRE-12")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(GOOD[:-20] + b"\n", "cut short", id="truncated in a string"),
        pytest.param(GOOD[:-2] + b"\r\n", "cut short", id="truncated at the end"),
        pytest.param(with_body("[" * 100_000 + "]" * 100_000), "nested deeper", id="very deep"),
        pytest.param(with_body("[" * 300 + "]" * 300), "nested deeper", id="deep"),
        pytest.param(with_body('{"tools": [1], "tools": []}'), '"tools" occurs twice', id="duplicate"),
        pytest.param(with_body(r'{"a": 1, "\u0061": "\u003A"}'), '"a" occurs twice', id="hidden duplicate"),
        pytest.param(with_body('{"n": NaN}'), "not JSON", id="NaN"),
        pytest.param(b'{"path": "\xff"}\n', "UTF-8", id="not UTF-8"),
        pytest.param(with_body(r'"\ud800"'), "lone surrogate", id="surrogate"),
        pytest.param(with_body("1" * 5000), "too many digits", id="long number"),
        pytest.param(with_body("{,}"), "at character 43", id="stray comma"),
        pytest.param(b"[]\n", '"path"', id="array"),
        pytest.param(b'{"url": "/v1/responses"}\n', '"path"', id="no path"),
        pytest.param(line({}, "/" * 3000), "longer than", id="long path"),
    ],
)
def test_a_bad_line_is_an_error_and_the_rest_is_still_judged(content, cause, tmp_path):
    result = lint(tmp_path, GOOD + content + BAD)
    (error,) = result["errors"]
    assert result["exit_code"] == 2
    assert "requests.jsonl, line 2: " in error
    assert cause in error
    assert [entry["id"] for entry in result["entries"]] == [f"line 3 {CHAT}"]


def test_the_stated_depth_is_the_limit(tmp_path):
    def nest(levels):
        return with_body(
            '{"messages": [{"role": "user"}], "metadata": ' + "[" * levels + "1" + "]" * levels + "}"
        )

    assert lint(tmp_path, nest(252), "--canary", "user")["exit_code"] == 0
    assert "254 levels" in lint(tmp_path, nest(253))["errors"][0]


def test_a_line_of_100_mb_is_refused_and_line_numbers_stay_right(tmp_path):
    result = lint(tmp_path, GOOD + with_body(f'"{"x" * 100_000_000}"') + BAD)
    (tmp_path / "requests.jsonl").unlink()
    assert result["errors"][0].endswith("line 2: larger than the limit of 50 MiB")
    assert [entry["id"] for entry in result["entries"]] == [f"line 3 {CHAT}"]


def test_an_escaped_colon_is_no_duplicate(tmp_path):
    assert lint(tmp_path, GOOD.replace(b"Subject:", rb"Subject\u003a"))["exit_code"] == 0


def test_a_marker_is_found_through_json_escapes(tmp_path):
    hidden = line(chat(MARKER, tools=[tool()])).replace(b"CANARY-", rb"\u0043ANARY\u002d")
    assert lint(tmp_path, line(chat(MARKER)) + hidden, "--canary", MARKER)["exit_code"] == 1


def test_a_marker_outside_the_body_is_not_seen(tmp_path):
    assert lint(tmp_path, line(chat(), name=MARKER), "--canary", MARKER)["exit_code"] == 2


@pytest.mark.parametrize("marker", ["", " ", "\udcff"])
def test_an_unusable_marker_is_refused(marker, tmp_path):
    result = lint(tmp_path, GOOD, "--canary", marker)
    assert (result["exit_code"], "--canary must" in result["output"]) == (2, True)


def test_a_missing_file_replaces_an_earlier_report(tmp_path):
    assert lint(tmp_path, GOOD)["verdict"] == "conforms"
    result = invoke(tmp_path, "lint", tmp_path / "missing.jsonl")
    assert result["verdict"] == "not judged"
    assert len(result["errors"]) == 1
    assert "missing.jsonl" in result["errors"][0]


def test_a_report_never_overwrites_the_record(tmp_path):
    assert lint(tmp_path, GOOD, "--html", tmp_path / "requests.jsonl")["exit_code"] == 2
    assert (tmp_path / "requests.jsonl").read_bytes() == GOOD


def test_a_flood_of_warnings_does_not_hide_a_violation(tmp_path):
    result = lint(tmp_path, b"".join(line(chat(**{f"field{n}": 1})) for n in range(80)) + BAD)
    assert (result["exit_code"], len(result["entries"])) == (1, 51)
    assert "30 more warnings are counted but not listed." in result["notes"]


def test_a_flood_of_bad_lines_is_counted(tmp_path):
    errors = lint(tmp_path, GOOD + b"x\n" * 25)["errors"]
    assert len(errors) == 11
    assert errors[-1].endswith("15 more lines could not be read")


def test_a_marked_answer_past_the_limit_of_memory_still_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(trail, "REMEMBERED", 1)
    requests = [
        line({"input": "plan"}, "/v1/responses", answer_id="first"),
        line({"input": MARKER}, "/v1/responses", answer_id="second"),
        line({"input": "plan", "previous_response_id": "second"}, "/v1/responses"),
    ]
    assert lint(tmp_path, b"".join(requests), "--canary", MARKER)["exit_code"] == 1


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file():
    def measure(count):
        file = BytesIO(b"".join(line(chat(tools=[tool(f"t{n}")], **{f"f{n}": 1})) for n in range(count)))
        judge = Repeats(Judge(WireSettings(), Markers([])))
        trace = OneTrace(WireSettings(), [], Project(), FLAGS)
        tracemalloc.start()
        try:
            for exchange in Recording(file, "").exchanges:
                trace.add(judge.judge(Request(exchange)))
                if exchange.number % 50 == 0:
                    jiter.cache_clear()  # of short strings. It has a limit, but one far above these sizes.
            assert trace.evidence.counts["held"] == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Both fill every cache. The least of two counts, as one peak can be a stray.
    few, many = (min(measure(count), measure(count)) for count in (2500, 6000))
    assert many < 1.1 * few


def test_text_from_a_request_cannot_drive_the_terminal(tmp_path):
    output = lint(tmp_path, line(chat(tools=[tool("\x1b[2J\nConforms")])))["output"]
    assert r"\u001b[2J\nConforms" in output
    assert "\x1b" not in output


@pytest.mark.parametrize("path", [CHAT, "/v1/responses", "/v1/messages", "/m:generateContent", "/api/chat"])
@pytest.mark.parametrize(
    "body", [{}, {"_truncated": True}, None, {"model": "small", "messages": "[left out]"}]
)
def test_a_body_that_was_not_logged_does_not_pass(path, body, tmp_path):
    result = lint(tmp_path, line(chat(MARKER)) + line(body, path), "--canary", MARKER)
    assert (result["exit_code"], result["entries"][0]["requirements"]) == (1, ["WIRE-11"])


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ({"path": "/v1/files"}, 1),
        ({"path": "/v1/files", "body": {"_truncated": True}}, 1),
        ({"path": "/v1/batches", "body": {"_truncated": True}}, 1),
        ({"path": "/v1/files", "method": "GET"}, 0),
        ({"path": "/v1/conversations", "body": {}}, 0),
    ],
)
def test_storage_needs_its_body_unless_it_is_only_read(written, code, tmp_path):
    content = line(chat(MARKER)) + json.dumps(written).encode()
    assert lint(tmp_path, content, "--canary", MARKER)["exit_code"] == code


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_named(encoding, tmp_path):
    content = json.dumps({"path": CHAT, "body": chat("café" * (encoding == "cp1252"))}, ensure_ascii=False)
    assert "line 1: it is not UTF-8" in lint(tmp_path, content.encode(encoding))["errors"][0]


def test_a_warning_about_an_unmarked_request_leaves_the_held_one_passed(tmp_path):
    content = line(chat(MARKER)) + line({"query": "rank"}, "/v1/novel")
    for strict in ([], ["--strict"]):
        (row,) = lint(tmp_path, content, *strict, "--canary", MARKER)["profiles"]
        assert (row["passed"], row["failed"]) == (1, len(strict))


@pytest.mark.parametrize("order", ["##[warning]", "###[error]", "##vso[task.complete]", "##teamcity[x]"])
def test_text_from_a_request_cannot_order_a_ci_runner_about(order, tmp_path):
    output = lint(tmp_path, line(chat(tools=[tool(order)])))["output"]
    assert order.lstrip("#") in output
    assert not re.search(r"##\w*\[", output)
