"""Many codes at once, as NumPy columns."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self, overload

import numpy as np

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.memoric.code import (
    BITS,
    DOMAINS,
    LENGTH,
    SURE,
    MemoricCode,
    NodeType,
    checked,
    domain_bits,
    domain_names,
    given,
)
from doxa.view.table import Array


class MemoricCodes:
    """Many memoric codes, as NumPy columns. Every method takes linear time."""

    def __init__(self, data: bytes) -> None:
        if not isinstance(data, bytes | bytearray):
            raise InputError(f"Codes are read from bytes, not {checks.shown(data)}.")
        if len(data) % LENGTH:
            raise InputError(
                f"Codes are {LENGTH} bytes each, and {len(data):,} bytes do not divide."
            )
        self._rows = rows = np.frombuffer(data, np.uint8).reshape(-1, LENGTH)
        self.semantic = np.pad(rows[:, :6], ((0, 0), (2, 0))).view(">u8")[:, 0].astype(np.uint64)
        self.type = rows[:, 6] >> 4
        self.confidence = ((rows[:, 6] & 15) << 1 | rows[:, 7] >> 7).astype(np.int16)
        self.domains = rows[:, 7] >> 1 & 63
        self.stale = (rows[:, 7] & 1).astype(bool)
        if (self.type > max(NodeType)).any():
            raise InputError(f"The type {self.type.max()} is reserved. Types run from 0 to 4.")

    @classmethod
    def of(cls, codes: Iterable[MemoricCode]) -> Self:
        """Collect single codes."""
        return cls(b"".join(code.to_bytes() for code in checked(codes)))

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[MemoricCode]:
        return (MemoricCode.from_bytes(row.tobytes()) for row in self._rows)

    @overload
    def __getitem__(self, which: int) -> MemoricCode: ...

    @overload
    def __getitem__(self, which: slice | Array | list[int]) -> Self: ...

    def __getitem__(self, which: int | slice | Array | list[int]) -> MemoricCode | Self:
        """One place gives a code. A mask, a slice or a list of places gives codes."""
        try:
            rows = self._rows[which, :]
        except (IndexError, TypeError, ValueError):
            raise InputError(
                f"{checks.shown(which)} is no place, slice or mask among {len(self):,} codes."
            ) from None
        data = rows.tobytes()
        return MemoricCode.from_bytes(data) if rows.ndim == 1 else type(self)(data)

    def to_bytes(self) -> bytes:
        """Return 12 bytes for each code."""
        return self._rows.tobytes()

    def in_domains(self, wanted: Iterable[str], domains: Sequence[str] = DOMAINS) -> Array:
        """Return a mask of the codes that lie in any of these domains."""
        names, domains = checks.tags(wanted), domain_names(domains)
        for name in set(names) - set(domains):
            raise InputError(f"{name!r} is not a domain. They are: {', '.join(domains)}.")
        return np.asarray(self.domains & domain_bits(names, domains) != 0)

    def semantic_distances(self, code: MemoricCode) -> Array:
        """Return each code's semantic distance from this one."""
        semantic = np.uint64(given(code, MemoricCode, "code").semantic)
        return np.asarray(np.bitwise_count(self.semantic ^ semantic))

    def epistemic_distances(self, code: MemoricCode) -> Array:
        """Return each code's epistemic distance from this one."""
        words = self.semantic_distances(code) / BITS
        roles, sureness = self.type != code.type, np.abs(self.confidence - code.confidence) / SURE
        distances = (2.0 * roles + 2.0 * sureness + words) / 5
        return np.where(self.stale | code.stale, 0.0, np.minimum(distances, 1.0))

    def scatter(self) -> float:
        """Return the mean epistemic distance of all pairs.

        No distance passes 1, so each term can be summed over all pairs from counts alone.
        """
        live, pairs = ~self.stale, len(self) * (len(self) - 1) / 2
        count = int(live.sum())
        types = np.bincount(self.type[live])
        ones = np.unpackbits(self._rows[live, :6], axis=1).sum(axis=0, dtype=np.int64)
        below = np.cumsum(np.bincount(self.confidence[live]))
        roles = (types * (count - types)).sum() / 2
        sureness, words = (
            (below * (count - below)).sum() / SURE,
            (ones * (count - ones)).sum() / BITS,
        )
        return float((2 * roles + 2 * sureness + words) / 5 / pairs) if pairs else 0.0
