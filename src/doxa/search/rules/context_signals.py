"""Signals that measure a candidate against what lies around it: nearby text, and the others."""

import numpy as np

from doxa.search.rules.bm25 import Keywords
from doxa.view.index import Index
from doxa.view.sittings import NOBODY
from doxa.view.table import Array

REACH = 80  # terms of text, each way
STEPS = 6  # and the most turns
CROWD = 20  # among fewer candidates than this, their mean says little about what they share


def within_reach(index: Index, allowed: Array, keywords: Keywords, rows: Array) -> Array:
    """The query's terms in the turns within reach: many if they are short, none if it is long."""
    chains = np.empty((STEPS + 1, 2, len(rows)), np.intp)
    chains[0] = rows
    for side, name in enumerate(("before", "after")):
        link = index.sittings.links[name]
        for step in range(STEPS):
            chains[step + 1, side] = link[chains[step, side]]
    seen = allowed[chains]
    # A chain that has met NOBODY goes on through unrelated rows, so that counts as out of reach.
    lengths = np.where(chains == NOBODY, REACH, index.memories.length[chains] * seen)
    near = (lengths[:-1].cumsum(axis=0) < REACH) & (chains[1:] != NOBODY) & seen[1:]
    held = np.zeros(near.shape, np.uint64)
    held[near] = keywords.held_by(index.memories.first_passage[chains[1:][near]])
    return np.asarray(np.bitwise_or.reduce(held.reshape(-1, len(rows))))


def distinct_meaning(index: Index, passages: Array, query: Array | None) -> Array:
    """Each cosine, once what all the candidates share, such as a name or a topic, is taken out."""
    if query is None:
        return np.zeros(len(passages))
    # Scaling the products costs less than scaling the vectors.
    raw = index.passages.vector[passages].astype(np.float32)
    scales = index.passages.scale[passages]
    mean = np.einsum("i,ij->j", scales, raw) / (len(raw) + CROWD)
    asked = query - mean
    along, shared = (np.einsum("ij,j->i", raw, each) * scales for each in (asked, mean))
    lengths = np.sqrt((1 - 2 * shared + mean @ mean) * (asked @ asked))
    return np.asarray((along - mean @ asked) / lengths * (scales > 0))
