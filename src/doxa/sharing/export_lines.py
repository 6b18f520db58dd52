"""Turn a ledger's events into an export's lines, with no trace of what does not go."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, assert_never

import msgspec

from doxa.core.enums import ANONYMOUS, Act, Classification, Kind, Relation, Space, Status
from doxa.core.events import (
    CaptureSwitched,
    Content,
    Event,
    KeyRotated,
    Link,
    MemberJoined,
    MemberRemoved,
    MemoryAdded,
    MemoryForgotten,
    MemoryMoved,
    MemoryRevised,
    PersonaCreated,
    Policy,
    PolicyEnded,
    ReasonForgotten,
    SessionChanged,
    SessionStarted,
    Stamp,
)
from doxa.core.progress import Report
from doxa.engine.context import Context
from doxa.formats import doxa_export
from doxa.formats.doxa_export import (
    Changed,
    Erased,
    MadeLink,
    Moved,
    Revised,
    Started,
    Stored,
    Told,
    UndoneLink,
)
from doxa.sharing import carried_statuses
from doxa.sharing.ledger_contents import LEANING, LedgerContents, ends, entries
from doxa.sharing.promote import anonymised
from doxa.view.index_entry import code
from doxa.view.view import View

_DIGESTS = dict.fromkeys(
    ("fingerprint", "archived", "document", "place")
)  # a guess at an origin can be checked


@dataclass(frozen=True)
class ExportScope:
    """What goes, by row, as it stood when the export was recorded."""

    audience: Classification
    tiers: dict[int, Classification]
    projects: dict[int, str | None]
    statuses: dict[int, Status]
    anonymous: set[Space]
    nameable: set[str | None] | None
    """The projects that the file may name. None is all."""
    all_sessions: bool

    def names(self, project: str | None) -> bool:
        return self.nameable is None or project in self.nameable

    def space(self, own: Space) -> Space:
        """What leaves for a wider audience arrives in that audience's space."""
        return Space(self.audience) if own.classification.rank > self.audience.rank else own


