"""Answers to requests that generate nothing. One object serves every provider that shares a path."""

import re

from attrs import evolve

from oneturn_conformance.wire.rules import Json, dig
from oneturn_conformance.wire.standin.formats import Reply, as_json

_MODEL = {"id": "stand-in", "name": "stand-in", "model": "stand-in", "object": "model", "type": "model"}
_VECTOR = [1.0, 0, 0, 0, 0, 0, 0, 0]
_FILE = {"name": "files/oneturn", "uri": "files/oneturn", "mimeType": "text/plain", "state": "ACTIVE"}
_STORED = {"id": "oneturn", "created_at": 0, "status": "processed"}

_FIXED: tuple[tuple[str, Json], ...] = (
    (
        r"/(models|api/tags|api/ps)",
        {"object": "list", "data": [_MODEL], "models": [_MODEL], "has_more": False},
    ),
    (r"/models/[^/:]+", _MODEL),
    (r"_tokens|:countTokens", {"input_tokens": 1, "totalTokens": 1}),
    (r":embedContent", {"embedding": {"values": _VECTOR}}),
    (r"/api/embeddings", {"embedding": _VECTOR}),
    (r"/moderations", {**_STORED, "results": [{"flagged": False, "categories": {}, "category_scores": {}}]}),
    (r"/api/show", {"template": "", "model_info": {}, "capabilities": ["completion", "tools"]}),
    (r"/api/(pull|version)", {"status": "success", "version": "0.0.0"}),
    (r"/cachedContents(/[^/]+)?", {"name": "cachedContents/oneturn"}),
)


def refuse(status: int, message: str) -> Reply:
    error = {"type": "invalid_request_error", "code": status, "message": f"oneturn wire: {message}"}
    return as_json({"type": "error", "error": error}, status)


def look_up(url: str, path: str, body: Json) -> Reply:
    for pattern, value in _FIXED:
        if re.search(rf"({pattern})\Z", path):
            return as_json(value)
    if "embed" in path.lower():
        return as_json(_embed(path, body))
    if path.startswith("/upload/"):  # Gemini asks where to send the file, and then sends it
        headers = (("X-Goog-Upload-URL", url + path), ("X-Goog-Upload-Status", "final"))
        return evolve(as_json({"file": _FILE}), headers=headers)
    return as_json({**_STORED, **_FILE, "data": []})


def _embed(path: str, body: Json) -> Json:
    texts = dig(body, "input") or dig(body, "requests")
    count = len(texts) if type(texts) is list and type(texts[0]) is not int else 1
    data = [{"object": "embedding", "index": index, "embedding": _VECTOR} for index in range(count)]
    vector = {"values": _VECTOR} if ":" in path else _VECTOR
    usage = {"prompt_tokens": 1, "total_tokens": 1}
    return {
        "object": "list",
        "model": "stand-in",
        "data": data,
        "embeddings": [vector] * count,
        "usage": usage,
    }
