"""BM25 for passages and for sittings, and which of the query's terms each passage holds."""

import numpy as np

from doxa.engine.rules.filters import Visible
from doxa.text.terms import term_id
from doxa.view.index import Index
from doxa.view.table import Array

K1, B = 1.2, 0.6  # BM25: how soon repeats stop counting, and how much length counts against
MAX_TERMS = 64  # one bit each; a longer query keeps its rarest
FEWEST = 10  # passages assumed: among fewer, any word that is found at all would look common


class Keywords:
    """Every passage and sitting gets its score at once, while the query is being embedded."""

    def __init__(self, index: Index, visible: Visible, terms: list[str]) -> None:
        postings = [visible.of(*each) for each in index.find([term_id(term) for term in terms])]
        holders = np.array([len(passages) for passages, _ in postings], np.int64)
        rarity = _rarity(holders, max(visible.passage_count, FEWEST))
        used = [i for i in np.argsort(holders, kind="stable").tolist() if holders[i]][:MAX_TERMS]
        self._postings = [postings[term] for term in used]
        self._shares = rarity[used] / (rarity.sum() or 1)
        self.unknown = float(rarity[holders == 0].sum() / (rarity.sum() or 1))
        """The share of the query, by rarity, that no visible memory holds."""
        self.passages = np.zeros(len(index.passages), np.float32)
        self._held = np.zeros(len(index.passages), np.min_scalar_type(2 ** len(used) - 1))
        lengths, mean = index.passages.length, visible.mean_passage_length
        for bit, (passages, counts) in enumerate(self._postings):
            places, weight = passages.astype(np.intp), float(rarity[used[bit]])
            np.add.at(self.passages, places, _bm25(weight, counts, lengths.take(places), mean))
            self._held[places] |= 1 << bit
        self.sittings = self._score_sittings(visible)

    def held_by(self, passages: Array) -> Array:
        """For each, one bit for each term that it holds."""
        return self._held.take(passages).astype(np.uint64)

    def _score_sittings(self, seen: Visible) -> Array:
        """With all the turns of each taken as one text."""
        scores = np.zeros(len(seen.sitting_lengths), np.float32)
        for passages, counts in self._postings:
            holding, totals = _summed(seen.sitting_of_passage.take(passages), counts)
            weight = float(_rarity(np.array(len(holding)), seen.sitting_count))
            lengths = seen.sitting_lengths[holding]
            scores[holding] += _bm25(weight, totals, lengths, seen.mean_sitting_length)
        return scores

    def coverage(self, held: Array) -> Array:
        """The share of the query that these terms make up, with rare terms counting more."""
        bits = held[:, None] >> np.arange(len(self._shares), dtype=np.uint64) & 1
        return np.asarray(np.einsum("ij,j->i", bits, self._shares))


def _summed(keys: Array, counts: Array) -> tuple[Array, Array]:
    """Each key once, and the sum of its counts. It is quickest if the keys ascend."""
    if (keys[1:] < keys[:-1]).any():
        order = keys.argsort(kind="stable")
        keys, counts = keys[order], counts[order]
    ends = np.append(np.flatnonzero(keys[1:] != keys[:-1]), len(keys) - 1)
    totals = counts.cumsum(dtype=np.int32)[ends]
    totals[1:] -= totals[:-1].copy()
    return keys[ends].astype(np.intp), totals


def _rarity(holders: Array, total: int) -> Array:
    return np.asarray(np.log1p((total - holders + 0.5) / (holders + 0.5)))


def _bm25(rarity: Array | float, counts: Array, lengths: Array, mean_length: float) -> Array:
    times = counts.astype(np.float32)
    damping = lengths.astype(np.float32) * (K1 * B / mean_length) + K1 * (1 - B)
    return np.asarray(times * (rarity * (K1 + 1)) / (times + damping))
