"""From the bytes of a request to an exchange."""

import re
import zlib

from attrs import evolve

from oneturn_conformance.core.strict_json import SIZE_LIMIT, TOO_LARGE, Unreadable, parse
from oneturn_conformance.gate.exchange import PATH_LIMIT, Exchange, clean_path
from oneturn_conformance.gate.providers.endpoints import list_endpoints

_READING = ("GET", "HEAD", "OPTIONS", "DELETE")
_LEGIBLE = re.compile(r"[^\x00-\x08\x0b\x0c\x0e-\x1f\ufffd]{6,}+|\A.{1,5}\Z", re.S)
_FORM = re.compile(rb"--|[\w%.-]{1,200}=")
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


def unreadable(target: str, cause: str) -> Exchange:
    return Exchange(0, target and clean_path(target)[:PATH_LIMIT], None, unreadable=cause)


def mark_foreign(exchange: Exchange, host: str, content: bytes = b"") -> Exchange:
    return evolve(exchange, foreign=host, is_form=bool(_FORM.match(content)))


def read_request(method: str, target: str, host: str, encoding: str, content: bytes) -> Exchange:
    exchange = Exchange(0, clean_path(target), None, host=host, query=target.partition("?")[2])
    if len(exchange.path) > PATH_LIMIT:
        return unreadable(target, "the path is too long")
    if not content and method in _READING:
        return evolve(exchange, only_reads=True)
    try:
        content = decompress(content, encoding)
    except Unreadable as error:
        return unreadable(target, str(error))
    try:
        return evolve(exchange, body=parse(content, room=1))  # a record nests it one level deeper
    except Unreadable as error:
        kinds = {endpoint.kind for endpoint in list_endpoints(exchange.path)}
        if "generating" in kinds or ("listing" in kinds and content):
            return unreadable(target, str(error))
        # An upload is searched as text, since it may be stored with a marker in it.
        return evolve(exchange, body=_keep_legible(content) if "storage" in kinds else None)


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
