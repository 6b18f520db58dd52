"""Two ways to bring a text down to 48 bits."""

import hashlib
from functools import lru_cache

import numpy as np

SIZE = 6  # bytes


def blake2b(text: str, size: int = SIZE) -> int:
    """It tells only whether two texts are identical."""
    return int.from_bytes(_digest(text, size))


def simhash(text: str) -> int:
    """Each three characters vote on each bit, so texts that are spelled alike differ in few."""
    plain = " ".join(text.lower().split())
    grams = [plain[start : start + 3] for start in range(max(len(plain) - 2, 1))]
    digests = np.frombuffer(b"".join(map(_gram_digest, grams)), np.uint8).reshape(-1, SIZE)
    votes = np.unpackbits(digests, axis=1).sum(axis=0)
    return int.from_bytes(np.packbits(2 * votes > len(grams)).tobytes())


@lru_cache(maxsize=65_536)
def _gram_digest(gram: str) -> bytes:
    return _digest(gram, SIZE)


def _digest(text: str, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=size).digest()
