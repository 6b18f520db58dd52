"""Seed the crisis space and read it, straight from the ledger."""

from contextlib import closing, suppress
from datetime import datetime
from importlib.resources import files

from doxa.core import checks
from doxa.core.enums import Kind, Role, Space, Surface
from doxa.core.errors import DoxaError, IntegrityError, NotFoundError, StorageError
from doxa.core.events import (
    Content,
    CrisisSeeded,
    Event,
    MemoryAdded,
    PersonaCreated,
    Stamp,
    new_id,
)
from doxa.core.records.crisis import Runbook, Runbooks
from doxa.core.settings import Settings
from doxa.engine.store import Store, StoreLocation
from doxa.recovery.salvage_reader import Kept, SalvageReader

PREFIX = "runbook/"
SHIPPED = (
    "lost-key",
    "damaged-ledger",
    "leaked-secret",
    "unreachable-database",
    "cold-start",
    "emergency-contacts",
)


def shipped(name: str) -> str:
    return (files("doxa") / "runbooks" / f"{name}.txt").read_text(encoding="utf-8").strip()


def read(
    site: StoreLocation, persona: str, name: str | None, settings: Settings, now: datetime
) -> Runbooks:
    wanted = None if name is None else checks.text(name, "name", checks.MAX_VALUE).strip()
    try:
        found, notices = _look(site.open(settings), persona, settings, now)
    except DoxaError as error:
        found = SalvageReader()
        notices = [f"Only the runbooks that come with Doxa can be shown, not your own. {error}"]
    runbooks = _runbooks(found)
    if wanted is None:
        return Runbooks(runbooks, notices)
    if named := [each for each in runbooks if wanted.removeprefix(PREFIX) in (each.name, each.id)]:
        return Runbooks(named, notices)
    names = ", ".join([*dict.fromkeys(each.name for each in runbooks)][:20]) or "nothing"
    missing = f"The crisis space has nothing called {checks.shown(wanted)}. It has: {names}."
    raise NotFoundError(" ".join([missing, *notices]))


def seed(
    store: Store, persona: str, found: SalvageReader, settings: Settings, now: datetime
) -> None:
    """Add what has never been seeded, if the ledger can be written to. Else a later call will.

    Nothing goes before the judge, so no runbook is merged with another or disputes it.
    """
    if found.seeded.keys() >= set(SHIPPED) or found.damage() or not store.writable:
        return
    if store.server and Surface.DATABASE not in settings.spaces.crisis.replication:
        return
    stamp = Stamp(Role.OPERATOR.value, Role.OPERATOR, now)
    with (
        suppress(StorageError, IntegrityError),
        closing(store.ledger(store.folder(persona), settings.lock_timeout)) as ledger,
    ):
        with ledger.writing():
            own = found.catch_up(ledger).roster.has(ledger.identity.signer)
            if own and not found.damage():
                first = [] if ledger.backend.head().position else [PersonaCreated(persona, stamp)]
                ledger.append([*map(Event, first), *_seeds(found, stamp)])
        found.catch_up(ledger)


def _look(
    store: Store, persona: str, settings: Settings, now: datetime
) -> tuple[SalvageReader, list[str]]:
    store.founding_key()
    folder = store.folder(persona)
    with closing(store.ledger(folder, settings.lock_timeout, create=False)) as ledger:
        found = SalvageReader().catch_up(ledger)
        problem = found.damage() or ledger.against_checkpoint()
    if problem is None:
        seed(store, persona, found, settings, now)
        return found, []
    return found, [
        f"The ledger is bad at position {problem[0]}: {problem[1]}. What could be read is shown, "
        "so something may be missing or out of date. Run `doxa crisis status`."
    ]


def _seeds(found: SalvageReader, stamp: Stamp) -> list[Event]:
    events, held = [], _held(found.current())
    for name in (each for each in SHIPPED if each not in found.seeded):
        memory_id, scope = new_id(), (Space.CRISIS, Space.CRISIS.classification, None)
        if name not in held:  # the operator may have been first
            added = MemoryAdded(memory_id, Kind.RULE, *scope, 1.0, stamp.time, stamp)
            events.append(Event(added, Content(shipped(name), key=PREFIX + name)))
        events.append(Event(CrisisSeeded(memory_id, name, stamp)))
    return events


def _runbooks(found: SalvageReader) -> list[Runbook]:
    """A shipped one stands in where it was never seeded, or where damage took it."""
    current, damaged = found.current(), found.damage() is not None
    own = [
        Runbook(_name(each), each.content.text, each.id, each.status, each.project)
        for each in current
        if each.content
    ]
    lacking = [
        Runbook(name, shipped(name))
        for name in SHIPPED
        if name not in _held(current)
        and (name not in found.seeded or (damaged and found.seeded[name] not in found.kept))
    ]
    order = {name: place for place, name in enumerate(SHIPPED)}
    return sorted([*own, *lacking], key=lambda each: order.get(each.name, len(order)))


def _held(current: list[Kept]) -> set[str]:
    return {_name(each) for each in current if each.project is None}


def _name(kept: Kept) -> str:
    return kept.keys[0].removeprefix(PREFIX) if kept.keys else kept.id
