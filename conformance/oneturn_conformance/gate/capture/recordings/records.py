"""One entry of a record or of a batch file, as an exchange."""

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import Unreadable, describe
from oneturn_conformance.gate.exchange import PATH_LIMIT, Exchange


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
    if type(entry) is dict and "custom_id" in entry:
        if type(entry.get("url")) is str:  # OpenAI's
            return {"path": entry["url"], "body": entry.get("body")}
        if "params" in entry:  # Anthropic's
            return {"path": "/v1/messages", "body": entry["params"]}
    raise NoRequest('expected an object with a "path" string and a "body", or a request of a batch')
