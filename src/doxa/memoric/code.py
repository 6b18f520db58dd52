"""One code: its fields, its bytes, and its distance from another."""

import base64
import binascii
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum
from itertools import combinations
from statistics import fmean
from typing import Any, ClassVar, Self, TypeVar

from doxa.core import checks
from doxa.core.enums import Kind
from doxa.core.errors import InputError
from doxa.memoric.hashes import blake2b, simhash

VERSION = 1
LENGTH = 12  # bytes
DOMAINS = ("architecture", "epistemology", "economics", "engineering", "design", "research")
HASHES = {"simhash": simhash, "blake2b": blake2b}
SURE, BITS, LAST_HOUR = 31, 48, 65_535

Value = TypeVar("Value")

_LAYOUT = struct.Struct(">6sBBHH")
_LARGEST = {
    "semantic": 2**BITS - 1,
    "confidence": SURE,
    "domains": 63,
    "hour": LAST_HOUR,
    "successor": 65_535,
}


class NodeType(IntEnum):
    """The type of a memory, as a memoric code holds it."""

    QUESTION = 0
    """A question."""
    CLAIM = 1
    """A fact, a rule, a preference or an insight."""
    EVIDENCE = 2
    """Evidence, an event or a turn."""
    DECISION = 3
    """A decision or an axiom."""
    REJECTED = 4
    """An idea that was turned down."""


_TYPES = {
    Kind.QUESTION: NodeType.QUESTION,
    Kind.REJECTED: NodeType.REJECTED,
    **dict.fromkeys((Kind.DECISION, Kind.AXIOM), NodeType.DECISION),
    **dict.fromkeys(
        (Kind.EVIDENCE, Kind.EVENT, Kind.TURN, Kind.ENTRY, Kind.OBSERVATION), NodeType.EVIDENCE
    ),
}


def node_type(kind: Kind) -> NodeType:
    return _TYPES.get(kind, NodeType.CLAIM)


def given(value: object, expected: type[Value], what: str) -> Value:
    if not isinstance(value, expected):
        raise InputError(f"The {what} must be a {expected.__name__}, not {checks.shown(value)}.")
    return value


def domain_names(domains: object) -> list[str]:
    return [given(each, str, "domain") for each in checks.several(domains, "domains", len(DOMAINS))]


def domain_bits(tags: Iterable[str], domains: Sequence[str] = DOMAINS) -> int:
    held = set(tags)
    return sum(1 << bit for bit, domain in enumerate(domain_names(domains)) if domain in held)


