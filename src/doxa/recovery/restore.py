"""Put a backup in a store's place, even while other processes have that store open."""

import os
import shutil
import tempfile
import time
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from doxa.core import paths
from doxa.core.errors import InputError, IntegrityError, StorageError
from doxa.core.files import exclusively, make_folder, sync_folder, write_private
from doxa.core.records.crisis import Restored
from doxa.core.settings import usable_settings
from doxa.core.sqlite import is_lock_timeout
from doxa.engine.manifest import write
from doxa.engine.store import Store, StoreLocation
from doxa.ledger.port import Head
from doxa.ledger.sqlite import SqliteBackend
from doxa.recovery.backup import Contents, check, scratch_in, sha256

GRACE = 0.25  # seconds for a call that has just written to read its reply from the same ledger


def restore_backup(
    source: paths.Place,
    home: paths.Place | None = None,
    *,
    dry_run: bool = False,
    key: str | bytes | None = None,
    key_file: paths.Place | None = None,
    checkpoints: paths.Place | None = None,
) -> Restored:
    """Check a backup and the key, then make it the store. A store that is there is set aside."""
    site, folder = StoreLocation.at(home, key, key_file, checkpoints), paths.path(source)
    settings, notices = usable_settings()
    if site.home.is_relative_to(folder):
        raise InputError(f"The data folder {site.home} is not outside {folder}. Name another.")
    if site.database_url:
        raise InputError(
            "A backup is restored to SQLite. Unset DOXA_DATABASE_URL and restore it, and then "
            "move it to the database with `doxa migrate postgres`."
        )
    backup, contents = check(replace(site, home=folder), settings.lock_timeout)
    aside = None
    if not dry_run:
        store = Store(site.home, backup.keyring, backup.manifest, site.checkpoints)
        with scratch_in(site.home, "partial-restore") as scratch:
            for name, copied in contents.ledgers.items():
                _fetch(folder / "personas" / name / "ledger.db", scratch / name, copied.sha256)
            aside = _swap(store, scratch, contents, settings.lock_timeout, notices)
    notices.append(
        "Memories forgotten and passports revoked since the backup "
        f"{'will be' if dry_run else 'are'} back. Forget and revoke those again."
    )
    if Store(site.home, backup.keyring, backup.manifest, site.checkpoints).syncs:
        notices.append("Run `doxa sync` first: it brings back later forgets and memories.")
    if aside:
        notices.append(
            f"The store that was replaced is in {aside}. It still holds all that it held, and no "
            "forget reaches it. Delete that folder when you no longer need it."
        )
    summary = vars(contents.summary(folder, notices))
    return Restored(**summary, home=site.home, set_aside=aside, dry_run=dry_run)


def _fetch(source: Path, target: Path, expected: str) -> None:
    with source.open("rb") as original, target.open("wb") as copy:
        shutil.copyfileobj(original, copy)
        copy.flush()
        os.fsync(copy.fileno())
    if sha256(target) != expected:
        raise IntegrityError(f"{source} changed as it was read. Nothing was restored. Try again.")


def _swap(
    store: Store, fetched: Path, contents: Contents, patience: float, notices: list[str]
) -> Path | None:
    """A process that finds no ledger waits at `Store.settled`, so the ledgers go in last."""
    # A sync under way would note as applied what the old store received.
    no_sync = exclusively(store.sync_file) if store.syncs else nullcontext()
    with no_sync, exclusively(store.home / "store.json"):
        with ExitStack() as locks:
            replaced = store.folders()
            if os.name == "posix":  # Windows itself refuses to move what any process has open
                for folder in replaced:
                    _hold(locks, folder, patience)
                time.sleep(GRACE if replaced else 0)
            aside = _set_aside(store.home)
        try:
            write(store.home, store.manifest)
            gone = {*replaced, *store.known_folders()}
            heads = {each.name: Head(0, None, 0, False) for each in gone}
            heads |= {n: Head(c.position, c.hash, 0, False) for n, c in contents.ledgers.items()}
            notices += _anchor(store, heads, patience)
            for name in contents.ledgers:
                make_folder(folder := store.home / "personas" / name)
                (fetched / name).replace(folder / "ledger.db")
                sync_folder(folder)
        except (OSError, StorageError) as error:
            kept = f" The store that was there is in {aside}." if aside else ""
            raise StorageError(
                f"The restore stopped halfway: {error} Run it again.{kept}"
            ) from error
    return aside


def _hold(locks: ExitStack, folder: Path, patience: float) -> None:
    """Wait for a write that is under way. A ledger too damaged to be locked is moved as it is."""
    backend = locks.enter_context(closing(SqliteBackend(folder / "ledger.db", patience)))
    try:
        locks.enter_context(backend.locked())
    except (IntegrityError, StorageError) as error:
        if is_lock_timeout(error):
            raise


def _set_aside(home: Path) -> Path | None:
    """Inside the data folder, which may be a volume of its own, and may hold other things."""
    manifest, personas = home / "store.json", home / "personas"
    if not (manifest.exists() or os.path.lexists(personas)):
        return None
    prefix = f"replaced-{datetime.now().astimezone():%Y%m%d-%H%M%S}-"
    aside = Path(tempfile.mkdtemp(dir=home, prefix=prefix))
    try:
        if manifest.exists():
            write_private(aside / "store.json", manifest.read_bytes())
        if os.path.lexists(personas):
            personas.rename(aside / "personas")
    except (OSError, StorageError):
        (aside / "store.json").unlink(missing_ok=True)
        aside.rmdir()
        raise
    sync_folder(aside)
    sync_folder(home)
    return aside


def _anchor(store: Store, heads: dict[str, Head], patience: float) -> list[str]:
    problems = []
    for name, head in heads.items():
        try:
            with closing(store.ledger(store.home / "personas" / name, patience)) as ledger:
                ledger.checkpoint.reset(head)
        except StorageError as error:
            problems.append(f"A checkpoint was not reset, so run `doxa verify --accept`. {error}")
    return problems
