"""Turn an export's lines into events that this ledger lacks, and that cannot harm it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from doxa.core.enums import CLAIMS, Act, Kind, Relation, Space
from doxa.core.errors import InputError
from doxa.core.events import (
    Content,
    Event,
    Link,
    MemoryAdded,
    MemoryForgotten,
    MemoryMoved,
    MemoryRevised,
    SessionChanged,
    SessionStarted,
    Stamp,
    Structure,
)
from doxa.core.records.imports import Skipped
from doxa.engine.rules.link_changes import CONFLICTS
from doxa.engine.rules.space_policy import tier_in
from doxa.forget.rules import erasure
from doxa.formats.doxa_export import (
    CHECKOUT,
    Changed,
    Erased,
    MadeLink,
    Moved,
    Revised,
    Started,
    Stored,
    Told,
)
from doxa.sharing.ledger_contents import LEANING, LedgerContents, ends

EARLIEST = datetime(1970, 1, 2, tzinfo=UTC)
SKEW = timedelta(days=1)  # by which another machine's clock may be ahead

_MARKS = frozenset(list(Relation)[list(Relation).index(Relation.OUTRIGHT) :])
_HEIRS = Relation.SUPERSEDES, Relation.REINFORCES


@dataclass
class Validated:
    """What one batch of lines comes to."""

    events: list[Event] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[Skipped] = field(default_factory=list)
    still_held: list[str] = field(default_factory=list)


@dataclass
class LoadState:
    """What the file has shown up to now."""

    ids: set[str] = field(default_factory=set)
    buried: set[str] = field(default_factory=set)
    """What its own store took in from these places afterwards was meant to be kept."""
    strangers: dict[Space, set[str]] = field(default_factory=lambda: {s: set() for s in Space})
    """The claims here that it has not named, and so has never been judged against."""


class ExportValidator:
    """For one batch."""

    def __init__(self, holdings: LedgerContents, file: LoadState, own: Stamp) -> None:
        self._held, self._file, self._own = holdings, file, own
        self._done = Validated()
        self._number = 0
        self._unjudged: list[str] = []

    def vet(self, lines: Iterable[tuple[int, Told]]) -> Validated:
        for self._number, line in lines:
            try:
                self._take(line, self._stamp(line))
            except InputError as error:
                self._complain(str(error))
        if marks := tuple(Link(each, Relation.UNJUDGED, each) for each in self._unjudged):
            self._append(MemoryRevised(marks[0].source, Act.AUDIT, self._own, marks))
        return self._done

    def _take(self, line: Told, stamp: Stamp) -> None:
        match line:
            case Stored() if line.id in self._held.memories:
                forgotten = line.text and self._held.memories[line.id].wordless
                self._done.counts["forgotten" if forgotten else "known"] += bool(line.text)
                self._revise(line, Act.LINK, stamp)  # an earlier file may have lacked some links
            case Stored():
                self._store(line, stamp)
            case Revised():
                self._revise(line, line.act, stamp)
            case Moved() if self._is_new(line, line.project, self._held.memories):
                self._change(MemoryMoved(line.id, line.project, stamp))
            case Erased():
                self._erase(line, stamp)
            case Started() if line.id not in self._held.sessions:
                self._start(line, stamp)
            case Changed() if self._is_new(line, line.phase, self._held.sessions):
                read = self._held.memories.get(line.through or "")
                self._change(
                    SessionChanged(line.id, line.phase, stamp, read.position if read else 0)
                )

    def _stamp(self, line: Told) -> Stamp:
        if not EARLIEST <= line.recorded_at <= self._own.time + SKEW:
            raise InputError(
                f"It was recorded on {line.recorded_at.date()}, before 1970 or in the future."
            )
        session = line.session if line.session in self._held.sessions else None
        if isinstance(line, Started):
            session = line.id
        elif isinstance(line, Stored) and line.kind is Kind.NOTE and session != line.session:
            raise InputError(f"It is a note of the session {line.session}, which is missing.")
        return Stamp(line.author, line.role, line.recorded_at, session, self._own.batch)

    def _store(self, line: Stored, stamp: Stamp) -> None:
        tier_in(line.space, line.classification)
        for link in line.links:
            if _decides(link, line.id) and (fault := self._fault(link, line)):
                raise InputError(f"It cannot stand without its link: {fault}")
        content = content_of(line)
        if content and self._was_forgotten(line, content):
            content = None
            self._done.counts["forgotten"] += 1
        else:
            self._done.counts["added" if content else "tombstones"] += 1
        links, undone = self._links(line)
        scope = line.kind, line.space, line.classification, line.project
        flags = line.captured, line.expires, line.broadcast, line.handover
        self._append(
            MemoryAdded(line.id, *scope, line.confidence, line.at, stamp, links, undone, *flags),
            content,
        )
        repeats = any(link[:2] == (line.id, Relation.REINFORCES) for link in map(ends, links))
        if content and line.kind in CLAIMS and self._file.strangers[line.space] and not repeats:
            self._unjudged.append(line.id)

    def _was_forgotten(self, line: Stored, content: Content) -> bool:
        """Under another id: from the same place, or as what it says again."""
        sources = [line.id, content.archived]
        if content.place:
            sources += erasure.graves(content, line.project, by_line=True)
        elif line.kind is Kind.TURN:
            at = None if line.at == line.recorded_at else line.at
            sources += erasure.sources(content, line.project, at)
        originals = (
            self._held.memories[link.target]
            for link in line.links
            if (link.source, link.relation) == (line.id, Relation.REINFORCES)
        )
        buried = self._held.buried.intersection(sources) - self._file.buried
        return bool(buried) or any(each.forgotten for each in originals)

    def _revise(self, line: Stored | Revised, act: Act, stamp: Stamp) -> None:
        links, undone = self._links(line)
        if links or undone:
            held = self._held.memories.get(line.id)
            subject = line.id if held else (links + undone)[0].source
            content = None
            if isinstance(line, Revised) and held and not held.wordless:
                content = _content_of_act(line)
            self._change(MemoryRevised(subject, act, stamp, links, undone), content)

    def _erase(self, line: Erased, stamp: Stamp) -> None:
        """A file never erases what this store holds."""
        if (held := self._held.memories.get(line.id)) is None:
            raise InputError(f"It is about {line.id}, which is missing.")
        self._file.buried.update(line.sources)
        if not held.wordless:
            self._done.still_held.append(line.id)
        elif not (held.forgotten and self._held.buried.issuperset(line.sources)):
            forgotten = MemoryForgotten(line.id, stamp, line.approved_by, line.sources)
            reason = Content(line.reason) if line.reason and not held.forgotten else None
            self._change(forgotten, reason, (held.position,))

    def _start(self, line: Started, stamp: Stamp) -> None:
        parent = line.parent if line.parent in self._held.sessions else None
        if parent != line.parent:
            self._complain(f"It was loaded without its parent {line.parent}, which is missing.")
        self._done.counts["sessions"] += 1
        self._append(SessionStarted(line.id, line.project, parent, stamp, line.handle))

    def _is_new(self, line: Moved | Changed, what: str | None, known: Iterable[str]) -> bool:
        if line.id not in known:
            raise InputError(f"It is about {line.id}, which is missing.")
        return self._held.acts[line.id, what, line.recorded_at] == line.repeat

    def _links(self, line: Stored | Revised) -> tuple[tuple[Link, ...], tuple[Link, ...]]:
        """Those that it makes and undoes here. Each takes effect before the next is looked at."""
        held, time = self._held, line.recorded_at
        new = [each for each in line.links if len(held.made_at(ends(each), time)) == each.repeat]
        made, undone = [], []
        for old in line.undone:
            for since in held.made_at(ends(old), old.made_at)[old.repeat : old.repeat + 1]:
                if held.in_force(ends(old), since):
                    held.undo(ends(old), since)
                    undone.append(Link(*ends(old)[:3], old.reason, since, old.claim))
        for link in dict.fromkeys(new):
            if fault := self._fault(link, line):
                self._complain(f"A link was left out: {fault}")
            else:
                held.make(ends(link), held.position + 1, time)
                made.append(Link(*ends(link)[:3], link.reason, claim=link.claim))
        return tuple(made), tuple(undone)

    def _fault(self, link: MadeLink, line: Stored | Revised) -> str | None:
        source, relation, target, _ = ends(link)
        own = line if isinstance(line, Stored) else None
        one, other = (
            self._held.memories.get(end) or (own if end == line.id else None)
            for end in (source, target)
        )
        said = f"{source} {relation} {target}"
        if one is None or other is None:
            return f"{said}, and {target if one else source} is missing."
        if _is_malformed(link, line):
            return f"{said} is not a link that such a line can make."
        stricter = other.space.classification.rank > one.space.classification.rank
        buried = any(getattr(end, "wordless", False) for end in (one, other))
        elsewhere = other.project not in (None, one.project) and not buried
        if (
            (relation in LEANING and elsewhere)
            or (relation in (*LEANING, Relation.FORMED_FROM) and stricter)
            or (relation in (*_HEIRS, Relation.OUTDATES) and one.space is not other.space)
        ):
            return f"{said}, which lies in a space or project out of its sight."
        if self._held.would_tangle(ends(link)):
            return f"{said} would make a circle, or reinforce a reinforcement."
        return None

    def _change(
        self, structure: Structure, content: Content | None = None, erases: tuple[int, ...] = ()
    ) -> None:
        self._done.counts["changes"] += 1
        self._append(structure, content, erases)

    def _append(
        self, structure: Structure, content: Content | None = None, erases: tuple[int, ...] = ()
    ) -> None:
        self._done.events.append(event := Event(structure, content, erases))
        self._held.apply(self._held.position + 1, event)

    def _complain(self, reason: str) -> None:
        self._done.problems.append(Skipped(self._number, reason))


def content_of(line: Stored) -> Content | None:
    fields = Content.__struct_fields__
    return Content(*(getattr(line, name) for name in fields)) if line.text else None


def _content_of_act(line: Revised) -> Content | None:
    checkout = {name: getattr(line, name) for name in CHECKOUT}
    return Content(line.reason or "", **checkout) if line.reason or line.commit else None


def _decides(link: MadeLink, memory_id: str) -> bool:
    """Without such a link, a memory that has fallen could stand as current."""
    if link.relation in (Relation.SUPERSEDES, Relation.OUTDATES):
        return link.target == memory_id
    return link.source == memory_id and link.relation in (Relation.DEPENDS_ON, Relation.REINFORCES)


def _is_malformed(link: MadeLink, line: Stored | Revised) -> bool:
    source, relation, target, _ = ends(link)
    if (relation is Relation.OUTDATES) != bool(link.claim):
        return True
    if relation in (
        Relation.REFUTED,
        Relation.OBJECTED,
    ):  # the line's words are shown as its reason
        return not (isinstance(line, Revised) and source == target == line.id)
    if relation in _MARKS:
        return source != target or relation is Relation.FORGOTTEN
    return source == target and relation in (*CONFLICTS, Relation.REINFORCES)
