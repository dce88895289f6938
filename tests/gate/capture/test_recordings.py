"""`lint` on the files that other tools write."""

import base64
import gzip
import json
import zlib

import pytest
import yaml

from oneturn_conformance.gate.capture.recordings import files as recordings
from oneturn_conformance.gate.capture.recordings import yaml_values
from wire_support import CHAT, MARKER, chat, invoke, line, tool

URL = f"https://llm.invalid{CHAT}"
BODIES = [chat(MARKER), chat(MARKER, tools=[tool()])]


def cassette(*requests, **response):
    entries = [{"request": {"method": "POST", "uri": URL, **each}, "response": response} for each in requests]
    return yaml.dump({"interactions": entries, "version": 1})


def har(*requests):
    return json.dumps(
        {"log": {"entries": [{"request": {"method": "POST", "url": URL, **r}} for r in requests]}}
    )


def packed(pack, encoding):
    headers = {"Content-Encoding": [encoding]}
    return cassette(*({"body": pack(json.dumps(body).encode()), "headers": headers} for body in BODIES))


def lines(*entries):
    return "".join(f"{json.dumps(entry)}\n" for entry in entries)


FORMATS = {
    "text.yaml": cassette(*({"body": json.dumps(body)} for body in BODIES)),
    "binary.yaml": packed(bytes, "identity"),
    "gzip.yaml": packed(gzip.compress, "gzip"),
    "deflate.yml": packed(zlib.compress, "deflate"),
    "parsed.yaml": cassette(*({"parsed_body": body} for body in BODIES)),
    "cassette.json": json.dumps(
        yaml.safe_load(cassette(*({"body": json.dumps(b)} for b in BODIES))), indent=1
    ),
    "cassette-with-no-suffix": cassette(*({"body": {"string": json.dumps(body)}} for body in BODIES)),
    "one-line.har": har(*({"postData": {"text": json.dumps(body)}} for body in BODIES)),
    "base64.har": har(
        *(
            {"postData": {"encoding": "base64", "text": base64.b64encode(json.dumps(b).encode()).decode()}}
            for b in BODIES
        )
    ),
    "openai.jsonl": lines(*({"custom_id": "a", "method": "POST", "url": CHAT, "body": b} for b in BODIES)),
    "anthropic.jsonl": lines(*({"custom_id": "a", "params": body} for body in BODIES)),
    "anthropic.json": json.dumps({"requests": [{"custom_id": "a", "params": b} for b in BODIES]}, indent=1),
    "mapping.yaml": cassette(*({"body": body | {"text": None}} for body in BODIES)),
    "mistral.jsonl": lines(*({"custom_id": "a", "body": body} for body in BODIES)),
    "gemini.jsonl": lines(
        *(
            {"key": "a", "request": {"contents": {"parts": [{"text": MARKER}]}, "tools": b.get("tools")}}
            for b in BODIES
        )
    ),
    "bedrock.jsonl": lines(
        *({"recordId": "a", "modelInput": {"anthropic_version": "1", **b}} for b in BODIES)
    ),
    "array.json": json.dumps([{"path": CHAT, "body": body} for body in BODIES], indent=1),
}


def lint(folder, content, name="a.yaml", *options):
    (folder / name).write_bytes(content.encode() if type(content) is str else content)
    return invoke(folder, "lint", folder / name, *options)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "save", [str, lambda text: "\ufeff\n" + text.replace("\n", "\r\n")], ids=["clean", "windows"]
)
def test_a_format_is_read_with_no_flag(tmp_path, name, save):
    result = lint(tmp_path, save(FORMATS[name]), name, "--canary", MARKER)
    (entry,) = result["entries"]
    assert (entry["pointer"], result["errors"], result["profiles"][0]["passed"]) == ("/tools", [], 1)
    assert entry["locations"][0]["path"].endswith(name)


def test_a_folder_is_read_whole_and_a_finding_names_its_file_and_entry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (deep := tmp_path / "tapes" / "deep").mkdir(parents=True)
    (deep / "b.yaml").write_text(FORMATS["text.yaml"])
    (deep / "settings.yaml").write_text("retries: 3")
    (deep / "loop").symlink_to(deep.parent)
    (tmp_path / "a.jsonl").write_bytes(line(chat()))
    result = invoke(tmp_path, "lint", "tapes", "a.jsonl")
    assert [entry["id"] for entry in result["entries"]] == [f"tapes/deep/b.yaml, entry 2 {CHAT}"]
    assert result["profiles"][0]["passed"] == 2
    assert "hold no request: tapes/deep/settings.yaml" in result["output"]


@pytest.mark.parametrize("content", [None, "retries: 3", "interactions: []", "interactions: [a, b"])
def test_a_folder_with_nothing_to_judge_does_not_pass(tmp_path, content):
    (tapes := tmp_path / "tapes").mkdir()
    if content:
        (tapes / "a.yaml").write_text(content)
    assert invoke(tmp_path, "lint", tapes)["exit_code"] == 2


