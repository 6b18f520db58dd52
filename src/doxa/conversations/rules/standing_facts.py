"""Choose and order the facts and preferences that make up a profile."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from doxa.beliefs.rules.pins import pinned_rows
from doxa.conversations.rules.safety_statements import safety_statements
from doxa.conversations.rules.topics import IDENTITY, SAFETY, SAFETY_TAG
from doxa.core.enums import Kind, Relation, Status
from doxa.core.records.memory import Memory
from doxa.engine.rules.earlier_turns import own_text
from doxa.engine.rules.filters import Selection, marked, wanted
from doxa.text.english import ASSISTANTS
from doxa.text.terms import term_id
from doxa.view.index_entry import among, code, label
from doxa.view.table import Array
from doxa.view.view import View

_KINDS = Kind.FACT, Kind.PREFERENCE, Kind.RULE, Kind.DECISION
CORRECTIONS = 3  # turns shown before one fact


class Group(NamedTuple):
    title: str
    memories: list[Memory]
    """The most wanted first, and no more than could fit."""
    total: int
    urgent: bool
    """It gets all the room that it needs before any other group gets some."""


def groups(view: View, selection: Selection, most: int, unread: Sequence[int]) -> list[Group]:
    """Health and safety, pins, facts and preferences. Each fact is in one of them.

    Of the `unread` turns, those that tell of health or safety stand in for their facts.
    """
    columns, current = view.index.memories, wanted(view, selection)
    pins = current & marked(np.array(pinned_rows(view), int), len(current))
    claims = current & among(columns.kind, _KINDS)
    tagged = _holding(view, [label("tag", SAFETY_TAG)])
    on_safety = tagged | _holding(view, map(term_id, SAFETY))
    told = [r for r in unread if on_safety[r] and any(safety_statements(own_text(view, r)))]
    safety = (claims | pins | (current & marked(np.array(told, int), len(current)))) & on_safety
    rest = claims & ~safety & ~pins & ~among(view.beliefs.table.status, [Status.DOUBTED])
    tastes = among(columns.kind, (Kind.PREFERENCE, Kind.RULE))
    identity = _holding(view, map(term_id, IDENTITY))
    of_the_user = _holding(view, [term_id("user")])

    def group(title: str, mask: Array, *, urgent: bool) -> Group:
        rows = np.flatnonzero(mask)
        weights = columns.at, view.beliefs.table.support, identity, of_the_user, tagged, pins
        ranked = rows[np.lexsort([rows, *(each[rows] for each in weights)])[::-1]].tolist()
        shown, total = dict[str, Memory](), len(rows)
        for row in islice(ranked, 4 * most):
            if len(shown) >= most:
                break
            memory, turns = view.memory(row), _correcting_turns(view, row, current)
            # A mark can be wrong, so it never hides an allergy or a pin. And a turn is no fact,
            # so without it beside the mark, the profile would have neither value.
            standing = memory if urgent or turns else _still_true(memory)
            total -= 1 + len(shown)
            if standing and (pins[row] or not _is_an_assistants(view, row)):
                shown |= {each.id: each for each in (*turns, standing)}
            total += len(shown)
        return Group(title, list(shown.values()), total, urgent)

    return [
        group("Health and safety", safety, urgent=True),
        group("Pinned", pins & ~safety, urgent=True),
        group("About the user", rest & ~tastes, urgent=False),
        group("Preferences", rest & tastes, urgent=False),
    ]


def _holding(view: View, terms: Iterable[int]) -> Array:
    return marked(np.concatenate(view.index.holders(list(terms))), len(view.index.memories))


def _correcting_turns(view: View, row: int, current: Array) -> list[Memory]:
    """The latest first, with those that corrected them in their turn."""
    kinds, line = view.index.memories.kind, [row]
    for each in line:
        sources = dict.fromkeys(edge.source for edge in view.beliefs.outdated(each))
        line += [s for s in sources if current[s] and kinds[s] == code(Kind.TURN) and s not in line]
    return [view.memory(each) for each in sorted(line[1:], reverse=True)[:CORRECTIONS]]


def _still_true(memory: Memory) -> Memory | None:
    """Without its outdated claims, or None if they were all that it said."""
    text = memory.text
    for claim in memory.outdated:
        text = text.replace(claim.text, "…", 1)
    return replace(memory, text=text, outdated=[]) if any(map(str.isalnum, text)) else None


def _is_an_assistants(view: View, row: int) -> bool:
    sources = (view.content(e.target) for e in view.beliefs.graph.out(row, Relation.FORMED_FROM))
    speakers = {(source.speaker or "").casefold() for source in sources if source}
    return bool(speakers) and speakers <= ASSISTANTS
