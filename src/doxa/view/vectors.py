"""Vectors as bytes, and the search for the nearest."""

import numpy as np
from numpy.typing import DTypeLike

from doxa.view.table import Array, Table, best


def quantise(vectors: Array) -> bytes:
    """One signed byte for each dimension. Only direction matters, so no scale is kept."""
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    rounded = np.rint(vectors * (127 / np.maximum(largest, 1e-12))).astype(np.int8)
    rounded[~rounded.any(axis=1), 0] = 1  # a zero vector would pass for a missing one
    return bytes(rounded.tobytes())


def columns(width: int) -> dict[str, DTypeLike]:
    """`scale` makes a vector's length 1, and is 0 where there is no vector yet.

    The sign bits lie in one column for each 64, which NumPy scans fastest.
    """
    signs = {f"signs{word}": "<u8" for word in range(-(-width // 64))}
    return {"vector": ("i1", (width,)), "scale": "<f4", **signs}


def store(passages: Table, rows: Array | slice, vectors: Array) -> None:
    """Set these passages' vectors. Zeros leave them without."""
    lengths = np.linalg.norm(vectors.astype(np.float32), axis=1)
    passages["vector"][rows] = vectors
    passages["scale"][rows] = (lengths > 0) / np.maximum(lengths, 1)
    for word, bits in enumerate(_signs(vectors).T):
        passages[f"signs{word}"][rows] = bits


def unit(passages: Table, rows: Array) -> Array:
    return np.asarray(passages["vector"][rows] * passages["scale"][rows, None])


def cosines(passages: Table, rows: Array, query: Array) -> Array:
    dots = np.einsum("ij,j->i", passages["vector"][rows].astype(np.float32), query)
    return np.asarray(dots * passages["scale"][rows])


def nearest(passages: Table, allowed: Array, query: Array, count: int, shortlist: int) -> Array:
    """The allowed passages most like the query, best first.

    When there are more than `shortlist`, only those whose signs agree most with the query's are
    compared in full.
    """
    rows = np.flatnonzero(allowed & (passages["scale"] > 0))
    shortlist = max(shortlist, count)
    if len(rows) > shortlist:
        distance = np.zeros(len(passages), np.uint16)
        for word, bits in enumerate(_signs(query[None])[0]):
            distance += np.bitwise_count(passages[f"signs{word}"] ^ bits)
        rows = np.sort(rows[np.argpartition(distance[rows], shortlist)[:shortlist]])
    return np.asarray(rows[best(cosines(passages, rows, query), count)])


def _signs(vectors: Array) -> Array:
    padded = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.packbits(padded, axis=1).view("<u8")
