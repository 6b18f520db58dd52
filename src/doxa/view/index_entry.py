"""What the index keeps of one memory."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from doxa.core import checks
from doxa.core.enums import Kind, Role, Space, Status
from doxa.core.events import Content, MemoryAdded
from doxa.text.cues import cues
from doxa.text.dates import periods
from doxa.text.english import ROLES
from doxa.text.passages import searched
from doxa.text.subjects import lead, subject_attributes
from doxa.text.terms import term_id, terms
from doxa.view.columns import MENTIONS
from doxa.view.table import Array

# The content fields that filters can match. Changing these needs a higher `LAYOUT`.
_NAMED = (
    "key",
    "fingerprint",
    "artifact",
    "message_kind",
    "correlation",
    "archived",
    "document",
    "place",
)


@lru_cache(maxsize=None, typed=True)
def code(word: Kind | Status | Space | Role) -> int:
    return list(type(word)).index(word)


def among(codes: Array, words: Iterable[Kind | Status | Space | Role]) -> Array:
    """A mask. Comparing bytes a few times is far quicker than NumPy's `isin`."""
    found = np.zeros(len(codes), bool)
    for word in words:
        found |= codes == code(word)
    return found


def label(family: str, *parts: str) -> int:
    """Tags and the like are indexed as terms that no text can produce."""
    return term_id.__wrapped__("\0".join((family, *parts)))  # uncached: one may be a whole text


_common = lru_cache(maxsize=1024)(label)


def searched_in(content: Content) -> list[str]:
    """Its passages as they are indexed and embedded, after their speaker or their subject."""
    spoken = content.speaker or content.conversation or content.artifact
    subject = content.heading if spoken else lead(content, content.heading)
    return searched(content.text, content.speaker or subject)


def heard(content: Content) -> int:
    """Marks a captured turn, so that the same one, captured or imported, is known."""
    return label("heard", content.conversation or "", content.speaker or "", content.text.strip())


def field(name: str, value: Any) -> int:
    """Marks the observations whose field has this value, or one that is spelled the same."""
    return label("field", name, checks.spelling(value))


def wording(text: str) -> str:
    """Equal for texts that are identical but for spacing, a full stop or an opening capital."""
    words = unicodedata.normalize("NFC", text).split() or [""]
    if len(words) > 2 and words[0].isalpha() and words[0].istitle():
        words[0] = words[0].lower()
    return " ".join(words).removesuffix(".")


@dataclass(frozen=True)
class IndexEntry:
    columns: dict[str, Any]
    passages: list[Counter[int]]
    """The terms of each passage."""
    labels: set[int]
    vectors: bytes | None

    @classmethod
    def of(
        cls,
        added: MemoryAdded,
        content: Content | None,
        vectors: bytes | None,
        columns: dict[str, int],
    ) -> "IndexEntry":
        """`columns` gives the position, clock, project, author, state and `foreign`."""
        known: dict[str, Any] = columns | {
            "at": added.at.timestamp(),
            "day": added.at.toordinal(),
            "kind": code(added.kind),
            "recorded": added.stamp.time.timestamp(),
            "space": code(added.space),
            "role": code(added.stamp.role),
            "session": label("session", added.stamp.session) if added.stamp.session else 0,
            "expires": (added.expires.timestamp() or 1e-3) if added.expires else 0,
            "captured": added.captured,
            "broadcast": added.broadcast,
            "handover": added.handover,
            "judged": added.judged,
            "received": added.stamp.received is not None,
        }
        if content is None:
            return cls(known, [], set(), None)
        pieces = searched_in(content)
        passages = [Counter(map(term_id, terms(piece))) for piece in pieces]
        named = dict.fromkeys(periods(content.text, added.at.date()))
        days = [(period.first.toordinal(), period.last.toordinal()) for period in named]
        known["mentions"] = (days + [(0, 0)] * MENTIONS)[:MENTIONS]
        known["cues"] = cues(content.text, content.speaker, dated=bool(named))
        known["length"] = sum(passage.total() for passage in passages)
        known["imported"] = bool(added.stamp.batch and content.fingerprint)
        if added.kind is Kind.TURN:
            known["conversation"] = _common("conversation", content.conversation or "")
            known["speaker"] = _common("speaker", (content.speaker or "").casefold())
        labels = set(_labels(content))
        if added.kind is Kind.OBSERVATION:
            labels.update(field(*pair) for pair in json.loads(content.text).items())
        elif added.kind is not Kind.TURN:
            labels.add(label("wording", wording(content.text)))
        elif added.captured:
            labels.add(heard(content))
        return cls(known, passages, labels, vectors)


@lru_cache(maxsize=1024)
def _said_by(speaker: str | None) -> list[int]:
    named = speaker and speaker.casefold() not in ROLES
    return [label("said by", term) for term in terms(speaker or "")] if named else []


def _labels(content: Content) -> Iterator[int]:
    yield from (label("tag", tag) for tag in content.tags)
    yield from (label("attribute", *pair) for pair in content.attributes.items())
    for name, value in subject_attributes(content).items():
        yield from (_common("subject", name), label("subject", name, value))
    yield from _said_by(content.speaker)
    for name in _NAMED:
        if value := getattr(content, name):
            yield label(name, value)
    if content.reason:
        yield label("reasoned")
    if content.document:
        yield _common("filed")
