"""How the beliefs differ between two positions in the ledger."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from doxa.core.enums import UNLISTED, VERBATIM, Act, Delta, Relation, Status
from doxa.core.events import MemoryAdded, MemoryRevised, Structure
from doxa.core.records.memory import Memory
from doxa.core.records.sessions import Difference
from doxa.engine.rules.filters import ordinary
from doxa.view.index_entry import among, label
from doxa.view.sessions import SessionRow
from doxa.view.view import GLOBAL, UNSEEN, View

OUTDATED = "outdated"  # what changed, of a memory that has lost a claim
_FALLS = {
    Status.SUPERSEDED: Delta.SUPERSEDED,
    Status.REFUTED: Delta.REFUTED,
    Status.EXPIRED: Delta.DECAYED,
}
_TOLD = (
    Relation.DEPENDS_ON,
    Relation.REFINES,
    Relation.SUPPORTS,
    Relation.ANSWERS,
    Relation.COMPATIBLE,
    Relation.SHADOWS,
)


@dataclass(frozen=True)
class MemoryDelta:
    """One memory's change, and the position of the event behind it."""

    row: int
    delta: Delta
    status: Status
    position: int
    what: str
    fell: tuple[int, ...] = ()


def shifts(
    view: View, after: int, until: int, project: int | None, skipped: Sequence[int] = ()
) -> list[MemoryDelta]:
    """The newest first. `project` is None for all. Turns, entries and notes are not beliefs.

    What the events at the `skipped` positions did is left out.
    """
    columns, span = view.index.memories, range(after + 1, until + 1)
    listed = ordinary(view) & ~among(columns.kind, VERBATIM | UNLISTED)
    if project is not None:
        listed &= np.isin(columns.project, (project, GLOBAL))
    added = (columns.position > after) & (columns.position <= until)
    new = np.flatnonzero(listed & added & ~np.isin(columns.position, skipped))
    found = {
        row: MemoryDelta(row, Delta.ADDED, Status.ACTIVE, int(columns.position[row]), "learned")
        for row in new[~columns.reinforcement[new]].tolist()
    }
    for edge, position in view.links(until).changed_in(span, Relation.REINFORCES, *_TOLD):
        repeat = edge.relation is Relation.REINFORCES
        row, what = (edge.target, "confidence") if repeat else (edge.source, "links")
        if listed[row] and (row not in found or found[row].delta is Delta.MODIFIED):
            found[row] = MemoryDelta(
                row, Delta.MODIFIED, _status(view, row, until)[1], position, what
            )
    for edge, position in view.links(until).changed_in(span, Relation.OUTDATES):
        if listed[row := edge.target] and columns.position[row] <= after:
            what = OUTDATED if position == edge.since else "marks"
            found[row] = MemoryDelta(
                row, Delta.MODIFIED, _status(view, row, until)[1], position, what
            )
    for row in (row for row in view.changed_in(span) if listed[row]):
        (_, before), (position, status) = _status(view, row, after), _status(view, row, until)
        is_new = columns.position[row] > after
        if is_new and status not in _FALLS and status is not Status.UNSUPPORTED:
            if row in found:
                found[row] = replace(found[row], status=status)
        elif status is not before:
            found[row] = MemoryDelta(
                row, _FALLS.get(status, Delta.MODIFIED), status, position, "status"
            )
    return _newest_first(s for s in _gather_fallen(view, found) if s.position not in skipped)


def shifts_between(
    view: View, since: SessionRow | int, until: SessionRow | int, project: int | None
) -> list[MemoryDelta]:
    """As `shifts`, between bounds that may be sessions.

    Traces are formed after their session's last act, perhaps long after, and count as its own.
    """
    after, end = position_of(since), position_of(until)
    early = _traces_after(view, after, 0) if isinstance(since, SessionRow) else []
    late = _traces_after(view, end, after) if isinstance(until, SessionRow) else []
    found = {shift.row: shift for shift in shifts(view, after, end, project, early)}
    for position in late:
        for shift in shifts(view, position - 1, position, project):
            if shift.row not in found or shift.delta is not Delta.MODIFIED:
                found[shift.row] = shift
    return _newest_first(found.values())


