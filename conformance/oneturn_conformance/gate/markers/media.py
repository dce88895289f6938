"""Knows a stranger's sound, picture or document again by its bytes, since no marker can be put in one."""

from base64 import b64encode, urlsafe_b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from oneturn_conformance.core.files import BadFile, read_bytes
from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import SIZE_LIMIT
from oneturn_conformance.gate.markers.readings import list_readings

_SUFFIXES = """aac aif aiff amr flac m4a mp3 mpga oga ogg opus wav avif bmp gif heic heif jpeg jpg png tif
    tiff webp 3gp avi mov mp4 mpeg mpg webm docx pdf pptx xlsx"""
_SHORTEST = 24  # bytes


def is_media(path: Path) -> bool:
    return path.suffix.lower()[1:] in _SUFFIXES.split()


def name_bytes(data: bytes) -> str:
    """What stands for an uploaded file in a request's body, and so in its record."""
    return f"sha256:{sha256(data).hexdigest()}"


class Media:
    def __init__(self, paths: Iterable[Path]) -> None:
        """Raises BadFile."""
        self.spellings: dict[str, tuple[str, ...]] = {}
        for path in paths:
            if len(data := read_bytes(path, SIZE_LIMIT)) < _SHORTEST:
                raise BadFile(f"{path}: it is too short to be known again by its bytes.")
            whole = data[: len(data) // 3 * 3]  # its end may be written with padding or without
            self.spellings[str(path)] = (
                name_bytes(data),
                b64encode(whole).decode(),
                urlsafe_b64encode(whole).decode(),
            )

    def find(self, value: Json) -> list[str]:
        text = next(list_readings(value)).replace("\r", "").replace("\n", "") if self.spellings else ""
        return [name for name, spellings in self.spellings.items() if any(each in text for each in spellings)]
