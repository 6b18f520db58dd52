"""Plain BM25 and a plain hybrid, sharing nothing with Doxa but the embedder."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import Stemmer
from numpy.typing import NDArray

from doxa import Embedder

K1, B = 1.2, 0.75
STOP_WORDS = re.compile(
    r"an?|the|and|or|but|if|of|at|by|for|with|about|to|from|in|on|as|is|are|was|were|be|been"
    r"|ha(?:ve|s|d)|do(?:es)?|did|i|me|my|we|our|you|your|s?he|hi[ms]|her|its?|they|them|their"
    r"|what|which|who|when|where|why|how|this|that|these|those|not?|so|can|will|would|s|t"
)


class Baselines:
    """Each text is one document, with one vector."""

    def __init__(self, texts: Sequence[str], embedder: Embedder) -> None:
        self._embedder = embedder
        self._stemmer = Stemmer.Stemmer("english")
        self._vectors = embedder.embed(texts)
        self._postings: dict[str, dict[int, int]] = defaultdict(dict)
        documents = [self._terms(text) for text in texts]
        for number, terms in enumerate(documents):
            for term, count in Counter(terms).items():
                self._postings[term][number] = count
        lengths = np.array([len(terms) for terms in documents])
        self._damping = K1 * (1 - B + B * lengths / lengths.mean())

    def bm25(self, query: str) -> NDArray[np.float64]:
        scores = np.zeros(len(self._damping))
        for term in set(self._terms(query)):
            holders = self._postings.get(term, {})
            rarity = math.log(1 + (len(scores) - len(holders) + 0.5) / (len(holders) + 0.5))
            for number, count in holders.items():
                scores[number] += rarity * count * (K1 + 1) / (count + self._damping[number])
        return scores

    def hybrid(self, query: str) -> NDArray[np.float64]:
        """BM25 and cosine, each scaled from 0 to 1, added."""
        cosines = (self._vectors @ self._embedder.embed([query])[0]).astype(np.float64)
        both = [(s - s.min()) / (np.ptp(s) or 1) for s in (self.bm25(query), cosines)]
        return np.asarray(both[0] + both[1])

    def _terms(self, text: str) -> list[str]:
        words = [
            word for word in re.findall(r"\w+", text.lower()) if not STOP_WORDS.fullmatch(word)
        ]
        return list(self._stemmer.stemWords(words))
