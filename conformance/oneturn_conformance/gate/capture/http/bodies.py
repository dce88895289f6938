"""From the bytes of a request to an exchange."""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from attrs import Factory, define, evolve

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import SIZE_LIMIT, TOO_LARGE, Unreadable, parse
from oneturn_conformance.gate.exchange import PATH_LIMIT, Exchange, clean_path
from oneturn_conformance.gate.markers.media import name_bytes
from oneturn_conformance.gate.providers.endpoints import Endpoint, list_endpoints

HEAD_LIMIT = 2**20
_BOUNDARY = re.compile(rb'\s{0,4}--([^"\r\n]{1,200})\r?\n')
_READING = ("GET", "HEAD", "OPTIONS", "DELETE")
_LEGIBLE = re.compile(r"[^\x00-\x08\x0b\x0c\x0e-\x1f\ufffd]{6,}+|\A.{1,5}\Z", re.S)
_FORM = re.compile(rb"--|[\w%.-]{1,200}=")
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


@define
class Message:
    """A request as it arrives, in whichever protocol."""

    method: str = ""
    target: str = ""
    headers: dict[str, str] = Factory(dict)  # by their names in lower case
    content: bytearray = Factory(bytearray)
    stream: int = 0  # in HTTP/2

    @classmethod
    def begin(cls, method: bytes, target: bytes, headers: Iterable[tuple[bytes, bytes]]) -> Self:
        named = {name.decode("latin-1"): value.decode("latin-1") for name, value in headers}
        return cls(method.decode("latin-1"), target.decode("latin-1"), named)

    @property
    def opens_socket(self) -> bool:
        return self.headers.get("upgrade", "").lower() == "websocket"

    def add(self, data: bytes | bytearray) -> None:
        self.content += data[: SIZE_LIMIT + 1 - len(self.content)]


def unreadable(target: str, cause: str) -> Exchange:
    return Exchange(0, target and clean_path(target)[:PATH_LIMIT], None, unreadable=cause)


def mark_foreign(exchange: Exchange, host: str, content: bytes = b"") -> Exchange:
    return evolve(exchange, foreign=host, is_form=bool(_FORM.match(content)))


def read_request(message: Message, host: str) -> Exchange:
    return (
        unreadable(message.target, "it opens a WebSocket")
        if message.opens_socket
        else read_body(message, host)
    )


def read_body(message: Message, host: str) -> Exchange:
    target = message.target
    exchange = Exchange(0, clean_path(target), None, host=host, query=target.partition("?")[2])
    if len(exchange.path) > PATH_LIMIT:
        return unreadable(target, "the path is too long")
    if len(message.content) > SIZE_LIMIT:
        return unreadable(target, f"the body is {TOO_LARGE}")
    if not message.content and message.method in _READING:
        return evolve(exchange, only_reads=True)
    try:
        content = decompress(bytes(message.content), message.headers.get("content-encoding", "").lower())
        return evolve(exchange, body=_read_content(content, message.headers, list_endpoints(exchange.path)))
    except Unreadable as error:
        return unreadable(target, str(error))


def _read_content(content: bytes, headers: Mapping[str, str], endpoints: Sequence[Endpoint]) -> Json:
    try:
        body = parse(content, room=1)  # a record nests it one level deeper
    except Unreadable:
        kinds = {endpoint.kind for endpoint in endpoints}
        if any(endpoint.form for endpoint in endpoints) and (parts := _split_form(content)):
            return {
                name: name_bytes(data) if is_file else data.decode(errors="replace")
                for name, data, is_file in parts
            }
        if "generating" in kinds or ("listing" in kinds and content):
            raise
        if "storage" not in kinds:
            return None
        # An upload is searched as text, since it may be stored with a marker in it.
        files = [data for _, data, is_file in _split_form(content) if is_file] or [content]
        return " ".join([_keep_legible(content), *map(name_bytes, filter(None, files))])
    named = {member: headers[name] for each in endpoints for name, member in each.headers if name in headers}
    return body | named if named and type(body) is dict else body


def _split_form(content: bytes) -> list[tuple[str, bytes, bool]]:
    """Each part's name and content, and whether it is a file. The body's first line gives the boundary."""
    if not (opening := _BOUNDARY.match(content)):
        return []
    from email import message_from_bytes  # slow to load

    form = message_from_bytes(
        b'Content-Type: multipart/form-data; boundary="%s"\r\n\r\n' % opening[1] + content
    )
    return [
        (str(part.get_param("name", "", "content-disposition")), data, part.get_filename() is not None)
        for part in form.walk()
        if type(data := part.get_payload(decode=True)) is bytes
    ]


def _keep_legible(content: bytes) -> str:
    """Noise would be slow to search and too large to record. Without its NULs, UTF-16 is legible too."""
    return " ".join(_LEGIBLE.findall(content.replace(b"\0", b"").decode(errors="replace")))


def decompress(content: bytes, encoding: str) -> bytes:
    if encoding in ("", "identity"):
        return content
    if encoding not in ("gzip", "deflate"):
        raise Unreadable("the body has a content encoding other than gzip or deflate")
    decoder = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        content = decoder.decompress(content, SIZE_LIMIT + 1)
    except zlib.error:
        raise Unreadable(f"the body is not {encoding}, as its header says") from None
    if len(content) > SIZE_LIMIT:
        raise Unreadable(f"the body is {TOO_LARGE}")
    if not decoder.eof or decoder.unused_data:
        raise Unreadable(f"the body is not one whole {encoding} stream")
    return content
