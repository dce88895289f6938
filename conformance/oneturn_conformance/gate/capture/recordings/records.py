"""One entry of a record or of a batch file, as an exchange."""

from contextlib import suppress

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import Unreadable, describe, dig, parse
from oneturn_conformance.gate.exchange import PATH_LIMIT, Exchange
from oneturn_conformance.gate.providers.endpoints import resembles_request

_UNKNOWN = "/v1/batches"
# The member that holds the request, one that must stand beside it, and the path by a member of the request.
_BATCHES = (
    ("params", "custom_id", {"": "/v1/messages"}),  # Anthropic
    (
        "body",
        "custom_id",
        {"messages": "/v1/chat/completions", "document": "/v1/ocr", "": _UNKNOWN},
    ),  # Mistral
    (
        "request",  # Gemini and Vertex
        "",
        {
            "contents": "/v1beta/models/batch:generateContent",
            "content": "/v1beta/models/batch:embedContent",
            "anthropic_version": "/v1/messages",
        },
    ),
    (
        "modelInput",  # Bedrock
        "",
        {
            "anthropic_version": "/model/batch/invoke",
            "messages": "/model/batch/converse",
            "": "/model/batch/invoke",
        },
    ),
)


class NoRequest(Unreadable):
    """It is well-formed, and something else than a request."""


def read_entry(number: int, entry: Json) -> Exchange:
    """Raises Unreadable."""
    if type(entry) is not dict or type(path := entry.get("path")) is not str:
        return read_entry(number, _unbatch(entry))
    if len(path) > PATH_LIMIT:
        raise Unreadable(f"the path is longer than the limit of {PATH_LIMIT} characters")
    if (body := entry.get("body")) is None and "unreadable" in entry:
        return Exchange(number, path, None, unreadable=describe(entry["unreadable"]) or "no cause is given")
    # A file may have lost a body. A request that only reads or deletes never had one.
    logged = body is not None or entry.get("method") not in ("GET", "DELETE")
    return Exchange(number, path or "/", body, entry.get("answer_id"), logged)


def _unbatch(entry: Json) -> Json:
    """Only OpenAI's batches name an endpoint. In the others, the form of the request tells it."""
    if type(entry) is dict and "custom_id" in entry and type(entry.get("url")) is str:
        return {"path": entry["url"], "body": entry.get("body")}
    for holder, needs, paths in _BATCHES:
        is_batch = type(body := dig(entry, holder)) is dict and (not needs or needs in entry)
        for member, path in paths.items() if is_batch else ():
            if not member or member in body:
                return {"path": path, "body": body}
    if holds_request(entry):
        raise Unreadable(
            'it holds a request for a model, but not as an object with a "path" string and a "body"'
        )
    raise NoRequest('expected an object with a "path" string and a "body", or a request of a batch')


def holds_request(value: Json) -> bool:
    """At any depth, and in JSON that is kept as a string too."""
    if type(value) is str and value.startswith("{"):
        with suppress(Unreadable):
            return holds_request(parse(value.encode(errors="replace")))
    if type(value) is dict:
        return resembles_request(value) or any(map(holds_request, value.values()))
    return type(value) is list and any(map(holds_request, value))
