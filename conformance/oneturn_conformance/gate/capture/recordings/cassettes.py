"""One entry of a VCR cassette or of a HAR file, as an exchange. These hold any HTTP traffic."""

import binascii
import json
import re
from contextlib import suppress

from attrs import evolve

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import Unreadable, dig, listed, parse
from oneturn_conformance.gate.capture.http.bodies import Message, decompress, mark_foreign, read_request
from oneturn_conformance.gate.exchange import Exchange, name_host
from oneturn_conformance.gate.providers.endpoints import find_endpoint

# The members of a mapping that only wraps a body. Any other mapping is the body itself.
_WRAPPING = {"string", "base64_string", "text", "encoding", "state"}


def read_capture(number: int, entry: Json) -> Exchange:
    """Raises Unreadable."""
    request = dig(entry, "request")
    address, method = dig(request, "uri") or dig(request, "url"), dig(request, "method")
    if type(address) is not str or type(method) is not str:
        raise Unreadable('expected a "request" with a "method", and a "uri" or a "url"')
    address = address.partition("#")[0]  # some SDKs tell their calls apart by a fragment, which is never sent
    content, encoding = _read_body(request)
    headers = _read_headers(request) | {"content-encoding": encoding}
    headers |= {"upgrade": "websocket"} if re.match("wss?:", address) else {}
    exchange = read_request(Message(method.upper(), address, headers, bytearray(content)), "")
    if not content and not exchange.only_reads:
        exchange = evolve(
            exchange, logged=True, unreadable=exchange.unreadable and "its body was not recorded"
        )
    member = find_endpoint(exchange.path, exchange.body).answer_id
    answer_id = _find_answer_id(dig(entry, "response"), member) if member else None
    return mark_foreign(evolve(exchange, number=number, answer_id=answer_id), _name_service(address), content)


def _name_service(address: str) -> str:
    """On loopback, a model server and the program's own services differ only in their port."""
    local = re.match(r"\w+://((localhost|127\.0\.0\.1|\[::1]):\d{1,5})(/|$)", address)
    return local[1] if local else name_host(address)


def _read_headers(message: Json) -> dict[str, str]:
    headers = dig(message, "headers")
    pairs = (
        headers.items()
        if type(headers) is dict
        else ((dig(h, "name"), dig(h, "value")) for h in listed(headers))
    )
    return {str(key).lower(): str(each) for key, value in pairs for each in listed(value)[:1]}


def _read_body(message: Json) -> tuple[bytes, str]:
    """The bytes, and their content encoding. A body that was saved as text is no longer compressed."""
    parsed, given = dig(message, "parsed_body"), dig(message, "body")
    if parsed is None and type(given) is dict and not given.keys() <= _WRAPPING:
        parsed = given
    if parsed is not None:
        return json.dumps(parsed, default=lambda data: data.decode(errors="replace")).encode(), ""
    body = dig(message, "postData") or dig(message, "content") or dig(message, "body")
    if type(body) is dict:
        packed = body.get("text") if body.get("encoding") == "base64" else body.get("base64_string")
        try:
            unpacked = binascii.a2b_base64(packed) if type(packed) is str else None
        except ValueError:
            raise Unreadable("a body is not base64, as it says") from None
        # vcrpy saves a streamed body as the state of a BytesIO.
        body = (
            unpacked or body.get("text") or body.get("string") or next(iter(listed(body.get("state"))), None)
        )
    pieces = [piece for piece in listed(body) if type(piece) in (str, bytes)]
    content = b"".join(piece if type(piece) is bytes else piece.encode() for piece in pieces)
    return content, _read_headers(message).get("content-encoding", "").lower() * (bytes in map(type, pieces))


def _find_answer_id(response: Json, member: str) -> Json:
    """In a whole answer, or in the first event of a stream. Without it, continuing only warns."""
    with suppress(Unreadable):
        content = decompress(*_read_body(response))
        event = re.search(rb"^data: ?(.*)", content, re.M)
        answer = parse(event[1] if event else content)
        return dig(answer, member) or dig(answer, "response", member) or dig(answer, "message", member)
    return None
