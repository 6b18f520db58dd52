"""What every verb works with. Each read and write passes the access check here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from doxa.checkout.checkout import Checkout
from doxa.core import checks
from doxa.core.enums import Act, Classification, Relation
from doxa.core.events import Content, Event, ImportStarted, Link, MemoryRevised, Stamp
from doxa.core.records.memory import Caller
from doxa.core.settings import Settings
from doxa.engine.change import Change, Written
from doxa.engine.open_persona import Persona
from doxa.engine.persona_pool import PersonaPool, is_user
from doxa.engine.rules.access import Access
from doxa.engine.rules.event_audience import addressed
from doxa.engine.rules.expiry import lapsed
from doxa.engine.rules.space_policy import check_replicable
from doxa.engine.store import Store
from doxa.models.embedder import Embedder
from doxa.models.reader import Reader
from doxa.models.reranker import Reranker
from doxa.models.stance import StanceModel
from doxa.view.view import View

Result = TypeVar("Result")


@dataclass(frozen=True)
class Context:
    store: Store
    persona: Persona
    caller: Caller
    settings: Settings
    embedder: Embedder
    stance: StanceModel
    reranker: Reranker
    reader: Reader
    clock: Callable[[], datetime]
    personas: PersonaPool
    common: str | None = None
    """The persona that a user's searches also read."""
    session: str | None = None
    verb: str | None = None
    """Of a call that can wait in the queue."""
    approved: bool = False
    batch: Event | None = None
    """The start of the import under way. It is appended with the first change, if there is one."""
    guarded: bool = True
    replaying: bool = False
    """It writes another store's history, which says for itself what expired."""
    patience: float | None = None
    """For a write that rides on a read: how many seconds it may wait for other writes."""
    checkout: Checkout | None = None
    """Where the caller works, if anchors and branches are to be checked."""

    def read(self, look: Callable[[View], Result]) -> Result:
        """Call `look` on a view that shows only what the caller may see, as it stands now."""
        return self.persona.read(lambda view: self._within_sight(view, look, reading=True))

    def write(self, decide: Callable[[View], Change[Result]]) -> Written[Result]:
        """Append the change that `decide` makes of that view, if the caller may.

        `decide` runs under the write lock, and may run more than once.
        """

        def checked(view: View) -> Change[Result]:
            change = decide(view)
            if self.guarded:
                self.access(view).check_events(change.events)
            change = self._in_batch(view, change)
            if self.store.replicated:
                check_replicable(self.settings, change.events)
            return replace(change, events=addressed(view, change.events, divide=not change.placed))

        # What reads already show must be so before anything is decided on it.
        if self.guarded and not self.replaying:
            self.record_expiries()
        return self.persona.write(
            lambda view: self._within_sight(view, checked), self.stamp(), self.patience
        )

    def record_expiries(self, most: int | None = None) -> int:
        """Put into the ledger that memories have run out, in one event. Return how many."""
        upkeep = replace(self, guarded=False, batch=None)

        def due(view: View) -> list[int]:
            rows = lapsed(view, self.now())
            return self.in_reach(view, rows)[:most] if rows else []

        def decide(view: View) -> Change[int]:
            ids = [view.id(row) for row in due(view)]
            marks = tuple(Link(each, Relation.EXPIRED, each) for each in ids)
            revised = (MemoryRevised(i, Act.EXPIRE, upkeep.stamp_in(None), marks) for i in ids[:1])
            return Change(list(map(Event, revised)), result=len(ids))

        return upkeep.write(decide).result if upkeep.read(due) else 0

    def in_reach(self, view: View, rows: Iterable[int]) -> list[int]:
        """For upkeep, which must go on for a member who can share nothing."""
        if view.team.roster.may_share(self.store.founding_key().signer):
            return list(rows)
        return [r for r in rows if view.added(r).space.classification is Classification.PERSONAL]

    def access(self, view: View) -> Access:
        return Access(view, self.caller, self.now(), self.verb, self.approved)

    def check_passport(self) -> None:
        """Refuse a caller whose passport has been revoked, replaced or left to expire."""
        if self.caller.passport:  # without one no view is needed, and the store may be damaged
            self.persona.read(lambda view: self.access(view).check_passport())

    def in_persona(self, name: str, common: str | None = None) -> "Context":
        """A passport and a session belong to one persona, so they stay behind."""
        if name == self.persona.name:
            return replace(self, session=None)
        persona, caller = self.personas.open(name), replace(self.caller, passport=None)
        return replace(self, persona=persona, caller=caller, session=None, common=common)

    def other_folders(self) -> list[Path]:
        """Of the personas that store-wide work reaches too. From a user's handle, none."""
        own = self.store.folder(self.persona.name)
        others = [] if is_user(self.persona.name) else self.store.known_folders()
        return [folder for folder in others if folder != own]

    def unguarded(self) -> "Context":
        """For Doxa's own work on the way, such as upkeep. The caller must see nothing of it."""
        return replace(self, guarded=False)

    def now(self) -> datetime:
        return checks.moment(self.clock(), "The clock's time")

    def stamp(self) -> Stamp:
        return self.stamp_in(self.session)

    def stamp_in(self, session: str | None) -> Stamp:
        return Stamp(self.caller.name, self.caller.role, self.now(), session, self.batch_id)

    @property
    def batch_id(self) -> str | None:
        started = self.batch and self.batch.structure
        return started.id if isinstance(started, ImportStarted) else None

    def _in_batch(self, view: View, change: Change[Result]) -> Change[Result]:
        if (
            self.batch
            and change.events
            and not view.policies.get(ImportStarted, self.batch_id or "")
        ):
            return replace(change, events=[*change.events, self.batch])
        return change

    def _within_sight(
        self, view: View, look: Callable[[View], Result], *, reading: bool = False
    ) -> Result:
        if not self.guarded:
            return look(view)
        access = self.access(view)
        sight = access.sight(self.settings)._replace(
            lapsed=lapsed(view, access.now) if reading else (),
            withheld=self.checkout.withheld(view) if self.checkout else (),
        )
        with view.seen_with(sight, self.checkout):
            return look(view)

    def placed(self, said: Content) -> Content:
        """A note or a turn, with the branch and the commit that its traces will have."""
        return self.checkout.placed(said, anchored=False) if self.checkout else said

    def checkout_of(self, project: str | None) -> Checkout | None:
        """The caller's, if that project's memories are about it."""
        return (
            self.checkout
            if self.checkout and project and project == self.checkout.project
            else None
        )