class ExportWriter:
    """Made under the write lock, and run after it, up to the position of that moment."""

    def __init__(self, context: Context, view: View, choice: ExportScope) -> None:
        self.ids: list[str] = []
        self.tombstones = 0
        self._context, self._choice, self._until = context, choice, view.position
        self._holdings = LedgerContents()
        self._rows: dict[str, int] = {}  # of those that have gone so far
        self._placed: list[tuple[int, str]] = []
        columns = view.index.memories
        self._spaces = columns.space.copy()
        self._anonymous = {code(space) for space in choice.anonymous}
        notes = (row for row in choice.tiers if columns.kind[row] == code(Kind.NOTE))
        noted = set() if choice.all_sessions else {view.added(row).stamp.session for row in notes}
        self._sessions = {
            each.id
            for each in view.sessions.listed(None, True, -1)
            if choice.names(each.project) and (choice.all_sessions or each.id in noted)
        }
        self._standings = carried_statuses.unexplained(
            view, choice.tiers, lambda e: self._goes(*e[:3])
        )

    def pieces(self, report: Report) -> Iterator[bytes]:
        now, count = self._context.now(), len(self._standings)
        yield doxa_export.encode(
            doxa_export.ExportHeader(
                doxa_export.FORMAT, doxa_export.VERSION, now, self._choice.audience
            )
        )
        for position, event in entries(self._context, 0, self._until):
            if line := self._line(position, event):
                count += 1
                yield doxa_export.encode(line)
            self._holdings.apply(position, event)
            report(position, self._until)
        yield from map(doxa_export.encode, self._standings)
        yield doxa_export.encode(doxa_export.End(lines=count))

    def _line(self, position: int, event: Event) -> Told | None:
        done = event.structure
        match done:
            case MemoryAdded() if (row := len(self._holdings.memories)) in self._choice.tiers:
                self._rows[done.id] = row
                self._placed.append((position, done.id))
                return self._stored(row, done, event.content)
            case MemoryAdded() | MemoryRevised():
                return self._revised(done, event)
            case MemoryMoved() if done.id in self._rows:
                return self._moved(done)
            case MemoryForgotten() if done.id in self._rows:
                return self._erased(done, event)
            case SessionStarted() if done.id in self._sessions:
                parent = done.parent if done.parent in self._sessions else None
                deed = self._deed(done.id, done.stamp)
                return Started(**deed, project=done.project, parent=parent, handle=done.handle)
            case SessionChanged() if done.id in self._sessions:
                read = bisect_right(self._placed, done.upto, key=lambda placed: placed[0])
                return Changed(
                    **self._deed(done.id, done.stamp),
                    phase=done.phase,
                    through=self._placed[read - 1][1] if read else None,
                    repeat=self._holdings.acts[done.id, done.phase, done.stamp.time],
                )
            case MemoryMoved() | MemoryForgotten() | SessionStarted() | SessionChanged():
                return None  # of a memory or a session that stays behind
            case (
                MemberJoined()
                | MemberRemoved()
                | KeyRotated()
                | PersonaCreated()
                | ReasonForgotten()
                | CaptureSwitched()
                | Policy()
                | PolicyEnded()
            ):
                return None  # these never travel
            case _:
                assert_never(done)

    def _stored(self, row: int, added: MemoryAdded, content: Content | None) -> Stored:
        choice, anonymous = self._choice, self._is_anonymous(row)
        if content and anonymous:
            content = msgspec.structs.replace(anonymised(content), **_DIGESTS)
        self.ids += [added.id] if content else []
        self.tombstones += not content
        named = choice.names(added.project) and not anonymous
        return Stored(
            **self._deed(added.id, added.stamp, anonymous=anonymous),
            **(msgspec.structs.asdict(content) if content else {}),
            **self._links(added),
            kind=added.kind,
            status=choice.statuses[row] if content else Status.FORGOTTEN,
            space=choice.space(added.space),
            classification=choice.tiers[row],
            project=added.project if named else choice.projects[row],
            confidence=added.confidence,
            at=added.at,
            expires=added.expires,
            captured=added.captured,
            broadcast=added.broadcast,
            handover=added.handover,
        )

    def _revised(self, done: MemoryAdded | MemoryRevised, event: Event) -> Revised | None:
        """An act on a memory that stays behind may have changed the links among those that go."""
        links = self._links(done)
        if not (told := [*links["links"], *links["undone"]]):
            return None
        if isinstance(done, MemoryAdded) or done.id not in self._rows:
            deed = self._deed(told[0].source, done.stamp, anonymous=True)
            return Revised(**deed, **links, act=Act.LINK)
        entire = len(told) == len(done.links) + len(done.undone)
        anonymous, content = self._hides_author(event), self._readable(event) if entire else None
        named = doxa_export.CHECKOUT if content and not anonymous else ()
        return Revised(
            **self._deed(done.id, done.stamp, anonymous=anonymous),
            **links,
            **{name: getattr(content, name) for name in named},
            act=done.act,
            reason=_reason(content),
        )

    def _moved(self, done: MemoryMoved) -> Moved | None:
        if self._is_anonymous(self._rows[done.id]) or not self._choice.names(done.project):
            return None
        repeat = self._holdings.acts[done.id, done.project, done.stamp.time]
        return Moved(**self._deed(done.id, done.stamp), project=done.project, repeat=repeat)

    def _erased(self, done: MemoryForgotten, event: Event) -> Erased:
        anonymous = self._hides_author(event)
        return Erased(
            **self._deed(done.id, done.stamp, anonymous=anonymous),
            reason=_reason(self._readable(event)),
            approved_by=() if anonymous else done.approved_by,
            sources=() if anonymous else done.sources,
        )

    def _deed(self, subject: str, stamp: Stamp, *, anonymous: bool = False) -> dict[str, Any]:
        return {
            "id": subject,
            "author": ANONYMOUS if anonymous else stamp.author,
            "role": stamp.role,
            "recorded_at": stamp.time,
            "session": stamp.session if stamp.session in self._sessions and not anonymous else None,
        }

    def _links(self, done: MemoryAdded | MemoryRevised) -> dict[str, Any]:
        held, made, undone = self._holdings, [], []
        for link in filter(self._is_told, done.links):
            made.append(
                MadeLink(**_fields(link), repeat=len(held.made_at(ends(link), done.stamp.time)))
            )
        for link in filter(self._is_told, done.undone):
            if time := held.made.get(ends(link), {}).get(link.since):
                repeat = held.made_at(ends(link), time).index(link.since)
                undone.append(UndoneLink(**_fields(link), made_at=time, repeat=repeat))
        return {"links": tuple(made), "undone": tuple(undone)}

    def _is_told(self, link: Link) -> bool:
        source, target = (self._rows.get(end, -1) for end in (link.source, link.target))
        return self._goes(source, link.relation, target)

    def _goes(self, source: int, relation: Relation, target: int) -> bool:
        """What has lost its project cannot lean on a memory that has kept one."""
        projects = self._choice.projects
        if source not in projects or target not in projects:
            return False
        return not (relation in LEANING and self._is_anonymous(source) and projects[target])

    def _is_anonymous(self, row: int) -> bool:
        return self._spaces[row] in self._anonymous

    def _hides_author(self, event: Event) -> bool:
        return Space(event.audience) in self._choice.anonymous

    def _readable(self, event: Event) -> Content | None:
        """A memory's tier says nothing of the words that were later written about it."""
        return event.content if event.audience.rank <= self._choice.audience.rank else None


def _reason(content: Content | None) -> str | None:
    return content.text if content and content.text else None


def _fields(link: Link) -> dict[str, Any]:
    return {
        name: getattr(link, name) for name in ("source", "relation", "target", "reason", "claim")
    }
