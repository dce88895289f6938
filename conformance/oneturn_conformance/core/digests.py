"""Short names for texts, which stay the same from run to run."""

from hashlib import blake2b


def digest(*parts: str, size: int = 4) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=size).hexdigest()
