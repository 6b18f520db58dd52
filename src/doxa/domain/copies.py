"""Where else the words of a memory live."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal

import msgspec
import numpy as np

from doxa.core.events import Content, RequestFiled
from doxa.core.records import Caller, Copy
from doxa.core.words import Kind, Relation
from doxa.domain.notes import is_hidden, written_in
from doxa.text.passages import passages
from doxa.text.terms import term_id, terms
from doxa.view.entry import label
from doxa.view.graph import touching
from doxa.view.view import View

TRACED = 1000  # memories of one forget whose words are sought elsewhere
_EDGE = re.compile(r"[A-Za-z0-9]")


@dataclass
class Copies:
    """Memories by row, and the content of other events by position."""

    rows: dict[int, Copy] = field(default_factory=dict)
    positions: dict[int, Copy] = field(default_factory=dict)

    def listed(self) -> list[Copy]:
        return list(dict.fromkeys([*self.rows.values(), *self.positions.values()]))


@dataclass(frozen=True)
class Phrase:
    """Text to look for, whatever its case and spacing. `whole`: not as part of a longer word."""

    text: str
    whole: bool

    def is_in(self, plain: str) -> bool:
        start = plain.find(self.text)
        while start >= 0 and self.whole:
            end = start + len(self.text)
            if not _EDGE.search(plain[max(start - 1, 0) : start] + plain[end : end + 1]):
                break
            start = plain.find(self.text, start + 1)
        return start >= 0


def phrase(text: str, *, whole: bool) -> Phrase:
    plain = _plain(text)
    return Phrase(plain.rstrip(".!?") or plain if whole else plain, whole)


def holds(content: Content | None, sought: Phrase) -> bool:
    return any(sought.is_in(text) for text in _texts(content))


def find(view: View, rows: Sequence[int], matching: str | None, reader: Caller) -> Copies:
    """Of the memories that are about to go. Nothing that the reader may not see is named."""
    linked = {
        other: edge.relation
        for row in rows
        for edge, other in touching(
            view.beliefs.graph, row, Relation.FORMED_FROM, Relation.PROMOTED_TO
        ).items()
    }
    texts = [
        content.text
        for row in rows[:TRACED]
        if (content := view.content(row)) and _is_prose(content)
    ]
    phrases = [phrase(text, whole=True) for text in dict.fromkeys(texts)]
    found = {
        row
        for each in phrases
        for row in _sharing_words(view, each)
        if holds(view.content(row), each)
    }
    if matching:  # it may be part of a word, which the index cannot find
        phrases.append(phrase(matching, whole=False))
        everything = np.flatnonzero(view.in_sight).tolist()
        found.update(row for row in everything if holds(view.content(row), phrases[-1]))

    def quotes(content: Content | None) -> bool:
        return any(each.is_in(text) for text in _texts(content) for each in phrases)

    [reasoned] = view.index.holders([label("reasoned")])
    found.update(row for row in reasoned.tolist() if quotes(view.content(row)))
    copies = Copies()
    for row in sorted((found | linked.keys()) - set(rows)):
        if view.content(row) and not is_hidden(view, row, reader):
            copies.rows[row] = Copy(view.id(row), _place(view, row, linked.get(row)))
    going = set(map(view.id, rows))
    for position, subject in view.policies.reasons().items():
        if subject not in going and _is_open(view, subject, reader):
            event = view.event(position)
            request = isinstance(event.structure, RequestFiled)
            if quotes(event.content):
                copies.positions[position] = Copy(subject, "request" if request else "reason")
    return copies


def _is_open(view: View, subject: str, reader: Caller) -> bool:
    """A reason for what is no memory, such as a passport, is the operator's to see."""
    row = view.row(subject)
    return view.sight.agent is None if row is None else not is_hidden(view, row, reader)


def _is_prose(content: Content) -> bool:
    """The text of a sealed entry is only its kind, and an empty observation has none."""
    return content.text not in (content.artifact, "{}")


def _sharing_words(view: View, sought: Phrase) -> list[int]:
    wanted = list({term_id(term) for term in terms(passages(sought.text)[0])})
    holders = sorted(view.index.holders(wanted), key=len)
    return np.unique(reduce(np.intersect1d, holders)).tolist() if holders else []


def _place(
    view: View, row: int, relation: Relation | None
) -> Literal["memory", "turn", "trace", "note", "spark", "promoted"]:
    added = view.added(row)
    if relation is Relation.PROMOTED_TO:
        return "promoted"
    if added.kind is Kind.NOTE:
        session = view.sessions.get(added.stamp.session)
        last = session is not None and row in written_in(view, session)[-1:]
        return "spark" if added.handover or last else "note"
    return "turn" if added.kind is Kind.TURN else "trace" if added.captured else "memory"


def _texts(content: Content | None) -> Iterator[str]:
    """Every word of it, tags and payload included."""
    waiting = [msgspec.to_builtins(content)]
    if content and content.text.startswith(
        '{"'
    ):  # the JSON of fields or arguments escapes some text
        with suppress(msgspec.DecodeError, RecursionError):
            waiting.append(msgspec.json.decode(content.text))
    if content:
        for name in ("fingerprint", "document", "place"):
            waiting[0].pop(name, None)
        waiting[0].get("payload", {}).pop("encoding", None)
        waiting += content.attributes
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield _plain(value)
        elif isinstance(value, dict | list | tuple):
            waiting += value.values() if isinstance(value, dict) else value


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
