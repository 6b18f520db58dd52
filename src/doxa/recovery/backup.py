"""Copy a live store, and check such a copy."""

import hashlib
import hmac
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from doxa.core import paths
from doxa.core.errors import InputError, IntegrityError, KeyringError
from doxa.core.files import disk_errors, make_folder, sync_folder, write_private
from doxa.core.parse_errors import BAD_JSON
from doxa.core.records.crisis import Backup, Trouble
from doxa.core.records.verification import Damaged
from doxa.core.settings import usable_settings
from doxa.engine import manifest
from doxa.engine.store import Store, StoreLocation
from doxa.ledger.chain import newer
from doxa.ledger.verify import verify
from doxa.recovery.findings import cause_of, damage_in

FORMAT = 1
MANIFEST = "backup.json"
MAX_MANIFEST = 50_000_000  # bytes: a hundred thousand personas and more


class Copied(Struct, frozen=True):
    """One ledger: its file's hash, and its head."""

    sha256: str
    position: int
    hash: str | None


class _Versioned(Struct, frozen=True):
    format: int


class Contents(_Versioned, frozen=True):
    """`backup.json`."""

    store: str
    created_at: datetime
    ledgers: dict[str, Copied]
    """By the name of the persona's folder."""
    mac: str = ""
    """A restore resets the checkpoints, so nothing else would show that a ledger was cut short."""

    def signed(self, store: Store) -> "Contents":
        body = msgspec.json.encode(msgspec.structs.replace(self, mac=""), order="sorted")
        mac = hmac.digest(store.founding_key().derive("backup"), body, "sha256")
        return msgspec.structs.replace(self, mac=mac.hex())

    def summary(self, path: Path, notices: list[str]) -> Backup:
        sizes = [each.position for each in self.ledgers.values() if each.position]
        return Backup(path, self.created_at, len(sizes), sum(sizes), notices)


def create_backup(
    destination: paths.Place,
    home: paths.Place | None = None,
    *,
    key: str | bytes | None = None,
    key_file: paths.Place | None = None,
    checkpoints: paths.Place | None = None,
) -> Backup:
    """Copy every persona's ledger to a new folder, and check the copy. Others may go on writing.

    A damaged persona is left out, and listed in `damaged`. If none is whole, there is no backup.
    """
    site, target = StoreLocation.at(home, key, key_file, checkpoints), paths.path(destination)
    store, (settings, notices) = site.open(), usable_settings()
    store.founding_key()
    if target.is_relative_to(store.home):
        raise InputError(
            f"{target} is in the data folder, and would be lost with it. Choose another."
        )
    _check_new(paths.source(destination))
    now = datetime.now().astimezone()
    with store.settled() if store.writable else nullcontext():
        held, folders = set(store.folders()), store.known_folders()
    with scratch_in(target.parent, "partial-backup") as scratch:
        manifest.write(scratch, msgspec.structs.replace(store.manifest, database=None))
        copy = _open(replace(site, home=scratch))
        patience, ledgers, damaged = settings.lock_timeout, dict[str, Copied](), list[Damaged]()
        for folder in folders:
            if folder in held and (copied := _copy(store, copy, folder, patience)):
                ledgers[folder.name] = copied
            elif found := damage_in(store, folder, patience, now):
                damaged.append(found)
            elif folder in held:
                damaged.append(Damaged(None, folder.name, None, "its copy does not verify"))
        if damaged and not any(each.position for each in ledgers.values()):
            raise IntegrityError(
                f"No backup was made, because of {damaged[0]}. Run `doxa crisis status`."
            )
        contents = Contents(FORMAT, store.manifest.id, now, ledgers).signed(store)
        write_private(scratch / MANIFEST, msgspec.json.format(msgspec.json.encode(contents)))
        _check_new(target)
        scratch.rename(target)
        sync_folder(target.parent)
    reminder = (
        "The key is not in the backup, which cannot be read without it. "
        "Keep a copy somewhere else: `doxa key export FILE`."
    )
    notices += (f"Left out, as it is damaged: {each}." for each in damaged)
    return replace(contents.summary(target, [*notices, reminder]), damaged=damaged)


def check(site: StoreLocation, patience: float) -> tuple[Store, Contents]:
    """Raise unless the backup at `site` is whole, and the keyring opens all of it."""
    contents = _contents(site.home)
    try:
        backup = _open(site)
    except (InputError, IntegrityError):
        raise _damaged(site.home, "store.json is missing or unreadable") from None
    if contents != contents.signed(backup) or contents.store != backup.manifest.id:
        raise _damaged(site.home, f"{MANIFEST} or store.json was changed")
    for name, copied in contents.ledgers.items():
        folder = site.home / "personas" / name
        if not (folder / "ledger.db").is_file() or sha256(folder / "ledger.db") != copied.sha256:
            raise _damaged(site.home, f"personas/{name}/ledger.db is missing or was changed")
        with closing(backup.ledger(folder, patience)) as ledger:
            if not (result := verify(ledger, keyed=True, anchor=False, others=True)).ok:
                if cause_of(result, ledger, keyed=True).trouble is Trouble.MISSING_KEY:
                    raise KeyringError(f"{result.problem}. Nothing was changed.")
                raise _damaged(site.home, f"at position {result.position}, {result.problem}")
    return backup, contents


@contextmanager
def scratch_in(parent: Path, purpose: str) -> Iterator[Path]:
    """A private folder that goes at the end, unless it has been renamed."""
    with disk_errors(parent):
        make_folder(parent)
        scratch = Path(tempfile.mkdtemp(dir=parent, prefix=f".{purpose}-"))
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def sha256(file: Path) -> str:
    with disk_errors(file), file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _copy(store: Store, copy: Store, folder: Path, patience: float) -> Copied | None:
    """None, and nothing is left of it, if the ledger cannot be copied whole."""
    file = copy.home / "personas" / folder.name / "ledger.db"
    make_folder(file.parent)
    with suppress(IntegrityError), closing(store.ledger(folder, patience, create=False)) as live:
        noted = live.checkpoint.read()  # first, or writers would move it past the copy
        live.backend.copy_to(file)
        sync_folder(file.parent)
        with closing(copy.ledger(file.parent, patience)) as ledger:
            reaches = noted is None or ledger.hash_at(noted[0]) == noted[1]
            if reaches and verify(ledger, keyed=True, anchor=False, others=True).ok:
                return Copied(sha256(file), *ledger.backend.head()[:2])
    shutil.rmtree(file.parent)
    return None


def _open(site: StoreLocation) -> Store:
    store = replace(site, database_url=None).open()
    store.writable = False  # reading must leave its files exactly as they are
    return store


def _contents(folder: Path) -> Contents:
    file = folder / MANIFEST
    with disk_errors(file):
        if not file.is_file():
            raise InputError(
                f"{folder} is not a backup: it has no {MANIFEST}. "
                "Name a folder that `doxa backup create` made."
            )
        with file.open("rb") as stream:
            data = stream.read(MAX_MANIFEST)
    try:
        if (version := msgspec.json.decode(data, type=_Versioned).format) > FORMAT:
            raise newer(f"The backup {folder} has format {version}")
        return msgspec.json.decode(data, type=Contents)
    except BAD_JSON:
        raise _damaged(folder, f"{MANIFEST} cannot be read") from None


def _check_new(target: Path) -> None:
    if os.path.lexists(target):
        raise InputError(f"{target} exists, and may be another backup. Choose a new name.")


def _damaged(folder: Path, problem: str) -> IntegrityError:
    return IntegrityError(
        f"The backup in {folder} is damaged: {problem}. Nothing was changed. Try another backup."
    )
