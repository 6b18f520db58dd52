"""What a forget takes, and who may ask for it."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from enum import Enum, auto

import msgspec
import numpy as np

from doxa.core.enums import Kind, Level, Reason, Relation, Space, Status
from doxa.core.errors import AccessError
from doxa.core.events import Content, Event, MemoryAdded, MemoryForgotten, Stamp
from doxa.core.settings import Settings
from doxa.engine.rules.access import Access
from doxa.engine.rules.filters import marked
from doxa.engine.rules.note_visibility import is_private
from doxa.forget.rules.copies import holds, phrase
from doxa.text.subjects import row_cells
from doxa.view.index_entry import among, code, label, wording
from doxa.view.view import View

MESSAGE = "message-"  # starts the fingerprint of a turn that came as a chat message
CHECK_DIGITS = 5  # hexadecimal: one other line in a million, of the same length, shares them


@dataclass(frozen=True)
class Criteria:
    """A memory must meet them all. A project's forget spares global memory."""

    project: str | None
    all_projects: bool
    spaces: tuple[Space, ...]
    kinds: tuple[Kind, ...]
    tags: tuple[str, ...]
    author: str | None
    since: datetime | None
    until: datetime | None
    matching: str | None
    conversation: str | None


@dataclass(frozen=True)
class Grounds:
    """What the stricter spaces ask of a forget."""

    reason: str | None = None
    approved_by: tuple[str, ...] = ()
    override: bool = False


class Reach(Enum):
    """What a forget also takes when it syncs: repeats, amendments and traces of its memory."""

    ITSELF = auto()
    UNSEEN_COPIES = auto()
    """Those that this machine does not have, and so could not list in a receipt."""
    ALL_COPIES = auto()


def chosen(access: Access, criteria: Criteria) -> list[int]:
    """Whatever their status, and notes and observations too."""
    view, columns = access.view, access.view.index.memories
    mask = view.in_sight & (columns.passages > 0)
    if not criteria.all_projects:
        mask &= columns.project == view.number(criteria.project)
    for column, words in (("space", criteria.spaces), ("kind", criteria.kinds or tuple(Kind))):
        mask &= among(columns[column], words)
    if criteria.author is not None:
        mask &= columns.author == view.number(criteria.author)
    mask &= columns.at >= (criteria.since.timestamp() if criteria.since else -np.inf)
    mask &= columns.at <= (criteria.until.timestamp() if criteria.until else np.inf)
    if criteria.conversation is not None:
        said = columns.conversation == label("conversation", criteria.conversation)
        [observed] = view.index.holders([label("correlation", criteria.conversation)])
        mask &= said | marked(observed, len(mask))
    for rows in view.index.holders([label("tag", tag) for tag in criteria.tags]):
        mask &= marked(rows, len(mask))
    found = [
        row for row in np.flatnonzero(mask).tolist() if not is_private(view, row, access.caller)
    ]
    if criteria.matching is None:
        return found
    sought = phrase(criteria.matching, whole=False)
    return [row for row in found if holds(view.content(row), sought)]


def with_wordings(view: View, rows: Iterable[int]) -> list[int]:
    """A reinforcement says the same, so it goes with what it reinforces."""
    every = (each for row in rows for each in view.beliefs.wordings(row))
    return [row for row in dict.fromkeys(every) if view.index.memories.passages[row]]


def check_policy(
    access: Access, rows: Sequence[int], grounds: Grounds, settings: Settings, *, wide: bool
) -> None:
    """All of them may go, or none does."""
    view, columns = access.view, access.view.index.memories
    spaces = [space for space in Space if code(space) in columns.space[rows]]
    if access.rights and not access.approved:
        _check_agent(access, rows, spaces, grounds, wide=wide)
    if Space.CRISIS in spaces:
        if access.rights:
            raise AccessError("Only the operator changes the crisis space.")
        if not (grounds.override and grounds.reason):
            raise AccessError(
                "The crisis space forgets only by an override with a reason. Nothing was forgotten."
            )
    quorum = settings.spaces.community.quorum
    if (
        Space.COMMUNITY in spaces
        and len({name.casefold() for name in grounds.approved_by}) < quorum
    ):
        example = next(row for row in rows if columns.space[row] == code(Space.COMMUNITY))
        raise AccessError(
            f"{view.id(example)} is the community's, which forgets only on the group's approval. "
            f"Name at least {quorum} who approved, or leave that space out. Nothing was forgotten."
        )


def events(
    view: View,
    rows: Sequence[int],
    grounds: Grounds,
    stamp: Stamp,
    *,
    bury: bool = True,
    reach: Reach = Reach.ITSELF,
) -> Iterator[Event]:
    """Each erases a memory's content, and the reasons that were given for acts on it."""
    reason = Content(grounds.reason) if grounds.reason else None
    reinforcements, going = view.beliefs.table.reinforcement, set(rows)
    for row in sorted(rows, key=lambda row: not reinforcements[row]):
        added, content = view.added(row), view.content(row) or Content("")
        origins = _origins(added, content) if bury else []
        approvers = grounds.approved_by if added.space is Space.COMMUNITY else ()
        erases = int(view.index.memories.position[row]), *view.policies.reasons(added.id)
        known = _known_copies(view, row) - going if reach is Reach.UNSEEN_COPIES else ()
        spared = None if reach is Reach.ITSELF else tuple(map(view.id, sorted(known)))
        forgotten = MemoryForgotten(added.id, stamp, approvers, tuple(origins), spared)
        yield Event(forgotten, reason, erases)


