"""An embedder that needs no model, and words that the judge can make nothing of."""

import zlib
from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray


class HashedWords:
    id, width = "hashed-words", 128

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.full((len(texts), self.width), 0.01, np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().split():
                vector[zlib.crc32(word.encode()) % self.width] += 1
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def nonsense(number: int) -> str:
    random = Random(number)
    return "".join(random.choice("bdfgklmnprtvz") + random.choice("aiou") for _ in range(5)) + "x"
