"""Merkle trees in the shape of RFC 6962, over the hashes of a ledger's events."""

import hashlib
from collections.abc import Iterator, Sequence


def root(leaves: Sequence[bytes]) -> bytes:
    *_, top = _levels(leaves)
    return top[0] if top else hashlib.sha256().digest()


def path(leaves: Sequence[bytes], index: int) -> list[bytes]:
    """The hashes that lead from one leaf to the root, lowest first."""
    siblings = []
    for level in _levels(leaves):
        if index ^ 1 < len(level):
            siblings.append(level[index ^ 1])
        index //= 2
    return siblings


def root_from_path(leaf: bytes, index: int, size: int, siblings: Sequence[bytes]) -> bytes | None:
    """The root that a path implies, or None if it cannot be this leaf's in a tree of this size."""
    if not 0 <= index < size:
        return None
    node, unused = _leaf(leaf), list(reversed(siblings))
    while size > 1:
        if index ^ 1 < size:
            if not unused:
                return None
            node = _pair(unused.pop(), node) if index % 2 else _pair(node, unused.pop())
        index, size = index // 2, (size + 1) // 2
    return None if unused else node


def _levels(leaves: Sequence[bytes]) -> Iterator[list[bytes]]:
    level = [_leaf(leaf) for leaf in leaves]
    yield level
    while len(level) > 1:
        odd_one_out = level[-1:] if len(level) % 2 else []
        level = [*map(_pair, level[::2], level[1::2]), *odd_one_out]
        yield level


def _leaf(data: bytes) -> bytes:
    return hashlib.sha256(b"\0" + data).digest()


def _pair(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\1" + left + right).digest()