def made_from(view: View, row: int) -> Iterator[int]:
    """A memory's amendments, disputed or not, and the traces that were formed from it.

    For a trace, also the others from its source, since two machines may each have read that.
    """
    links = view.links(view.position)
    edges = links.ever_into(row, Relation.FORMED_FROM, Relation.SUPERSEDES, Relation.CONTRADICTS)
    for source in links.out(row, Relation.FORMED_FROM) if view.index.memories.captured[row] else ():
        edges += links.into(source.target, Relation.FORMED_FROM)
    for edge in edges:
        if (made := view.row_at(edge.since)) is not None:
            formed = edge.relation is Relation.FORMED_FROM and view.index.memories.captured[made]
            if formed or edge.reason is Reason.AMENDED:
                yield made


def _known_copies(view: View, row: int) -> set[int]:
    repeats = view.links(view.position).ever_into(row, Relation.REINFORCES)
    return {*made_from(view, row), *(edge.source for edge in repeats)}


def sources(content: Content, project: str | None, at: datetime | None) -> list[str]:
    """Digests by which a turn or an imported statement is known if it is imported again."""
    when = at and at.replace(tzinfo=None)
    places: list[tuple[object, ...]] = []
    if content.place:
        places += [_text_check(content, project), ("named", content.place)]
    elif content.ref is not None:  # a ref such as "3" means little outside its project or its time
        places.append(("ref", content.conversation, content.ref, project))
        places += [("dated ref", content.conversation, content.ref, when)] if when else []
    elif content.fingerprint and when and when.time() != time.min:  # a file's line, with no ref
        places.append(("said", content.conversation, content.speaker, when, project))
    return list(map(_digest, places))


def graves(content: Content, project: str | None, *, by_line: bool) -> list[str]:
    """The digests that would show an imported statement to have been forgotten.

    `by_line`: its place is only a position in its file, which another statement may take.
    """
    check, named = sources(content, project, None)
    format_1 = [  # these tombstones have no check of the text
        ("place", content.place),
        ("piece", content.document, content.heading, len(content.text)),
    ]
    return [check, *([] if by_line else [named]), *map(_digest, format_1)]


def overheard(content: Content) -> str:
    """A captured turn has no ref, yet its transcript may be imported later."""
    return _digest(("heard", content.conversation, content.speaker, len(content.text.strip())))


def message_source(content: Content, project: str | None) -> str:
    """A chat message has no ref, yet its history may be sent again."""
    return _digest((MESSAGE, content.conversation, content.speaker, _text_check(content, project)))


def _origins(added: MemoryAdded, content: Content) -> list[str]:
    found = [content.archived] if content.archived else []
    if added.kind is Kind.TURN and (content.fingerprint or "").startswith(MESSAGE):
        found.append(message_source(content, added.project))
    elif added.kind is Kind.TURN or content.place:
        found += sources(content, added.project, None if added.at == added.stamp.time else added.at)
    return [*found, overheard(content)] if added.kind is Kind.TURN and added.captured else found


def _text_check(content: Content, project: str | None) -> tuple[object, ...]:
    """Enough to tell a line from its neighbours, and too little to give its words."""
    said, cells = wording(content.text), row_cells(content)
    return "text", project, len(said), _digest((said, sorted(cells.items())))[:CHECK_DIGITS]


def _digest(place: tuple[object, ...]) -> str:
    return hashlib.sha256(msgspec.json.encode(place)).hexdigest()[:32]


def _check_agent(
    access: Access, rows: Sequence[int], spaces: list[Space], grounds: Grounds, *, wide: bool
) -> None:
    """By itself, an agent forgets only its own personal memories, and only by id."""
    view, columns, rights = access.view, access.view.index.memories, access.rights
    if grounds.approved_by or grounds.override:
        raise AccessError("Only the operator can record a group's approval, or override.")
    if Space.CRISIS in spaces or not rights:
        return
    governing = among(columns.kind[rows], (Kind.AXIOM, Kind.CONSTITUTION))
    governing &= ~columns.staged[[view.beliefs.original(row) for row in rows]]
    if governing.any():
        access.need_operator("Forgetting part of the constitution", spaces, afresh=True)
    if Space.COMMUNITY in spaces:
        access.need_operator("Forgetting in the community space", spaces, afresh=True)
    own = columns.author[rows] == view.number(access.caller.name)
    if wide or not own.all() or Space.PUBLIC in spaces or rights.level is Level.A0:
        named = (view.name(number) for number in set(columns.project[rows].tolist()))
        outside = not all(map(access.reaches, named))
        access.need_operator("This forget", spaces, afresh=outside or not rows)
        return
    for row in rows:
        if view.beliefs.status(row) is not Status.QUARANTINED:
            access.check_writing(Space.PERSONAL, view.name(columns.project[row]))
