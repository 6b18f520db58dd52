"""A data folder, the key that opens it, and where each persona's files lie."""

import hashlib
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct

from doxa.core import places
from doxa.core.errors import InputError, IntegrityError, KeyringError, StorageError
from doxa.core.events import PersonaCreated
from doxa.core.files import disk_errors, exclusively, write_private
from doxa.core.settings import Settings
from doxa.core.sqlite import inode
from doxa.ledger.chain import newer
from doxa.ledger.checkpoint import Checkpoint
from doxa.ledger.keys import Key, Keyring
from doxa.ledger.ledger import Ledger
from doxa.ledger.sqlite import SqliteBackend

FORMAT = 1


class _Versioned(Struct):
    format: int


class Manifest(_Versioned):
    """`store.json`. `key` is the id of the key that the store was created with."""

    id: str
    key: str


class Store:
    def __init__(self, home: Path, keyring: Keyring, manifest: Manifest, checkpoints: Path) -> None:
        self.home = home
        self.keyring = keyring
        self.manifest = manifest
        self.writable = os.access(home, os.W_OK)
        self.notice: str | None = None
        self.checkpoints = checkpoints

    @classmethod
    def open(cls, home: Path, keyring: Keyring, checkpoints: Path, *, create: bool) -> "Store":
        """Nothing is written to a store that exists. A key is made only for a new one."""
        if os.environ.get("DOXA_DATABASE_URL"):
            raise InputError("This version keeps its ledger in SQLite. Unset DOXA_DATABASE_URL.")
        if manifest := _read_manifest(home):
            return cls(home, keyring, manifest, checkpoints)
        if not create:
            raise InputError(f"There is no store in {home}. Check the path, or DOXA_HOME.")
        manifest, made_key = _create(home, keyring)
        store = cls(home, keyring, manifest, checkpoints)
        store.notice = f"Created a store in {home}."
        if made_key:
            store.notice = (
                f"Created a store in {home}, and its key in {keyring.file}. "
                "Back up the key: without it, no memory can be read."
            )
        return store

    def founding_key(self) -> Key:
        if key := self.keyring.find(self.manifest.key):
            return key
        problem = "holds a different key" if self.keyring.keys() else "is missing"
        raise KeyringError(
            f"The store in {self.home} needs key {self.manifest.key}, and {self.keyring.source} "
            f"{problem}. Point DOXA_KEY_FILE at the right file, or restore the key from its "
            "backup with `doxa key import FILE`."
        )

    def folder(self, persona: str) -> Path:
        """Named by a hash: a persona's name may be an address, or unfit for a file system."""
        return self.home / "personas" / _hash(self.manifest.id, persona)

    def folders(self) -> list[Path]:
        """Those that hold a ledger."""
        return sorted(file.parent for file in self.home.glob("personas/*/ledger.db"))

    def files(self, folder: Path) -> list[int | None]:
        """Numbers that change when the manifest or a persona's ledger is replaced."""
        return [inode(file) for file in (self.home / "store.json", folder / "ledger.db")]

    def check_in_place(self) -> None:
        if _read_manifest(self.home) != self.manifest:
            raise StorageError(
                f"The store that was opened in {self.home} is no longer there. "
                "Put it back, or start this program again."
            )

    @contextmanager
    def settled(self) -> Iterator[None]:
        """Wait for a restore to end, and keep the next from starting."""
        with exclusively(self.home / "store.json"):
            self.check_in_place()
            yield

    def personas(self, patience: float) -> Iterator[str]:
        """Each ledger's first event holds its persona's name."""
        for folder in self.folders():
            with closing(self.ledger(folder, patience)) as ledger:
                for entry in ledger.read(0, None, limit=1):
                    if isinstance(entry.event.structure, PersonaCreated):
                        yield entry.event.structure.name

    def ledger(self, folder: Path, patience: float, *, create: bool = True) -> Ledger:
        """One that is not there and is not to be created reads as empty."""
        name, file = f"{self.manifest.id}/{folder.name}", folder / "ledger.db"
        with disk_errors(file):
            exists = file.exists()
        if self.writable and (create or exists):
            backend = SqliteBackend(file, patience, gate=self.settled)
        else:
            backend = SqliteBackend(file if exists else None, patience, read_only=exists)
        noted = self.checkpoints / f"{_hash(name, str(self.home))}.db"
        checkpoint = Checkpoint(noted, patience, backend.in_place)
        return Ledger(name, backend, checkpoint, self.keyring, self.manifest.key)


@dataclass(frozen=True)
class Site:
    """Where a store should be, for work that goes on when the store or its key is broken."""

    home: Path
    checkpoints: Path
    keyring: Callable[[], Keyring]

    @classmethod
    def at(
        cls,
        home: places.Place | None,
        key: str | bytes | None,
        key_file: places.Place | None,
        checkpoints: places.Place | None,
    ) -> "Site":
        file = places.key_file(key_file)
        return cls(
            places.home(home),
            places.checkpoints(checkpoints),
            lambda: Keyring(file, key, from_environment=key_file is None),
        )

    @classmethod
    def of(cls, store: Store) -> "Site":
        return cls(store.home, store.checkpoints, lambda: store.keyring)

    @property
    def findings(self) -> Path:
        """Named without the store's id, which may be what is lost."""
        return self.checkpoints / "findings" / f"{_hash(str(self.home))}.json"

    def open(self, *, create: bool = False) -> Store:
        return Store.open(self.home, self.keyring(), self.checkpoints, create=create)


def usable_settings() -> tuple[Settings, list[str]]:
    """The settings, or the defaults and a notice. A broken config file must not stop a rescue."""
    try:
        return Settings.load(), []
    except InputError as error:
        return Settings(), [f"The default settings were used. {error}"]


def open_store(
    home: places.Place | None,
    key: str | bytes | None,
    key_file: places.Place | None,
    checkpoints: places.Place | None,
    *,
    create: bool,
) -> Store:
    return Site.at(home, key, key_file, checkpoints).open(create=create)


def _read_manifest(home: Path) -> Manifest | None:
    file = home / "store.json"
    with disk_errors(file):
        # In this order, since the manifest of a store that is just being made comes first.
        has_ledgers = (home / "personas").exists()
        data = file.read_bytes() if file.exists() else None
    if data is None:
        if has_ledgers:
            raise IntegrityError(f"{file} is missing. Restore it from a backup.")
        return None
    try:
        if (version := msgspec.json.decode(data, type=_Versioned).format) > FORMAT:
            raise newer(f"{home} has format {version}, and this version reads {FORMAT}")
        return msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise IntegrityError(f"{file} is damaged ({error}). Restore it from a backup.") from None


def _create(home: Path, keyring: Keyring) -> tuple[Manifest, bool]:
    file = home / "store.json"
    with exclusively(file):
        if manifest := _read_manifest(home):
            return manifest, False
        made_key = keyring.start()
        key = keyring.family(keyring.of("personal")[0])[-1]
        manifest = Manifest(FORMAT, secrets.token_hex(16), key.id)
        write_private(file, msgspec.json.encode(manifest) + b"\n")
    return manifest, made_key


def _hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:32]
