"""Move a store between SQLite and PostgreSQL, with the same chain."""

import os
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from doxa.core import checks, paths
from doxa.core.enums import Space, Surface
from doxa.core.errors import AccessError, InputError, IntegrityError
from doxa.core.events import CrisisSeeded, MemoryAdded
from doxa.core.files import disk_errors, exclusively, make_folder, sync_folder
from doxa.core.settings import Settings
from doxa.engine.manifest import claim, write
from doxa.engine.rules.space_policy import check_replication
from doxa.engine.store import Store, StoreLocation
from doxa.ledger import chain
from doxa.ledger.copying import copy
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import Backend
from doxa.ledger.reader import Reader
from doxa.ledger.sqlite import SqliteBackend
from doxa.ledger.verify import verify
from doxa.recovery.backup import scratch_in


@dataclass(frozen=True)
class Migrated:
    """The result of moving a store to another database."""

    to: str
    """The database's address without its password, or the data folder."""
    personas: int
    """How many personas were copied."""
    events: int
    """How many events were copied."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""


def migrate(
    to: str,
    home: paths.Place | None = None,
    *,
    database_url: str | None = None,
    key: str | bytes | None = None,
    key_file: paths.Place | None = None,
    checkpoints: paths.Place | None = None,
) -> Migrated:
    """Move a store to "postgres" or to "sqlite". Each ledger is verified before and after."""
    site, settings = (
        StoreLocation.at(home, key, key_file, checkpoints, database_url),
        Settings.load(),
    )
    goal = to.strip().lower() if isinstance(to, str) else None
    if goal not in ("postgres", "postgresql", "sqlite"):
        raise InputError("Migrate to postgres, with DOXA_DATABASE_URL set, or to sqlite.")
    outward = goal != "sqlite"
    source = (replace(site, database_url=None) if outward else site).open(settings)
    source.founding_key()
    if outward == bool(source.server):
        raise InputError(f"The store in {site.home} is on {checks.shown(goal)} already.")
    if outward and not site.database_url:
        raise InputError("Set DOXA_DATABASE_URL to the database that the store should move to.")
    for folder in source.folders():
        with closing(source.ledger(folder, settings.lock_timeout)) as ledger:
            if outward and _is_empty(ledger.backend):  # an interrupted run may have moved it
                continue
            _check(ledger, "It")
            if outward:
                _check_policy(ledger, settings)
    if outward:
        return _to_postgres(source, str(site.database_url), settings)
    return _to_sqlite(source, settings.lock_timeout)


def _to_postgres(source: Store, url: str, settings: Settings) -> Migrated:
    patience = settings.lock_timeout
    manifest, server = claim(url, source.manifest, settings.database_timeout)
    target = Store(source.home, source.keyring, manifest, source.checkpoints, server)
    # A process that finds no ledger waits for this lock, and then sees that the store has moved.
    with source.settled():
        for folder in source.folders():
            with (
                closing(source.ledger(folder, patience)) as old,
                closing(target.ledger(folder, patience)) as new,
            ):
                if not (empty := _is_empty(old.backend)):
                    copy(old.backend, new.backend)
                _check(new, "Its copy", anchor=empty)
        for folder in source.folders():
            _hand_over(folder / "ledger.db", target.ledger(folder, patience), patience)
        write(source.home, manifest)
    told = "Set DOXA_DATABASE_URL wherever Doxa runs, and start its servers again."
    return _summary(target, str(server.address), patience, told)


def _hand_over(file: Path, new: Ledger, patience: float) -> None:
    """Take what was written meanwhile. The file goes, since no forget would reach it."""
    with disk_errors(file), closing(new), ExitStack() as held:
        old = held.enter_context(closing(SqliteBackend(file, patience)))
        held.enter_context(old.locked())
        if not _is_empty(old):
            copy(old, new.backend)
        if os.name != "posix":  # Windows itself refuses while another process has it open
            held.close()
        for each in sorted(file.parent.glob(f"{file.name}*")):
            each.unlink()


def _to_sqlite(source: Store, patience: float) -> Migrated:
    manifest = msgspec.structs.replace(source.manifest, database=None)
    target = Store(source.home, source.keyring, manifest, source.checkpoints)
    with scratch_in(source.home, "partial-migration") as scratch:
        draft = Store(scratch, source.keyring, manifest, scratch)
        write(scratch, manifest)

        def fetch(folder: Path) -> Path:
            with (
                closing(source.ledger(folder, patience)) as old,
                closing(draft.ledger(scratch / folder.name, patience)) as new,
            ):
                copy(old.backend, new.backend)
                _check(new, "Its copy", anchor=False)
            return scratch / folder.name / "ledger.db"

        fetched = {folder: fetch(folder) for folder in source.folders()}
        with exclusively(source.home / "store.json"):
            for folder, file in fetched.items():
                with (
                    closing(source.ledger(folder, patience)) as old,
                    closing(SqliteBackend(file, patience)) as new,
                ):
                    copy(old.backend, new)
                make_folder(folder)
                file.replace(folder / "ledger.db")
                sync_folder(folder)
            write(source.home, manifest)
    told = (
        "Unset DOXA_DATABASE_URL. The database keeps its copy, which other machines can still "
        "write to and no forget from here reaches. Drop it when nobody needs it."
    )
    return _summary(target, str(source.home), patience, told)


def _is_empty(backend: Backend) -> bool:
    return not backend.head().position


def _check(ledger: Ledger, what: str, *, anchor: bool = True) -> None:
    if not (result := verify(ledger, keyed=True, anchor=anchor, others=True)).ok:
        raise IntegrityError(
            f"The store was not moved, because of ledger {ledger.name}. {what} is bad at position "
            f"{result.position}: {result.problem}. Run `doxa crisis status`."
        )


def _check_policy(ledger: Ledger, settings: Settings) -> None:
    """A chain moves whole, so one memory that may not go keeps it here. Shipped runbooks may."""
    held: dict[str, Space] = {}
    reader = Reader(ledger)
    for record in ledger.records():
        event = reader.take(record, chain.read_header(record)).event
        if event and isinstance(event.structure, MemoryAdded) and event.content:
            held[event.structure.id] = event.structure.space
        elif event and isinstance(event.structure, CrisisSeeded):
            held.pop(event.structure.id, None)
    for space in sorted(set(held.values())):
        try:
            check_replication(settings, space, Surface.DATABASE)
        except AccessError as error:
            raise AccessError(
                f"The store was not moved. It holds {space} memories. {error}"
            ) from None


def _summary(store: Store, to: str, patience: float, notice: str) -> Migrated:
    sizes = []
    for folder in store.folders():
        with closing(store.ledger(folder, patience)) as ledger:
            sizes.append(ledger.backend.head().position)
    return Migrated(to, sum(map(bool, sizes)), sum(sizes), [notice])
