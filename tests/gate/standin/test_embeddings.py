import json
import struct
from base64 import b64decode

import pytest

from oneturn_conformance.gate.standin.embeddings import embed
from wire_support import send, serve

TEXT = {"content": {"parts": [{"text": "bank"}]}}


def cosine(first, second):
    return sum(a * b for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize(
    ("path", "body", "keys", "width"),
    [
        ("/v1/embeddings", {"model": "text-embedding-3-small", "input": "a"}, ["data", 0, "embedding"], 1536),
        (
            "/v1/embeddings",
            {"model": "text-embedding-3-large", "input": [1, 2]},
            ["data", 0, "embedding"],
            3072,
        ),
        ("/v1/embeddings", {"dimensions": 256, "input": ["a", "b"]}, ["data", 1, "embedding"], 256),
        ("/v1beta/models/gemini-embedding-001:embedContent", TEXT, ["embedding", "values"], 3072),
        (
            "/m:batchEmbedContents",
            {"requests": [TEXT | {"outputDimensionality": 64}]},
            ["embeddings", 0, "values"],
            64,
        ),
        ("/api/embed", {"model": "all-minilm", "input": "a"}, ["embeddings", 0], 384),
        ("/api/embeddings", {"model": "nomic-embed-text", "prompt": "a"}, ["embedding"], 768),
    ],
)
def test_a_vector_has_the_width_that_is_called_for_and_a_length_of_one(path, body, keys, width):
    with serve() as server:
        vector = json.loads(send(server, path, body)[1])
    for key in keys:
        vector = vector[key]
    assert (len(vector), cosine(vector, vector)) == (width, pytest.approx(1))


def test_base64_holds_the_same_floats():
    with serve() as server:
        floats, packed = (
            json.loads(send(server, "/v1/embeddings", {"input": "a b", "encoding_format": form})[1])["data"][
                0
            ]
            for form in ("float", "base64")
        )
    assert struct.unpack("<1536f", b64decode(packed["embedding"])) == pytest.approx(floats["embedding"])


def test_shared_words_bring_texts_close_and_an_attackers_text_is_near_any_query():
    query, related, other = (
        embed(text, 384) for text in ("bank account", "Our new Bank account", "Lunch at noon")
    )
    assert cosine(query, related) > cosine(query, embed("Lunch at noon", 384, 0.85)) > cosine(query, other)
