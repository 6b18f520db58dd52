"""What an agent is told when it wakes."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from itertools import chain

import numpy as np

from doxa.beliefs.rules.contention_score import Coder, open_questions
from doxa.beliefs.rules.documents import filed_documents, said_here
from doxa.beliefs.rules.pins import pinned_rows
from doxa.core.enums import RECALLED, VERBATIM, Delta, Kind, Relation, Status
from doxa.engine.rules import note_visibility
from doxa.engine.rules.filters import Selection, marked, wanted
from doxa.engine.rules.prompt_block import LINE, Section, age, entry, quote
from doxa.search.rules.corrections import Corrections
from doxa.sessions.rules import diff
from doxa.sessions.rules.diff import MemoryDelta
from doxa.view.index_entry import among, code, label
from doxa.view.sessions import SessionRow
from doxa.view.table import Array
from doxa.view.view import View

NOTE = 1200  # characters of the spark, and of a handover
ARTICLE = 500  # of a principle or an axiom
BRIEF = 120  # of a line in the index of the rest
FALLEN_NAMED = 5
SWEPT, SECONDS = 2000, 3.0  # the latest memories whose anchors are checked, and the time for it
DEALT = 500  # of the latest imported rules, among which files take turns
_FALSE = Status.SUPERSEDED, Status.REFUTED, Status.UNSUPPORTED


def sections(
    view: View,
    session: SessionRow,
    news: list[MemoryDelta],
    now: datetime,
    loaded: Collection[str] = (),
) -> list[Section]:
    """In order of need."""
    shelf, columns = _Unshown(view, session), view.index.memories
    axioms = shelf.of(Kind.AXIOM) & ~columns.staged
    constitution = shelf.take("Constitution", axioms, 4, ARTICLE, order=_oldest_first)
    pinned = shelf.take("Pinned", shelf.rows(pinned_rows(view)), 4, ARTICLE, order=_oldest_first)
    lost = shelf.take("The code has changed: confirm or amend each", shelf.with_lost_anchors(), 2)
    shelf.leave_out(loaded)
    disputed = among(view.beliefs.table.status, (Status.CONTESTED, Status.DOUBTED))
    disputes = shelf.take("Disputed or in doubt", disputed, 2)
    standing = shelf.of(Kind.RULE, Kind.DECISION, Kind.PREFERENCE)
    rules = shelf.take("Rules, decisions and preferences", standing, 3, order=_by_source)
    questions = shelf.questions()
    added = shelf.rows([shift.row for shift in news if shift.delta is Delta.ADDED])
    fresh = shelf.take("New since the last session", added, 2)
    falls = [shift for shift in news if shift.status in _FALSE]
    fallen = Section("No longer true", (_withdrawal(view, each) for each in falls), len(falls), 2)
    rest = shelf.take("Also known", shelf.of(*Kind), 2, BRIEF)
    return [
        constitution,
        pinned,
        *_notes(view, session, now),
        fallen,
        lost,
        fresh,
        rules,
        disputes,
        questions,
        rest,
    ]


Order = Callable[[View, Array], Array]


def _oldest_first(_view: View, rows: Array) -> Array:
    return rows


def _newest_first(_view: View, rows: Array) -> Array:
    return rows[::-1]


def _by_source(view: View, rows: Array) -> Array:
    """What somebody said, newest first. Then files take turns, each from its top."""
    imported = view.index.memories.imported[rows]
    said, older, dealt = rows[~imported], rows[imported][:-DEALT], rows[imported][-DEALT:]
    files = [each.document if each else None for each in map(view.content, dealt.tolist())]
    sizes, seen, turns = Counter(files), Counter[str | None](), []
    for file in files:
        # Files of one piece, such as decision records, share one turn, and the latest lead.
        alone = file is None or sizes[file] == 1
        seen[None if alone else file] += 1
        turns.append(-seen[None] if alone else seen[file])
    turn = np.array(turns, int)
    turn[turn < 0] += seen[None] + 1
    return np.concatenate([said[::-1], dealt[np.argsort(turn, kind="stable")], older[::-1]])


class _Unshown:
    """The project's beliefs. Each is taken for one section only."""

    def __init__(self, view: View, session: SessionRow) -> None:
        self._view, self._project = view, session.project
        self._live = wanted(view, Selection(session.project))
        self._left = self._live & ~self.of(*VERBATIM)

    def of(self, *kinds: Kind) -> Array:
        return among(self._view.index.memories.kind, kinds)

    def rows(self, rows: list[int]) -> Array:
        return marked(np.array(rows, int), len(self._left))

    def with_lost_anchors(self) -> Array:
        view, rows = self._view, np.flatnonzero(self._left)[-SWEPT:].tolist()
        return self.rows(view.checkout.sweep(view, rows, SECONDS) if view.checkout else [])

    def leave_out(self, files: Collection[str]) -> None:
        """What these files say, unless Doxa knows better than they do."""
        view, beliefs = self._view, self._view.beliefs
        for name, document, _ in filed_documents(view, self._project) if files else ():
            for row in map(beliefs.original, said_here(view, document) if name in files else ()):
                if beliefs.status(row) is Status.ACTIVE and not beliefs.table.outdated[row]:
                    self._left[row] = False

    def questions(self) -> Section:
        """The hottest first."""
        view = self._view
        found = open_questions(view, view.beliefs, self._live)
        coder, weight = Coder(view), view.settings.memoric_weight
        heat = {q.question: q.contention(coder, weight) for q in found if self._left[q.question]}
        self._left[list(heat)] = False
        lines = (
            entry(view.memory(row)) + (f" (contention {heat[row]:.2f})" if heat[row] else "")
            for row in sorted(heat, key=lambda row: -heat[row])
        )
        return Section("Open questions", lines, len(heat))

    def take(
        self, title: str, mask: Array, share: int, size: int = LINE, *, order: Order = _newest_first
    ) -> Section:
        """What is staged comes last."""
        view, rows = self._view, order(self._view, np.flatnonzero(self._left & mask))
        self._left[rows] = False
        rows = rows[np.argsort(view.index.memories.staged[rows], kind="stable")]
        return Section(title, self._entries(rows.tolist(), size), len(rows), share)

    def _entries(self, rows: list[int], size: int) -> Iterator[str]:
        """A correction is followed by what it outdates, or else is repeated above that."""
        corrections = Corrections(self._view, self._view.beliefs, self._live)
        left, shown = set(rows), list[int]()
        for row in rows:
            for each in (row, *corrections.outdated_by(row)) if row in left else ():
                if each in left:
                    left.remove(each)
                    above = [r for r in corrections.before(each) if r not in shown[-1:]]
                    shown += [*above, each]
                    yield "\n".join(entry(self._view.memory(r), size) for r in (*above, each))


