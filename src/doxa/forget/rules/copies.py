"""Where else the words of a memory live."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal

import msgspec
import numpy as np

from doxa.core.enums import CLAIMS, Kind, Relation
from doxa.core.events import ArchivistAdded, Content, RequestFiled, Structure
from doxa.core.parse_errors import BAD_JSON
from doxa.core.records.forgetting import Copy
from doxa.engine.rules.access import Access
from doxa.engine.rules.note_visibility import is_hidden, written_in
from doxa.text.frames import is_assistant
from doxa.text.passages import passages
from doxa.text.terms import fold, term_id, terms
from doxa.view.graph import touching
from doxa.view.index_entry import label
from doxa.view.view import View

TRACED = 1000  # memories of one forget whose words are sought elsewhere
SHORTEST, FEWEST_TERMS = 7, 3
ECHOED = 2  # terms that a reply repeats
_MARKS = str.maketrans("‘’‚ʼ“”„‐‑‒–—−", "''''\"\"\"------", "\u00ad\u200b\u200c\u200d\u2060\ufeff")
_COPYING = Relation.FORMED_FROM, Relation.PROMOTED_TO, Relation.REINFORCES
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
    """Text to look for, however it is typed. `whole`: not as part of a longer word."""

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


def find(access: Access, rows: Sequence[int], matching: str | None) -> Copies:
    """Of the memories that are about to go. Nothing that the reader may not see is named."""
    view, reader = access.view, access.caller
    linked = {
        other: edge.relation
        for row in rows
        for edge, other in touching(view.beliefs.graph, row, *_COPYING).items()
    }
    linked |= dict.fromkeys(_versions(view, rows), Relation.SUPERSEDES)
    traced = (row for row in rows[:TRACED] if _is_telling(view, row, alone=len(rows) == 1))
    texts = [each.text for each in map(view.content, traced) if each]
    phrases = [phrase(text, whole=True) for text in dict.fromkeys(texts)]
    found = {
        row
        for each in phrases
        for row in _sharing_words(view, each)
        if holds(view.content(row), each)
    }
    found.update(_echoes(view, [*rows[:TRACED], *linked], texts))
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
        event = view.event(position)
        if (
            subject not in going
            and quotes(event.content)
            and _is_open(access, subject, event.structure)
        ):
            request = isinstance(event.structure, RequestFiled)
            copies.positions[position] = Copy(subject, "request" if request else "reason")
    return copies


def _echoes(view: View, rows: Sequence[int], texts: Sequence[str]) -> Iterator[int]:
    """An assistant's replies to these turns that take up some of the words."""
    sittings, words = view.index.sittings, {term for text in texts for term in terms(text)}
    own = sittings.links.run[np.array(rows, int)]
    later = sittings.links.run_after[own]
    for reply in sittings.turns_of(later[later > own])[0].tolist():
        content = view.content(reply) if view.sees(reply) else None
        is_reply = content and is_assistant(content.speaker)
        if content and is_reply and len(words.intersection(terms(content.text))) >= ECHOED:
            yield reply


def _versions(view: View, rows: Sequence[int]) -> set[int]:
    """What they repeat, all that they replaced, and the repeats of those."""
    graph, found = view.beliefs.graph, set[int]()
    waiting = [view.beliefs.original(row) for row in rows]
    while waiting:
        if (row := waiting.pop()) not in found:
            found.add(row)
            waiting += (edge.target for edge in graph.out(row, Relation.SUPERSEDES))
    return {each for row in found for each in view.beliefs.wordings(row)}


def _is_open(access: Access, subject: str, event: Structure) -> bool:
    """A reason for what is no memory, such as a passport, is the operator's to see."""
    view, row = access.view, access.view.row(subject)
    if row is not None:
        return not is_hidden(view, row, access.caller)
    this_call = isinstance(event, RequestFiled) and access.approved and event.verb == access.verb
    return (access.is_operator or access.approved) and not (
        this_call or isinstance(event, ArchivistAdded)
    )


def _is_telling(view: View, row: int, *, alone: bool) -> bool:
    """Whether the same words elsewhere would be a copy. An "OK." is not in "returns 200 OK"."""
    content = view.content(row)
    if content is None or content.text == content.artifact or len(content.text) < SHORTEST:
        return False
    claim = view.added(row).kind in CLAIMS
    return alone or claim or len(set(terms(content.text[:1000]))) >= FEWEST_TERMS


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
    """What was said in it, and not where: a branch called "main" is no part of that."""
    if content is None:
        return
    labels = content.tags, content.attributes, content.key, content.speaker, content.heading
    waiting: list[object] = [
        content.text,
        content.reason,
        *labels,
        content.payload and content.payload.body,
    ]
    if content.text.startswith('{"'):  # the JSON of fields or arguments escapes some text
        with suppress(*BAD_JSON):
            waiting.append(msgspec.json.decode(content.text))
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield _plain(value)
        elif isinstance(value, dict | list | tuple):
            waiting += value.values() if isinstance(value, dict) else value


def _plain(text: str) -> str:
    """Without the differences that recall ignores: case, accents, spacing and kinds of quote."""
    if not text.isascii():  # composed again, or one syllable would match the start of another
        text = unicodedata.normalize("NFC", fold(text)).translate(_MARKS)
    return " ".join(text.lower().split())
