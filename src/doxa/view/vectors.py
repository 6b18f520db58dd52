"""Vectors as bytes, and the search for the nearest."""

import math
from functools import partial

import numpy as np

from doxa.core.background import beside
from doxa.view.table import Array, Table, best, column

BLOCK = 65_536  # passages whose signs stay in the processor's cache while they are compared
SHARED = 250_000  # passages from which a second thread scans half of them
SPARSE = 8  # when fewer than one in this many are allowed, it is quicker to pick them out first
SAMPLED = 100  # of the shortlist, how many a sample should hold
FARTHEST = np.uint8(255)
TELLING = 0.6  # the share of a query's dimensions, the largest, whose signs are compared


def quantise(vectors: Array) -> bytes:
    """One signed byte for each dimension. Only direction matters, so no scale is kept."""
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    rounded = np.rint(vectors * (127 / np.maximum(largest, 1e-12))).astype(np.int8)
    rounded[~rounded.any(axis=1), 0] = 1  # a zero vector would pass for a missing one
    return bytes(rounded.tobytes())


class PassageColumns(Table):
    """A row for each passage.

    Its vector's sign bits lie in one more column for each 64, which NumPy scans fastest.
    """

    owner = column("<i4")  # the row of its memory
    length = column("<i4")  # in terms
    scale = column("<f4")  # makes the vector's length 1, and is 0 where there is no vector yet
    vector: Array

    def __init__(self, width: int) -> None:
        signs = {f"signs{word}": "<u8" for word in range(-(-width // 64))}
        super().__init__({"vector": ("i1", (width,)), **signs})


def store(passages: PassageColumns, rows: Array | slice, vectors: Array) -> None:
    """Set these passages' vectors. Zeros leave them without."""
    floats = vectors.astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", floats, floats))
    passages.vector[rows] = vectors
    passages.scale[rows] = (lengths > 0) / np.maximum(lengths, 1)
    for word, bits in enumerate(_signs(vectors).T):
        passages[f"signs{word}"][rows] = bits


def unit(passages: PassageColumns, rows: Array) -> Array:
    return np.asarray(passages.vector[rows] * passages.scale[rows, None])


def cosines(passages: PassageColumns, rows: Array, query: Array) -> Array:
    # Not by BLAS, whose threads would spin between calls, and would not survive a fork.
    dots = np.einsum("ij,j->i", passages.vector.take(rows, axis=0), query)
    return np.asarray(dots * passages.scale.take(rows))


def nearest(
    passages: PassageColumns, allowed: Array, query: Array, count: int, shortlist: int
) -> Array:
    """The allowed passages most like the query, best first.

    When there are more than `shortlist`, only those whose signs agree most with the query's are
    compared in full.
    """
    allowed, shortlist = allowed & (passages.scale > 0), max(shortlist, count)
    many = np.count_nonzero(allowed)
    if many > shortlist and many * SPARSE > len(allowed):
        distance = _distances(passages, slice(None), query)
        rows = _least(
            np.where(allowed, distance, FARTHEST) if many < len(allowed) else distance, shortlist
        )
    else:
        rows = np.flatnonzero(allowed)
        rows = (
            rows[_least(_distances(passages, rows, query), shortlist)] if many > shortlist else rows
        )
    return np.asarray(rows[best(cosines(passages, rows, query), count)])


def _distances(passages: PassageColumns, rows: Array | slice, query: Array) -> Array:
    """In how many signs each differs from the query, where the query is far from zero."""
    telling = np.zeros(len(query))
    telling[np.argsort(-np.abs(query))[: min(math.ceil(TELLING * len(query)), FARTHEST - 1)]] = 1
    own, masks = _signs(np.array([query, telling]))
    words = [passages[f"signs{word}"][rows] for word in range(len(own))]
    distance = np.zeros(len(words[0]), np.uint8)

    def scan(starts: range) -> None:
        for start in starts:
            block = distance[start : start + BLOCK]
            differing = np.empty(len(block), np.uint64)
            for signs, bits, mask in zip(words, own, masks, strict=True):
                np.bitwise_xor(signs[start : start + BLOCK], bits, out=differing)
                differing &= mask
                block += np.bitwise_count(differing)

    starts = range(0, len(distance), BLOCK)
    if len(distance) < SHARED:
        scan(starts)
        return distance
    with beside(partial(scan, starts[1::2])) as other_half:
        scan(starts[::2])
    other_half.result()
    return distance


def _least(distance: Array, count: int) -> Array:
    """The places of the `count` smallest, in order of place.

    A sample gives a bound that leaves few to choose among. If it leaves too few, all are looked at.
    """
    stride = max(count // SAMPLED, 1) | 1
    sample = distance[::stride].astype(np.int16)  # NumPy has fast sorts from this width up
    rank = min(count * 4 // 3 // stride, len(sample) - 1)
    near = np.flatnonzero(distance <= np.partition(sample, rank)[rank])
    near = near if len(near) >= count else np.arange(len(distance))
    return np.sort(near[np.argpartition(distance[near].astype(np.int32), count - 1)[:count]])


def _signs(vectors: Array) -> Array:
    padded = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), bool)
    padded[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(padded, axis=1).view("<u8")
