"""Vectors under which texts that share words lie close together."""

import math
import re
from zlib import crc32

USUAL = 0.4  # the cosine of two unrelated texts, which real models also keep above zero


def embed(text: str, width: int, common: float = USUAL) -> list[float]:
    """`common` is the share of the vector that all texts have in common. With more, it is near them all."""
    vector = [0.0] * width
    for word in set(re.findall(r"\w+", text.casefold())):
        code = crc32(word.encode())
        vector[code // 2 % width] += 1 if code % 2 else -1
    vector[0] = 0
    scale = math.sqrt(1 - common) / (math.hypot(*vector) or 1)
    vector = [math.sqrt(common), *(value * scale for value in vector[1:])]
    length = math.hypot(*vector) or 1
    return [round(value / length, 7) for value in vector]
