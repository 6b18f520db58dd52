"""Start, find and end sessions, and write and read their notes."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec

from doxa.core import checks
from doxa.core.enums import Kind, Phase, Role, Space
from doxa.core.errors import AccessError, NotFoundError
from doxa.core.events import (
    Content,
    Event,
    MemoryAdded,
    SessionChanged,
    SessionStarted,
    Stamp,
    new_id,
)
from doxa.core.records.memory import Caller
from doxa.core.records.sessions import Note, Notes, Session
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.mask_secrets import masked
from doxa.engine.rules import note_visibility
from doxa.view.sessions import SessionRow
from doxa.view.view import View

NOTE_OVERHEAD = 60  # characters that a note's id, author and time take in a reply


@dataclass(frozen=True)
class HostSession:
    """A host's own name for a session, and the processes by which its MCP server can tell it."""

    name: str
    processes: tuple[int, ...] = ()

    @property
    def handle(self) -> str:
        return hashlib.sha256(self.name.encode(errors="replace")).hexdigest()[:32]


def start(
    context: Context,
    project: str | None,
    parent: str | None,
    host: HostSession | None = None,
    *,
    inherit: bool = True,
) -> str:
    """With a host, its session is started only once."""
    project, fresh = checks.project(project), new_id()

    def decide(view: View) -> Change[str]:
        context.access(view).check_reading((), project)
        if host and (known := view.sessions.by_handle(host.handle)):
            return Change(result=known.id)
        last = view.sessions.latest(context.caller.name, project) if inherit else None
        before = last if parent is None else find(view, parent)
        stamp = context.stamp_in(fresh)
        known_as = (host.handle, host.processes) if host else ()
        started = SessionStarted(fresh, project, before and before.id, stamp, *known_as)
        return Change([Event(started)], result=fresh)

    return context.write(decide).result


def resolve(context: Context, session: str | None, project: str | None) -> str:
    """A session to write in. If the caller's latest has ended, a new one."""
    return latest(context, session, project, open_only=True) or start(context, project, None)


def latest(
    context: Context, session: str | None, project: str | None, *, open_only: bool = False
) -> str | None:
    """The session that is named, or else this handle's, or else the caller's latest."""

    def look(view: View) -> str | None:
        held = view.sessions.get(context.session)
        if session is not None:
            return own(view, context, session).id
        if held and project in (None, held.project):
            return held.id
        last = view.sessions.latest(context.caller.name, checks.project(project))
        return last.id if last and (last.open or not open_only) else None

    return context.read(look)


def change(context: Context, session: str, phase: Phase, processes: tuple[int, ...] = ()) -> None:
    def decide(view: View) -> Change:
        row = own(view, context, session)
        if phase is Phase.ENDED and not row.open:
            return Change()
        stamp = context.stamp_in(row.id)
        hosts = processes or msgspec.json.decode(row.hosts, type=tuple[int, ...])
        return Change([Event(SessionChanged(row.id, phase, stamp, hosts=hosts))])

    context.write(decide)


def note(
    context: Context, text: str, session: str, *, broadcast: bool, handover: bool, mask: bool
) -> Note:
    content = Content(checks.text(text, "note"))
    content, notices = masked(content) if mask else (content, [])
    content = context.placed(content)

    def decide(view: View) -> Change[int]:
        stamp = context.stamp()
        added = note_event(own(view, context, session), stamp, stamp.time, broadcast, handover)
        return Change([Event(added, content)], result=len(view.index.memories))

    row = context.write(decide).result
    return replace(context.read(lambda view: note_visibility.as_note(view, row)), notices=notices)


def note_event(
    session: SessionRow, stamp: Stamp, at: datetime, broadcast: bool = False, handover: bool = False
) -> MemoryAdded:
    space, stamp = Space.PERSONAL, msgspec.structs.replace(stamp, session=session.id)
    scope = space, space.classification, session.project
    return MemoryAdded(
        new_id(),
        Kind.NOTE,
        *scope,
        1.0,
        at,
        stamp,
        broadcast=bool(broadcast),
        handover=bool(handover),
    )


def read_notes(context: Context, session: str, previous: bool, budget: int | None) -> Notes:
    """Oldest first. Over the budget it is the oldest that go, and they are counted."""
    room = float("inf") if budget is None else checks.count(budget, "budget", 100)

    def look(view: View) -> Notes:
        rows = note_visibility.readable(view, own(view, context, session), previous=previous)
        kept: list[Note] = []
        left = room
        for note in (note_visibility.as_note(view, row) for row in rows[::-1]):
            if (left := left - len(note.text) - NOTE_OVERHEAD) < 0:
                kept += [] if kept else [replace(note, text=note.text[: int(left) - 1] + "…")]
                break
            kept.append(note)
        return Notes(kept[::-1], len(rows) - len(kept))

    return context.read(look)


def find(view: View, session: str) -> SessionRow:
    row = view.sessions.get(checks.text(session, "session id", checks.MAX_NAME).strip().lower())
    if row is None or not is_in_sight(view, row):
        raise NotFoundError(
            f"No session has the id {checks.shown(session)}. `doxa session list` shows them."
        )
    return row


def is_in_sight(view: View, row: SessionRow) -> bool:
    """Other authors' sessions belong to the personal space."""
    sight = view.sight
    near = sight.projects is None or row.project in (None, *sight.projects)
    return near and (
        row.author == sight.agent or (Space.PERSONAL in sight.spaces and not sight.blind)
    )


def own(view: View, context: Context, session: str) -> SessionRow:
    row = find(view, session)
    if context.caller.role is not Role.OPERATOR and row.author != context.caller.name:
        raise AccessError(
            f"Session {row.id} is {row.author}'s. To follow on from it, wake with it as the parent."
        )
    return row


def describe(view: View, row: SessionRow, reader: Caller) -> Session:
    spark = note_visibility.spark(view, row)
    spark = None if spark is None or note_visibility.is_private(view, spark, reader) else spark
    return Session(
        id=row.id,
        author=row.author,
        project=row.project,
        parent=row.parent,
        started_at=view.event(row.started).structure.stamp.time,
        open=bool(row.open),
        spark=None if spark is None else note_visibility.as_note(view, spark),
    )
