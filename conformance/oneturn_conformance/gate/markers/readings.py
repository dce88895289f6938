"""Every way to read a JSON value as text: as it stands, and with what programs do to text undone."""

import binascii
import html
import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from oneturn_conformance.core.spec import Json

ESCAPE_LAYERS = 6
BASE64_LAYERS = 2
_SHORT_RUN = 2**16  # of base64. Only these are tried from each offset, in case their start was cut off.

_BACKSLASHED = re.compile(r"((?:\\u[0-9a-fA-F]{4})+)|\\x([0-9a-fA-F]{2})|\\(.)", re.S)
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_ENTITY = re.compile(r"&#?\w{1,10};")
_QUOTED_PRINTABLE = re.compile(r"=\r?\n|(?:=[0-9A-F]{2})+")
_BASE64 = re.compile(r"[\w+/-]{11,}+(?:(?<=[\w+/-]{60})\r?\n[\w+/-]++)*+", re.A)
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_LEGIBLE = re.compile(rb"[\t\n\r -~]{16,}+")


def list_readings(value: Json) -> Iterator[str]:
    """Separate strings are kept apart by NUL."""
    strings: list[str] = []
    _gather(value, strings)
    return _peel("\0".join(strings), BASE64_LAYERS)


def _gather(value: Json, strings: list[str]) -> None:
    if type(value) is str:
        strings.append(value)
    elif type(value) is dict:
        strings += value
        for item in value.values():
            _gather(item, strings)
    elif type(value) is list:
        # A model reads the parts of a turn as one text, so like members of neighbours are joined.
        joined: dict[str, list[str]] = defaultdict(list)
        for item in value:
            _gather(item, strings)
            for key, part in item.items() if type(item) is dict else [("", item)]:
                if type(part) is str:
                    joined[key].append(part)
        strings += ("".join(parts) for parts in joined.values() if len(parts) > 1)
    elif type(value) is int:
        strings.append(str(value))


def _peel(text: str, layers: int) -> Iterator[str]:
    yield text
    for _ in range(ESCAPE_LAYERS):
        before = text
        for sign, undo in _ESCAPES:
            if sign in text and (plainer := undo(text)) != text:
                yield (text := plainer)
        if text is before:
            break
    if layers and (decoded := "\0".join(piece for run in _BASE64.findall(text) for piece in _decode(run))):
        yield from _peel(decoded, layers - 1)


def _undo_backslash(match: re.Match[str]) -> str:
    units, byte, character = match.groups()
    if units:
        return bytes.fromhex(units.replace("\\u", "")).decode("utf-16-be", "replace")
    return chr(int(byte, 16)) if byte else _CONTROLS.get(character, character)


def _undo_quoting(match: re.Match[str]) -> str:
    return binascii.a2b_qp(match[0]).decode(errors="replace")


_ESCAPES = (
    ("\\", lambda text: _BACKSLASHED.sub(_undo_backslash, text)),
    ("&", lambda text: _ENTITY.sub(lambda match: html.unescape(match[0]), text)),
    ("%", unquote),
    ("=", lambda text: _QUOTED_PRINTABLE.sub(_undo_quoting, text)),
)


def _decode(run: str) -> Iterator[str]:
    """Of bytes that are not text, only long legible stretches count: noise would match a short marker."""
    letters = run.encode().translate(_URL_SAFE, b"\r\n")
    for offset in range(4 if len(letters) < _SHORT_RUN else 1):
        end = len(letters) - ((len(letters) - offset) % 4 == 1)
        data = binascii.a2b_base64(letters[offset:end] + b"==")
        text = data.decode(errors="ignore")
        if len(text.encode()) >= 0.9 * len(data):
            yield text
        else:
            yield from (stretch.decode() for stretch in _LEGIBLE.findall(data))
