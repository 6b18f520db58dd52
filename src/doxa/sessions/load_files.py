"""Load sessions that were written to files."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from doxa.core import checks
from doxa.core.enums import Phase
from doxa.core.events import Content, Event
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.mask_secrets import masked
from doxa.engine.rules import note_visibility
from doxa.sessions.notes import HostSession, change, note_event, own, start
from doxa.view.sessions import SessionRow
from doxa.view.view import View

if TYPE_CHECKING:
    from doxa.formats.tur import SessionFile


class Loaded(NamedTuple):
    session: str
    added: int
    known: int


def load_sessions(
    context: Context, files: Iterable["SessionFile"], project: str | None
) -> Iterator[Loaded]:
    """Parents first. Loading again adds only new notes."""
    waiting = {each.id: each for each in files}
    while waiting:
        ready = [each for each in waiting.values() if each.parent not in waiting]
        for each in ready or list(waiting.values())[:1]:  # a cycle is broken anywhere
            yield _load(context, waiting.pop(each.id), project)


def _load(context: Context, read: "SessionFile", project: str | None) -> Loaded:
    def host(name: str) -> HostSession:
        return HostSession(f"file {project} {name}")

    def known(view: View, name: str | None) -> SessionRow | None:
        return (
            view.sessions.get(name) or view.sessions.by_handle(host(name).handle) if name else None
        )

    held, parent = context.read(lambda view: (known(view, read.id), known(view, read.parent)))
    if held and held.id == read.id:  # it was exported from here, and the ledger knows better
        return Loaded(read.id, 0, len(read.notes))
    count = context.read(lambda view: len(list(_missing(view, held, read))))
    if held and not count:
        return Loaded(held.id, count, len(read.notes) - count)
    session = start(context, project, parent and parent.id, host(read.id), inherit=False)

    def decide(view: View) -> Change:
        row, stamp = own(view, context, session), context.stamp()
        return Change(
            [
                Event(note_event(row, stamp, at or stamp.time, handover=last), content)
                for content, at, last in _missing(view, row, read)
            ]
        )

    context.write(decide)
    change(context, session, Phase.ENDED)
    return Loaded(session, count, len(read.notes) - count)


def _missing(
    view: View, row: SessionRow | None, read: "SessionFile"
) -> Iterator[tuple[Content, datetime | None, bool]]:
    """Each note that the session lacks, with its time and whether it is the last."""
    held = Counter(
        note_visibility.as_note(view, each).text
        for each in (note_visibility.written_in(view, row) if row else ())
    )
    for place, (at, text) in enumerate(read.notes, 1):
        content, _ = masked(Content(checks.text(text, "note")))
        held[content.text] -= 1
        if held[content.text] < 0:
            yield content, at and checks.moment(at, "timestamp"), place == len(read.notes)
