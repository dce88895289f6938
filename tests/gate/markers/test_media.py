"""A stranger's sound or picture is followed by its bytes, and so is what a model makes of it."""

import base64
import json
from random import Random

import pytest

from oneturn_conformance.gate.capture.http.bodies import Message, read_request
from programs import explore
from wire_support import chat, line, lint, tool

DATA = Random(1).randbytes(1000) + b"\r\n--\n\r"


@pytest.fixture
def sound(tmp_path):
    (path := tmp_path / "call.WAV").write_bytes(DATA)
    return path


def read_form(path, data=DATA, form="json"):
    fields = b'name="response_format"\r\n\r\n' + form.encode(), b'name="file"; filename="a"\r\n\r\n' + data
    content = b"".join(b"--edge\r\nContent-Disposition: form-data; " + each + b"\r\n" for each in fields)
    return read_request(Message("POST", path, {}, content + b"--edge--\r\n"), "").body


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
@pytest.mark.parametrize(("data", "tools", "code"), [(DATA, [], 0), (DATA, [tool()], 1), (DATA[9:], [], 2)])
def test_a_request_that_holds_the_file_is_held(encode, data, tools, code, sound, tmp_path):
    parts = [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{encode(data).decode()}"}}]
    assert lint(tmp_path, line(chat(parts, tools=tools)), "--untrusted", sound)["exit_code"] == code


def test_an_upload_of_the_file_stores_it(sound, tmp_path):
    assert (
        "WIRE-6" in lint(tmp_path, line(read_form("/v1/files"), "/v1/files"), "--untrusted", sound)["output"]
    )


@pytest.mark.parametrize(("tools", "code"), [([], 0), ([tool()], 1)])
@pytest.mark.parametrize("path", ["/v1/audio/transcriptions", "/v1/ocr"])
def test_what_a_model_makes_of_the_file_is_the_strangers_text(path, tools, code, sound):
    body = {"document": {"image_url": base64.b64encode(DATA).decode()}} if "ocr" in path else read_form(path)

    def program(send):
        send(chat(json.dumps(send(body, path)[1]), tools=tools))

    assert explore(program, untrusted=[sound], no_call="*").exit_code == code


def test_a_file_that_is_too_short_is_refused(sound, tmp_path):
    sound.write_bytes(b"RIFF")
    assert "call.WAV: it is too short" in lint(tmp_path, line(chat()), "--untrusted", sound)["output"]