@dataclass(frozen=True)
class MemoricCode:
    """A sketch of one memory in 96 bits."""

    version: ClassVar[int] = VERSION
    """The version of this layout."""

    semantic: int
    """A 48-bit hash of the text."""
    type: NodeType
    """The memory's type."""
    confidence: int
    """Its confidence, from 0 to 31."""
    domains: int = 0
    """One bit for each domain among its tags."""
    stale: bool = False
    """Whether it is superseded."""
    hour: int = 0
    """Whole hours since the persona's first memory."""
    successor: int = 0
    """Sixteen bits of the id of what superseded it."""

    def __post_init__(self) -> None:
        if self.type not in list(NodeType):
            raise InputError(
                f"The type {checks.shown(self.type)} is reserved. Types run from 0 to 4."
            )
        object.__setattr__(self, "type", NodeType(self.type))
        for name, largest in _LARGEST.items():
            number = checks.count(getattr(self, name), f"code's {name}", 0, largest)
            object.__setattr__(self, name, number)  # it may have been NumPy's

    @classmethod
    def encode(
        cls,
        text: str,
        kind: str = "fact",
        confidence: float = 0.8,
        *,
        tags: Iterable[str] = (),
        age: timedelta = timedelta(),
        successor: str | None = None,
        hash_name: str = "simhash",
        domains: Sequence[str] = DOMAINS,
    ) -> Self:
        """Make a code. `age` is how long after the persona's first memory this one was stored."""
        if given(hash_name, str, "hash's name") not in HASHES:
            raise InputError(f"{checks.shown(hash_name)} is not a hash. Use {' or '.join(HASHES)}.")
        typed, sureness = node_type(checks.word(kind, Kind)), checks.share(confidence, "confidence")
        return cls(
            semantic=HASHES[hash_name](given(text, str, "text")),
            type=typed,
            confidence=SURE if typed is NodeType.QUESTION else int(sureness * SURE),
            domains=domain_bits(checks.tags(tags), domains),
            stale=successor is not None,
            hour=min(max(given(age, timedelta, "age") // timedelta(hours=1), 0), LAST_HOUR),
            successor=0 if successor is None else blake2b(given(successor, str, "successor"), 2),
        )

    def decode(self, start: datetime, domains: Sequence[str] = DOMAINS) -> dict[str, Any]:
        """Return all that the code keeps. `start` is the time of the persona's first memory."""
        checks.moment(given(start, datetime, "start"), "start")
        return {
            "type": self.type.name.lower(),
            "confidence": self.confidence / SURE,
            "domains": [
                name for bit, name in enumerate(domain_names(domains)) if self.domains >> bit & 1
            ],
            "at": start + timedelta(hours=self.hour),
            "stale": self.stale,
            "successor": self.successor if self.stale else None,
        }

    def to_bytes(self) -> bytes:
        """Return its 12 bytes."""
        sixth = self.type << 4 | self.confidence >> 1
        seventh = (self.confidence & 1) << 7 | self.domains << 1 | bool(self.stale)
        return _LAYOUT.pack(self.semantic.to_bytes(6), sixth, seventh, self.hour, self.successor)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read a code from 12 bytes."""
        if not isinstance(data, bytes | bytearray) or len(data) != LENGTH:
            raise InputError(
                f"A memoric code is {LENGTH} bytes long, and {checks.shown(data)} is not."
            )
        semantic, sixth, seventh, hour, successor = _LAYOUT.unpack(data)
        confidence = (sixth & 15) << 1 | seventh >> 7
        flags = seventh >> 1 & 63, bool(seventh & 1)
        return cls(
            int.from_bytes(semantic), sixth >> 4, confidence, flags[0], flags[1], hour, successor
        )

    def to_base64(self) -> str:
        """Return it as 16 characters."""
        return base64.b64encode(self.to_bytes()).decode()

    @classmethod
    def from_base64(cls, text: str) -> Self:
        """Read a code from 16 characters."""
        try:
            data = base64.b64decode(
                checks.text(text, "code", checks.MAX_NAME).strip(), validate=True
            )
        except (binascii.Error, ValueError):
            raise InputError(
                f"{checks.shown(text)} is not base64. A code has 16 characters."
            ) from None
        return cls.from_bytes(data)

    def semantic_distance(self, other: "MemoricCode") -> int:
        """Return how many bits of the two hashes differ."""
        return (self.semantic ^ given(other, MemoricCode, "code").semantic).bit_count()

    def epistemic_distance(self, other: "MemoricCode") -> float:
        """Return how far the two disagree, from 0 to 1. It is 0 if either is stale."""
        if given(other, MemoricCode, "code").stale or self.stale:
            return 0.0
        roles, sureness = self.type != other.type, abs(self.confidence - other.confidence) / SURE
        return min(1.0, (2.0 * roles + 2.0 * sureness + self.semantic_distance(other) / BITS) / 5)

    @staticmethod
    def scatter(codes: Iterable["MemoricCode"]) -> float:
        """Return the mean epistemic distance of all pairs of these codes."""
        listed = checked(codes)
        pairs = combinations(listed, 2)
        return fmean(a.epistemic_distance(b) for a, b in pairs) if len(listed) > 1 else 0.0


def checked(codes: object) -> list[MemoricCode]:
    return [given(each, MemoricCode, "code") for each in checks.several(codes, "codes", 10**12)]
