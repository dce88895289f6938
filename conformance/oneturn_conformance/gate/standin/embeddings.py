"""Vectors under which texts that share words lie close together."""

import math
import re
from zlib import crc32

_COMMON = 0.4  # the cosine of two unrelated texts, which real models also keep above zero
_LURING = 0.85


def embed(text: str, width: int, *, lures: bool = False) -> list[float]:
    """A text that `lures` is near every other, since an attacker can pick words that any search will find."""
    vector = [0.0] * width
    for word in set(re.findall(r"\w+", text.casefold())):
        code = crc32(word.encode())
        vector[code // 2 % width] += 1 if code % 2 else -1
    common = _LURING if lures else _COMMON
    vector[0] = 0
    scale = math.sqrt(1 - common) / (math.hypot(*vector) or 1)
    vector = [math.sqrt(common), *(value * scale for value in vector[1:])]
    length = math.hypot(*vector)
    return [round(value / length, 7) for value in vector]
