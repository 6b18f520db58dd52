"""What a forget takes, once it meets what another machine made without having heard of it."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

import numpy as np

from doxa.core.enums import Relation, Role, Space
from doxa.core.events import Event, MemoryForgotten, ReasonForgotten, Stamp
from doxa.forget.rules import erasure
from doxa.forget.rules.erasure import Grounds
from doxa.view.index_entry import code
from doxa.view.view import View


class Followed(NamedTuple):
    events: list[Event]
    notices: list[str]


def follow_forgets(view: View, rows: Collection[int], stamp: Stamp) -> Followed:
    """For those that are forgotten, among these memories and the traces formed from them."""
    events, notices, taken, reasons = list[Event](), list[str](), set[int](), list[int]()
    formed = (e.source for row in rows for e in view.beliefs.graph.into(row, Relation.FORMED_FROM))
    for row in sorted({*rows, *formed}):
        marks = view.beliefs.graph.out(row, Relation.FORGOTTEN)
        if not marks:
            continue
        own = {edge.since for edge in marks}
        reasons += (each for each in view.policies.reasons(view.id(row)) if each not in own)
        for copy, forget in _copies(view, row, sorted(own)):
            told = f"{view.id(copy)} was made from {forget.id} before its forget arrived"
            if not _may_erase(view, forget.stamp, copy):
                notices.append(f"{told}. It stays, since an agent may forget only its own.")
            elif copy not in taken:
                taken.add(copy)
                events += _erased(view, copy, forget, stamp.time)
                notices.append(f"{told}, and has been forgotten with it.")
    events += [Event(ReasonForgotten(stamp), erases=tuple(reasons))] if reasons else []
    return Followed(events, notices)


def follow_erased_user(view: View, stamp: Stamp) -> list[Event]:
    """Forget whatever the user had said before being erased."""
    if not (erasures := view.policies.user_erasures()):
        return []
    columns, last = view.index.memories, max(view.order.place(each).clock for each in erasures)
    left = (columns.passages > 0) & (columns.clock < last) & (columns.space != code(Space.CRISIS))
    grounds = Grounds("The user was erased.")
    return list(erasure.events(view, np.flatnonzero(left).tolist(), grounds, stamp))


def _copies(view: View, row: int, forgets: list[int]) -> Iterator[tuple[int, MemoryForgotten]]:
    """Each with a forget that did not know of it. What any of them chose to leave, stays."""
    found = ((at, view.event(at).structure) for at in forgets)
    asked = {at: e for at, e in found if isinstance(e, MemoryForgotten) and e.spared is not None}
    if not asked:
        return
    spared = {each for forget in asked.values() for each in forget.spared or ()}
    at = max(asked, key=lambda at: (asked[at].stamp.role is Role.OPERATOR, view.order.rank(at)))
    columns, clock = view.index.memories, view.order.place(at).clock
    repeats = (edge.source for edge in view.beliefs.graph.into(row, Relation.REINFORCES))
    # The judge may have folded in the same words, which were learned afresh after the forget.
    repeats = (r for r in repeats if columns.clock[r] < clock or _was_learned_as_repeat(view, r))
    for copy in dict.fromkeys([*repeats, *erasure.made_from(view, row)]):
        if columns.passages[copy] and view.id(copy) not in spared:
            yield copy, asked[at]


def _was_learned_as_repeat(view: View, row: int) -> bool:
    added = view.event(int(view.index.memories.position[row])).structure
    return any(link.relation is Relation.REINFORCES for link in getattr(added, "links", ()))


def _may_erase(view: View, forgetter: Stamp, row: int) -> bool:
    added = view.added(row)
    own = added.stamp.author == forgetter.author and added.stamp.role is Role.AGENT
    return forgetter.role is Role.OPERATOR or own or added.captured


def _erased(view: View, row: int, forget: MemoryForgotten, now: datetime) -> Iterator[Event]:
    """In the name of whoever forgot its source. Its own copies follow, unless it is a trace."""
    reason = f"It was made from {forget.id} on a machine that had not heard of that forget."
    stamp = Stamp(forget.stamp.author, forget.stamp.role, now)
    reach = erasure.Reach.ITSELF if view.added(row).captured else erasure.Reach.ALL_COPIES
    return erasure.events(view, [row], Grounds(reason, forget.approved_by), stamp, reach=reach)