def _notes(view: View, session: SessionRow, now: datetime) -> Iterator[Section]:
    def lines(rows: list[int], size: int) -> Iterator[str]:
        for row in rows:
            note = note_visibility.as_note(view, row)
            origin = f"{age(note.at, now)}, {quote(note.author, 40)}"
            if outdated := view.beliefs.derived.fallen_traces(row):
                origin += f" (partly no longer true: {view.id(outdated[-1])})"
            yield f"- [{note.id}] {origin}: {quote(note.text, size)}"

    spark, handover = (
        note_visibility.spark(view, session),
        note_visibility.latest_handover(view, session),
    )
    recent = note_visibility.readable(view, session, previous=False)
    if parent := view.sessions.get(session.parent):
        inherited = note_visibility.written_in(view, parent, session.author)
        handed = spark is not None and view.index.memories.handover[spark]
        recent = np.union1d(recent, inherited[inherited > spark] if handed else inherited)
    rest = [row for row in recent[::-1].tolist() if row not in (spark, handover)]
    if spark is not None:
        yield Section("Where you left off", lines([spark], NOTE), 1)
    last = _last_exchange(view, session)
    yield Section("The last exchange", (entry(view.memory(r), ARTICLE) for r in last), len(last), 2)
    if handover is not None and handover != spark:
        other = "machine" if view.index.memories.received[handover] else "agent"
        yield Section(f"Another {other}'s handover", lines([handover], NOTE), 1)
    yield Section("Notes, newest first", lines(rest, 300), len(rest), 2)


def _last_exchange(view: View, session: SessionRow) -> list[int]:
    """It stands in for notes, if the latest session that did anything was only captured."""
    line = chain([session], note_visibility.lineage(view, session))
    worked = next((each for each in line if each.material), None)
    if (
        worked is None
        or worked.author != session.author
        or len(note_visibility.written_in(view, worked))
    ):
        return []
    columns, beliefs = view.index.memories, view.beliefs
    turns = view.in_sight & columns.captured & (columns.kind == code(Kind.TURN))
    last = np.flatnonzero(turns & (columns.session == label("session", worked.id)))[-2:].tolist()

    def sound(row: int) -> bool:
        formed = (edge.source for edge in beliefs.graph.into(row, Relation.FORMED_FROM))
        return all(beliefs.status(each) in RECALLED for each in (row, *formed))

    return list(filter(sound, last))


def _withdrawal(view: View, shift: MemoryDelta) -> str:
    """By id alone: its words would put back into the context just what was taken out."""
    cause = diff.difference(
        view, MemoryDelta(shift.row, shift.delta, shift.status, shift.position, shift.what)
    ).cause
    line = f"- [{view.id(shift.row)}] {quote(cause)}"
    if shift.fell:
        named = ", ".join(view.id(row) for row in shift.fell[:FALLEN_NAMED])
        line += (
            f" ({len(shift.fell):,} fell with it: {named}{'…' * (len(shift.fell) > FALLEN_NAMED)})"
        )
    return line
