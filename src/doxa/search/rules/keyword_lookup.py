"""What a query's words find. None of it needs the vector, so it is done while that is computed."""

import numpy as np

from doxa.engine.rules.filters import Visible
from doxa.search.rules.bm25 import Keywords
from doxa.search.rules.date_signals import timing
from doxa.search.rules.query import Query
from doxa.view.index import Index
from doxa.view.index_entry import label
from doxa.view.table import Array, best

PASSAGES_EACH = 4  # several of the best passages may be one memory's
STRIDE = 61  # one passage in this many is sampled


class Lookup:
    """It holds for as long as `visible` does. `wanted` masks the memories that may be hits."""

    def __init__(
        self, index: Index, visible: Visible, wanted: Array, query: Query, depth: int
    ) -> None:
        self.index, self.visible, self.wanted, self.depth = index, visible, wanted, depth
        self.keywords = Keywords(index, visible, query.terms)
        self.dates = timing(index, query)
        whole = np.array_equal(wanted, visible.current)
        self.allowed = visible.current_passages if whole else index.spread(wanted)
        self.leaders = self.best_of(self.allowed, depth)
        self.said, self.about = np.zeros((2, len(wanted)), bool)
        """Masks of what a person whom the query names has said, and of what names that person."""
        self._find_speaker(query.terms)

    def best_of(self, allowed: Array, depth: int) -> Array:
        """The allowed passages that match best, enough for `depth` memories."""
        scores, count = self.keywords.passages, PASSAGES_EACH * depth
        # A sample gives a bound that leaves few to choose among. If too few, every match counts.
        sample, rank = scores[::STRIDE] * allowed[::STRIDE], 2 * count // STRIDE + 4
        bound = np.partition(sample, -rank)[-rank] if len(sample) > rank else 0
        matched = np.flatnonzero(scores > bound)
        if len(matched := matched[allowed[matched]]) < count and bound:
            matched = np.flatnonzero(allowed & (scores > 0))
        return np.asarray(matched[best(scores[matched], count)])

    def _find_speaker(self, terms: list[str]) -> None:
        """A query that names several is about none of them in particular."""
        index = self.index
        by_name = index.holders([label("said by", term) for term in terms])
        seen = (rows[self.visible.memories[rows]] for rows in by_name)
        named = {term: rows for term, rows in zip(terms, seen, strict=True) if len(rows)}
        speakers = {
            each for rows in named.values() for each in index.memories.speaker[rows[[0, -1]]]
        }
        if len(speakers) == 1:
            self.said[np.concatenate([*named.values()])] = True
            self.about[np.concatenate(index.holders([label(term) for term in named]))] = True