def position_of(bound: SessionRow | int) -> int:
    """A session stands for the last thing that it did."""
    return bound.last if isinstance(bound, SessionRow) else bound


def difference(view: View, shift: MemoryDelta) -> Difference:
    event = view.event(shift.position)

    def then(row: int, status: Status) -> Memory:
        memory = view.memory(row)
        same = memory.status in (status, Status.FORGOTTEN)
        return memory if same else replace(memory, status=status, reason=None)

    cause = _cause(view, shift, event.structure)
    if (
        shift.delta is Delta.REFUTED
        and event.content
        and isinstance(event.structure, MemoryRevised)
    ):
        cause += f": {event.content.text}"
    fell = [then(row, Status.UNSUPPORTED) for row in shift.fell]
    return Difference(
        shift.delta, then(shift.row, shift.status), cause, event.structure.stamp.time, fell
    )


def _traces_after(view: View, position: int, start: int) -> list[int]:
    """The positions of later traces, of the sessions that last acted after `start` and by then."""
    columns, sessions = view.index.memories, view.sessions.listed(None, True, -1)
    labels = [label("session", each.id) for each in sessions if start < each.last <= position]
    traces = columns.captured & ~among(columns.kind, VERBATIM) & (columns.position > position)
    theirs = np.isin(columns.session, np.array(labels, columns.session.dtype))
    return [int(each) for each in columns.position[traces & theirs]]


def _newest_first(found: Iterable[MemoryDelta]) -> list[MemoryDelta]:
    return sorted(found, key=lambda shift: (-shift.position, shift.row))


def _cause(view: View, shift: MemoryDelta, event: Structure) -> str:
    author, subject = event.stamp.author, getattr(event, "id", "")
    if getattr(event, "act", None) is Act.SYNC and shift.delta is Delta.SUPERSEDED:
        author = "a sync"
    if shift.delta is not Delta.DECAYED and not view.sees(view.row(subject) or 0):
        return f"it is {shift.status} after a change to {UNSEEN}"
    if shift.delta is Delta.ADDED:
        captured = isinstance(event, MemoryAdded) and event.captured
        return f"formed from {author}'s session" if captured else f"learned by {author}"
    if shift.delta is Delta.DECAYED:
        return "it was retired" if getattr(event, "act", None) is Act.RETIRE else "its time ran out"
    if shift.delta is Delta.SUPERSEDED:
        edges = view.links(shift.position).into(shift.row, Relation.SUPERSEDES)
        return f"{author} replaced it" + (
            f" with {view.mention(edges[-1].source)}" if edges else ""
        )
    if shift.what == OUTDATED:
        edges = view.links(shift.position).into(shift.row, Relation.OUTDATES)
        return f"a claim of it was outdated by {view.mention(edges[-1].source)}"
    if shift.delta is Delta.REFUTED:
        return f"refuted by {author}"
    act = (
        event.act
        if isinstance(event, MemoryRevised)
        else "learn"
        if isinstance(event, MemoryAdded)
        else "forget"
    )
    changed = f"became {shift.status}" if shift.what == "status" else f"its {shift.what} changed"
    return f"{changed} on {author}'s {act} of {subject}"


def _status(view: View, row: int, position: int) -> tuple[int, Status]:
    """Its status at a position, and where it got it."""
    earlier = [each for each in view.history(row).items() if each[0] <= position]
    return max(earlier, default=(0, Status.ACTIVE))


def _gather_fallen(view: View, found: dict[int, MemoryDelta]) -> list[MemoryDelta]:
    """What lost its support is listed under the refutation that brought it down."""
    refutations = {s.position: s for s in found.values() if s.delta is Delta.REFUTED}
    fell: dict[int, list[int]] = {position: [] for position in refutations}
    rest = []
    for shift in found.values():
        if shift.status is Status.UNSUPPORTED and shift.position in fell:
            fell[shift.position].append(shift.row)
        elif shift.delta is not Delta.REFUTED:
            rest.append(shift)
    return rest + [replace(each, fell=tuple(fell[each.position])) for each in refutations.values()]