LEAK = FORMATS["text.yaml"].encode()


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("b.yaml.gz", gzip.compress(LEAK), 1),
        ("b.yaml.gz", gzip.compress(LEAK)[:-9], 2),
        ("b.yaml.zst", b"\x28\xb5\x2f\xfd\xff", 2),
        ("b.cassette", LEAK, 1),
        ("b.log.1", FORMATS["openai.jsonl"].encode(), 1),
        ("b.log.2.gz", gzip.compress(FORMATS["openai.jsonl"].encode()), 1),
        *((name, FORMATS[name].encode(), 1) for name in ("gemini.jsonl", "bedrock.jsonl", "mistral.jsonl")),
        ("b.json", json.dumps([{"scope": "a", "rawBody": json.dumps(BODIES[1])}]).encode(), 2),
        ("b.yaml", yaml.dump({"calls": [{"sent": BODIES[1]}]}).encode(), 2),
        ("package.json", b'{"name": "tapes"}', 0),
        ("test_b.py", f"BODY = {json.dumps(BODIES[1])}".encode(), 0),
    ],
    ids=lambda value: value if type(value) is str else "",
)
def test_what_looks_like_a_recording_is_judged_or_the_folder_does_not_pass(tmp_path, name, content, code):
    (tapes := tmp_path / "tapes").mkdir()
    (tapes / "a.yaml").write_text(cassette({"parsed_body": chat()}))
    (tapes / name).write_bytes(content)
    assert invoke(tmp_path, "lint", tapes)["exit_code"] == code


def test_a_broken_recording_is_not_skipped_beside_a_good_one(tmp_path):
    (tapes := tmp_path / "tapes").mkdir()
    (tapes / "a.yaml").write_text(cassette({"parsed_body": chat()}))
    (tapes / "b.har").write_text(FORMATS["one-line.har"][:-9])
    result = invoke(tmp_path, "lint", tapes)
    assert (result["exit_code"], "b.har" in result["errors"][0]) == (2, True)


def test_other_traffic_is_skipped_and_a_model_request_with_no_body_is_not(tmp_path):
    other = [
        {"uri": "https://auth.invalid/token", "body": "grant_type=a"},
        {"uri": "https://a.invalid", "method": "GET"},
    ]
    result = lint(tmp_path, cassette({"parsed_body": chat()}, *other), "a.yaml", "--strict")
    assert (result["exit_code"], "skipped: a.invalid, auth.invalid" in result["output"]) == (0, True)
    for lost in ({"body": None}, {"uri": "wss://llm.invalid/v1/realtime", "method": "GET"}):
        assert lint(tmp_path, cassette({"parsed_body": chat()}, lost))["exit_code"] == 1


@pytest.mark.parametrize(
    "response",
    [
        {"parsed_body": {"id": "resp_1"}},
        {"body": {"string": 'event: a\ndata: {"response": {"id": "resp_1"}}\n\n'}},
        {"body": {"string": gzip.compress(b'{"id": "resp_1"}')}, "headers": {"content-encoding": ["gzip"]}},
    ],
)
def test_a_marker_is_followed_through_a_recorded_answer(tmp_path, response):
    bodies = [{"input": MARKER}, {"input": "Go on.", "previous_response_id": "resp_1"}]
    content = cassette(
        *({"uri": "https://llm.invalid/v1/responses", "parsed_body": b} for b in bodies), **response
    )
    assert "WIRE-6" in str(lint(tmp_path, content, "a.yaml", "--canary", MARKER)["entries"])


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(300))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LAUGHS, "with its aliases written out"),
        (TOWER, "line 254: "),
        ("a: " + "[" * 100_000, "nest"),
        ("a: &a [*a]", "line 1: an alias names no finished value"),
        ("a: 1\nb: [\n}", "line 3: not YAML"),
        ("a: 1\na: 2", 'line 2: the key "a" occurs twice'),
        ("a: &a {tools: 1}\nb: {<<: *a}", "line 2: a key is a merge"),
        ("a: 1\n---\nb: 2", "more than one"),
        ("a: !!int x", "is no int"),
        (b"a: 1\nb: \xff", "line 2: it is not UTF-8"),
        ("interactions: [{request: 1}]", 'entry 1: expected a "request"'),
        ("a: 1", "expected a cassette"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_yaml_gets_an_error_that_names_the_file_and_the_cause(tmp_path, content, cause):
    result = lint(tmp_path, content)
    assert (result["exit_code"], "a.yaml" in result["errors"][0], cause in result["errors"][0]) == (
        2,
        True,
        True,
    )


def test_no_tag_runs_code(tmp_path):
    tagged = f"x: !!python/object/apply:os.mkdir [{tmp_path / 'made'}]\n"
    assert lint(tmp_path, tagged + cassette({"parsed_body": chat()}))["exit_code"] == 0
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("name", ["text.yaml", "array.json", "cassette.json"])
def test_a_document_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    for module in (recordings, yaml_values):
        monkeypatch.setattr(module, "SIZE_LIMIT", 200)
    assert "larger than" in lint(tmp_path, FORMATS[name], name)["errors"][0]


@pytest.mark.parametrize("start", ["[", '{"log": {"entries": [\n'])
def test_json_that_nests_too_deeply_is_refused(tmp_path, start):
    assert "deep" in lint(tmp_path, start + "[" * 100_000, "a.json")["errors"][0]


def test_a_fragment_is_no_part_of_a_path_and_a_service_beside_a_local_model_is_no_model(tmp_path):
    sent = {"11434/v1/chat/completions#stream": chat(), "8081/mcp": {"method": "initialize"}}
    requests = [
        {"method": "POST", "uri": f"http://localhost:{end}", "body": json.dumps(body)}
        for end, body in sent.items()
    ]
    result = lint(tmp_path, json.dumps({"interactions": [{"request": each} for each in requests]}))
    assert (result["exit_code"], "skipped: localhost:8081." in result["output"]) == (0, True)
