"""Which notes a session may read, and which one it inherits."""

from collections.abc import Iterator

import numpy as np

from doxa.core.enums import Kind, Role
from doxa.core.records.memory import Caller
from doxa.core.records.sessions import Note
from doxa.view.index_entry import code, label
from doxa.view.sessions import SessionRow
from doxa.view.table import Array
from doxa.view.view import GLOBAL, View


def lineage(view: View, session: SessionRow) -> Iterator[SessionRow]:
    """Its ancestors, nearest first."""
    while parent := view.sessions.get(session.parent):
        yield (session := parent)


def written_in(view: View, session: SessionRow, reader: str | None = None) -> Array:
    """A session's notes, oldest first. Another agent sees only what was meant for others."""
    columns = view.index.memories
    rows = _all(view)
    rows = rows[columns.session[rows] == label("session", session.id)]
    if reader in (None, session.author):
        return np.asarray(rows)
    return np.asarray(rows[columns.broadcast[rows] | columns.handover[rows]])


def readable(view: View, session: SessionRow, *, previous: bool) -> Array:
    """Its own notes, its project's broadcasts, and with `previous` its ancestors' notes."""
    columns, rows = view.index.memories, _all(view)
    near = np.isin(columns.project[rows], (view.number(session.project), GLOBAL))
    heard = columns.broadcast[rows] & near
    if not previous:  # a broadcast from before the parent woke is no news
        parent = view.sessions.get(session.parent)
        heard &= columns.position[rows] > (parent.started if parent else 0)
    sessions = [session, *(lineage(view, session) if previous else ())]
    found = [written_in(view, each, session.author) for each in sessions]
    return np.unique(np.concatenate([rows[heard], *found]))


def spark(view: View, session: SessionRow) -> int | None:
    """The nearest ancestor's last handover note, or if it left none, its last note."""
    for ancestor in lineage(view, session):
        rows = written_in(view, ancestor, session.author)
        if len(rows):
            handovers = rows[view.index.memories.handover[rows]]
            return int((handovers if len(handovers) else rows)[-1])
    return None


def latest_handover(view: View, session: SessionRow) -> int | None:
    """The last that another agent left in this project, or that has come from another machine."""
    columns, rows, parent = view.index.memories, _all(view), view.sessions.get(session.parent)
    others = columns.author[rows] != view.number(session.author)
    others |= columns.received[rows] & (columns.position[rows] > (parent.started if parent else 0))
    here = columns.project[rows] == view.number(session.project)
    rows = rows[others & here & columns.handover[rows]]
    return int(rows[columns.clock[rows].argmax()]) if len(rows) else None


def is_hidden(view: View, row: int, reader: Caller) -> bool:
    return not view.sees(row) or is_private(view, row, reader)


def is_private(view: View, row: int, reader: Caller) -> bool:
    """Whether it is a note that its author did not mean this reader to see."""
    columns = view.index.memories
    if columns.kind[row] != code(Kind.NOTE) or reader.role is Role.OPERATOR:
        return False
    shared = columns.broadcast[row] or columns.handover[row]
    return not shared and view.name(columns.author[row]) != reader.name


def as_note(view: View, row: int) -> Note:
    added, content = view.added(row), view.content(row)
    return Note(
        id=added.id,
        text=content.text if content else "",
        session=added.stamp.session or "",
        author=added.stamp.author,
        at=added.at,
        broadcast=added.broadcast,
        handover=added.handover,
    )


def _all(view: View) -> Array:
    columns = view.index.memories

    def compute() -> Array:
        kept = (columns.kind == code(Kind.NOTE)) & (columns.passages > 0)
        return np.flatnonzero(kept & view.in_sight)

    return view.index.cached(("notes", view.sight), compute)
