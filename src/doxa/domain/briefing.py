"""What an agent is told when it wakes."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from doxa.core.words import RECALLED, Delta, Kind, Relation, Status
from doxa.domain import changes, notes
from doxa.domain.blocks import Section, age, entry, quote
from doxa.domain.changes import Shift
from doxa.domain.selection import Selection, marked, wanted
from doxa.view.entry import code, label
from doxa.view.sessions import SessionRow
from doxa.view.table import Array
from doxa.view.view import View

NOTE = 1200  # characters of the spark, and of a handover
ARTICLE = 500  # of a principle or an axiom
FALLEN_NAMED = 5


def sections(view: View, session: SessionRow, news: list[Shift], now: datetime) -> list[Section]:
    """In order of need. Each memory stands in one section only."""
    columns = view.index.memories
    left = wanted(view, Selection(session.project, now=now)) & (columns["kind"] != code(Kind.TURN))

    def take(
        title: str, mask: Array, share: int, size: int = 200, *, newest: bool = True
    ) -> Section:
        rows = np.flatnonzero(left & mask)
        left[rows] = False
        ordered = rows[::-1] if newest else rows
        return Section(title, (entry(view.memory(row), size) for row in ordered), len(rows), share)

    def of(*kinds: Kind) -> Array:
        return np.asarray(
            np.isin(columns["kind"], [code(kind) for kind in kinds]) & ~columns["staged"]
        )

    constitution = take("Constitution", of(Kind.AXIOM), 4, ARTICLE, newest=False)
    disputed = np.isin(columns["status"], (code(Status.CONTESTED), code(Status.DOUBTED)))
    disputes = take("Disputed or in doubt", disputed, 2)
    rules = take(
        "Rules, decisions and preferences", of(Kind.RULE, Kind.DECISION, Kind.PREFERENCE), 3
    )
    answered = [
        e.target
        for e in view.links(view.position).all(Relation.ANSWERS)
        if view.beliefs.status(e.source) in RECALLED
    ]
    questions = take(
        "Open questions", of(Kind.QUESTION) & ~marked(np.array(answered, int), len(left)), 1
    )
    added = marked(np.array([s.row for s in news if s.delta is Delta.ADDED], int), len(left))
    fresh = take("New since the last session", added, 2)
    falls = [shift for shift in news if shift.status not in RECALLED | {Status.EXPIRED}]
    withdrawn = Section(
        "No longer true", (_withdrawal(view, each) for each in falls), len(falls), 2
    )
    return [
        constitution,
        *_notes(view, session, now),
        withdrawn,
        fresh,
        rules,
        disputes,
        questions,
        take("Also known", left.copy(), 2, 120),
    ]


def _notes(view: View, session: SessionRow, now: datetime) -> Iterator[Section]:
    def lines(rows: list[int], size: int) -> Iterator[str]:
        for note in (notes.as_note(view, row) for row in rows):
            origin = f"{age(note.at, now)}, {quote(note.author, 40)}"
            yield f"- [{note.id}] {origin}: {quote(note.text, size)}"

    spark, handover = notes.spark(view, session), notes.latest_handover(view, session)
    recent = notes.readable(view, session, previous=False)
    if parent := view.sessions.get(session.parent):
        inherited = notes.written_in(view, parent, session.author)
        handed = spark is not None and view.index.memories["handover"][spark]
        recent = np.union1d(recent, inherited[inherited > spark] if handed else inherited)
    rest = [row for row in recent[::-1].tolist() if row not in (spark, handover)]
    if spark is not None:
        yield Section("Where you left off", lines([spark], NOTE), 1)
    if parent and parent.author == session.author and not len(notes.written_in(view, parent)):
        last = _last_exchange(view, parent)
        yield Section(
            "How your last session ended",
            (entry(view.memory(r), ARTICLE) for r in last),
            len(last),
            2,
        )
    if handover not in (None, spark):
        yield Section("Another agent's handover", lines([int(handover or 0)], NOTE), 1)
    yield Section("Notes, newest first", lines(rest, 300), len(rest), 2)


def _last_exchange(view: View, session: SessionRow) -> list[int]:
    """It stands in for the spark of a session that was captured, and left no note."""
    columns = view.index.memories
    turns = (columns["session"] == label("session", session.id)) & (
        columns["kind"] == code(Kind.TURN)
    )
    last = np.flatnonzero(turns & columns["captured"])[-2:].tolist()
    return [row for row in last if view.beliefs.status(row) in (Status.STAGED, Status.ACTIVE)]


def _withdrawal(view: View, shift: Shift) -> str:
    """By id alone: its words would put back into the context just what was taken out."""
    cause = changes.difference(
        view, Shift(shift.row, shift.delta, shift.status, shift.position, shift.what)
    ).cause
    line = f"- [{view.id(shift.row)}] {quote(cause)}"
    if shift.fell:
        named = ", ".join(view.id(row) for row in shift.fell[:FALLEN_NAMED])
        line += (
            f" ({len(shift.fell):,} fell with it: {named}{'…' * (len(shift.fell) > FALLEN_NAMED)})"
        )
    return line
