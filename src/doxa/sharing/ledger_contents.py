"""What a ledger holds, by the names that an export uses: ids and times, and never positions."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from operator import methodcaller
from typing import TypeAlias

from doxa.core.enums import Kind, Relation, Space
from doxa.core.events import (
    Event,
    Link,
    MemoryAdded,
    MemoryForgotten,
    MemoryMoved,
    MemoryRevised,
    PolicyEnded,
    SessionChanged,
    SessionStarted,
)
from doxa.engine.context import Context
from doxa.formats.doxa_export import MadeLink
from doxa.ledger.port import PAGE

Ends: TypeAlias = tuple[str, Relation, str, tuple[int, int] | None]

LEANING = Relation.DEPENDS_ON, Relation.REFINES, Relation.SUPPORTS, Relation.ANSWERS


def ends(link: Link | MadeLink) -> Ends:
    return link.source, link.relation, link.target, link.claim


def entries(context: Context, after: int, until: int) -> Iterator[tuple[int, Event]]:
    """A stretch of the ledger, by position. Nothing is held between one page and the next."""
    for start in range(after, until, PAGE):
        yield from context.persona.read(methodcaller("events", start, min(start + PAGE, until)))


@dataclass(slots=True)
class Held:
    position: int
    kind: Kind
    space: Space
    project: str | None
    wordless: bool
    batch: str | None
    forgotten: bool = False


class LedgerContents:
    """It keeps no words. A load applies what it plans to append, so a dry run needs no ledger."""

    def __init__(self) -> None:
        self.position = 0
        self.memories: dict[str, Held] = {}
        self.sessions: set[str] = set()
        self.buried: set[str] = set()
        self.unloaded: set[str] = set()
        """Those that were erased only because their import was undone."""
        self.acts: Counter[tuple[str, str | None, datetime]] = Counter()
        """Moves by their project, and changes of a session by their phase."""
        self.made: dict[Ends, dict[int, datetime]] = {}
        """Every position at which a link was made, with its time."""
        self._ended: set[tuple[Ends, int]] = set()
        self._heirs: dict[str, dict[tuple[Ends, int], str]] = defaultdict(dict)
        self._reinforcements: Counter[str] = Counter()
        self._just_forgotten: list[MemoryForgotten] = []

    def apply(self, position: int, event: Event) -> None:
        self.position, done = position, event.structure
        match done:
            case MemoryAdded():
                scope = done.kind, done.space, done.project
                self.memories[done.id] = Held(
                    position, *scope, event.content is None, done.stamp.batch
                )
            case MemoryMoved():
                self.memories[done.id].project = done.project
                self.acts[done.id, done.project, done.stamp.time] += 1
            case MemoryForgotten():
                self._forget(done)
            case SessionStarted():
                self.sessions.add(done.id)
            case SessionChanged():
                self.acts[done.id, done.phase, done.stamp.time] += 1
            case PolicyEnded():
                self.unloaded.update(
                    each.id
                    for each in self._just_forgotten
                    if each.stamp == done.stamp and self.memories[each.id].batch == done.id
                )
        if not isinstance(done, MemoryForgotten):
            self._just_forgotten.clear()
        if isinstance(done, MemoryAdded | MemoryRevised):
            self._amend(position, done)

    def made_at(self, link: Ends, time: datetime) -> list[int]:
        return [since for since, when in self.made.get(link, {}).items() if when == time]

    def in_force(self, link: Ends, since: int) -> bool:
        return since in self.made.get(link, ()) and (link, since) not in self._ended

    def make(self, link: Ends, position: int, time: datetime) -> None:
        if position not in self.made.setdefault(link, {}):
            self.made[link][position] = time
            if pair := _succession(link):
                self._heirs[pair[0]][link, position] = pair[1]
                self._reinforcements[link[2]] += link[1] is Relation.REINFORCES

    def undo(self, link: Ends, since: int) -> None:
        if self.in_force(link, since):
            self._ended.add((link, since))
            if pair := _succession(link):
                del self._heirs[pair[0]][link, since]
                self._reinforcements[link[2]] -= link[1] is Relation.REINFORCES

    def would_tangle(self, link: Ends) -> bool:
        """Heirs form no circle, and a reinforcement has one original, which is no reinforcement."""
        source, relation, target, _ = link
        if relation is Relation.REINFORCES and (
            self._reinforcements[source] or self._reinforcing(source) or self._reinforcing(target)
        ):
            return True
        if not (pair := _succession(link)):
            return False
        reached, waiting = {pair[1]}, [pair[1]]
        while waiting:
            new = set(self._heirs.get(waiting.pop(), {}).values()) - reached
            reached |= new
            waiting += new
        return pair[0] in reached

    def _amend(self, position: int, done: MemoryAdded | MemoryRevised) -> None:
        for link in done.undone:
            self.undo(ends(link), link.since)
        for link in done.links:
            self.make(ends(link), position, done.stamp.time)

    def _reinforcing(self, memory_id: str) -> list[tuple[Ends, int]]:
        return [
            made for made in self._heirs.get(memory_id, ()) if made[0][1] is Relation.REINFORCES
        ]

    def _forget(self, done: MemoryForgotten) -> None:
        held = self.memories[done.id]
        held.wordless = held.forgotten = True
        self.buried.update(done.sources)
        self._just_forgotten.append(done)
        for link, since in self._reinforcing(done.id):
            self.undo(link, since)


def _succession(link: Ends) -> tuple[str, str] | None:
    """A memory and the heir that this link gives it."""
    source, relation, target, _ = link
    return {Relation.SUPERSEDES: (target, source), Relation.REINFORCES: (source, target)}.get(
        relation
    )
