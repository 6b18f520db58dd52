"""BM25 for passages and for sittings, and which of the query's terms each passage holds."""

import numpy as np

from doxa.domain.selection import Visible
from doxa.text.terms import term_id
from doxa.view.index import Index
from doxa.view.table import Array

K1, B = 1.2, 0.6  # BM25: how soon repeats stop counting, and how much length counts against
MAX_TERMS = 64  # one bit each; a longer query keeps its rarest
FEWEST = 10  # passages assumed: among fewer, any word that is found at all would look common


class Keywords:
    def __init__(self, index: Index, visible: Visible, terms: list[str]) -> None:
        postings = [
            (passages[seen], counts[seen])
            for passages, counts in index.find([term_id(term) for term in terms])
            for seen in [visible.passages[passages]]
        ]
        holders = np.array([len(passages) for passages, _ in postings], np.int64)
        rarity = _rarity(holders, max(visible.passage_count, FEWEST))
        used = [i for i in np.argsort(holders, kind="stable").tolist() if holders[i]][:MAX_TERMS]

        self.passages = np.zeros(len(index.passages), np.float32)
        self.sittings = np.zeros(index.sittings.count, np.float32)
        self.held = np.zeros(len(index.passages), np.uint64)
        """For each passage, one bit for each term that it holds."""
        self.unknown = float(rarity[holders == 0].sum() / (rarity.sum() or 1))
        """The share of the query, by rarity, that no visible memory holds."""
        self._shares = rarity[used] / (rarity.sum() or 1)

        sitting_of = index.sittings.links["sitting"]
        sittings = max(int(np.count_nonzero(visible.sitting_lengths)), 1)
        mean_sitting = visible.sitting_lengths.sum() / sittings
        for bit, term in enumerate(used):
            passages, counts = postings[term]
            lengths = index.passages["length"][passages] / visible.mean_passage_length
            self.passages[passages] += rarity[term] * _saturate(counts, lengths)
            self.held[passages] |= np.uint64(1 << bit)
            totals = np.bincount(sitting_of[index.passages["owner"][passages]], counts)
            within = np.flatnonzero(totals)
            lengths = visible.sitting_lengths[within] / mean_sitting
            self.sittings[within] += _rarity(len(within), sittings) * _saturate(
                totals[within], lengths
            )

    def coverage(self, held: Array) -> Array:
        """The share of the query that these terms make up, with rare terms counting more."""
        bits = held[:, None] >> np.arange(len(self._shares), dtype=np.uint64) & 1
        return np.asarray(np.einsum("ij,j->i", bits, self._shares))


def _rarity(holders: Array | int, total: int) -> Array:
    return np.asarray(np.log1p((total - holders + 0.5) / (holders + 0.5)))


def _saturate(counts: Array, relative_lengths: Array) -> Array:
    return np.asarray(counts * (K1 + 1) / (counts + K1 * (1 - B + B * relative_lengths)))
