"""A data folder, the key that opens it, and where each persona's files lie."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from doxa.core import paths
from doxa.core.errors import InputError, KeyringError, StorageError
from doxa.core.events import PersonaCreated
from doxa.core.files import disk_errors, exclusively, make_folder
from doxa.core.settings import Settings, usable_settings
from doxa.core.sqlite import inode
from doxa.engine import manifest as manifests
from doxa.engine.manifest import Manifest
from doxa.ledger.chain import read_header
from doxa.ledger.checkpoint import Checkpoint
from doxa.ledger.contact import Contact
from doxa.ledger.keys import Key, Keyring
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import Backend
from doxa.ledger.reader import Reader
from doxa.ledger.sqlite import SqliteBackend

if TYPE_CHECKING:
    from doxa.ledger.postgres.server import Server


class Store:
    """With a `server` the ledgers are there, and the data folder holds only views."""

    def __init__(
        self,
        home: Path,
        keyring: Keyring,
        manifest: Manifest,
        checkpoints: Path,
        server: "Server | None" = None,
    ) -> None:
        self.home = home
        self.keyring = keyring
        self.manifest = manifest
        self.server = server
        self.writable = os.access(home, os.W_OK)
        self.replicated = server is not None
        self.saves_views = self.writable
        self.notice: str | None = None
        self.database_url: str | None = None
        self.checkpoints = checkpoints
        self.sync_file = home / "sync" / "location.json"
        self._manifest_read: tuple[int, int] | None = None

    @property
    def syncs(self) -> bool:
        """Whether it has a sync location."""
        return self.server is None and inode(self.sync_file) is not None

    def user_secrets(self) -> tuple[str, ...]:
        """As the manifest has them now, since a sync in another process may add one."""
        with suppress(OSError):
            status = os.stat(f"{self.home}/store.json")  # noqa: PTH116 - a Path is slow to make
            if (version := (status.st_ino, status.st_mtime_ns)) != self._manifest_read:
                self.check_in_place()
                self._manifest_read = version
        return self.manifest.users

    def founding_key(self) -> Key:
        if key := self.keyring.find(self.manifest.key):
            return key
        problem = "holds a different key" if self.keyring.keys() else "is missing"
        member = " A team's member needs a key of their own, and the community key."
        place, advice = (self.server.address, member) if self.server else (self.home, "")
        raise KeyringError(
            f"The store in {place} needs key {self.manifest.key}, and {self.keyring.source} "
            f"{problem}. Point DOXA_KEY_FILE at the right file, or restore the key from its "
            f"backup with `doxa key import FILE`.{advice}"
        )

    def folder(self, persona: str) -> Path:
        """Named by a hash: a persona's name may be an address, or unfit for a file system."""
        return self.home / "personas" / _hash(self.manifest.id, persona)

    def folders(self) -> list[Path]:
        """Those that hold a ledger."""
        if self.server:
            return [self.home / "personas" / name for name in self.server.personas()]
        return sorted(file.parent for file in self.home.glob("personas/*/ledger.db"))

    def known_folders(self) -> list[Path]:
        """Those, and any that this machine has seen here and that is gone."""
        held = self.folders()
        for folder in held:
            self.remember(folder)
        seen = (self.home / "personas" / each.name for each in self._seen.glob("*"))
        return sorted({*held, *seen})

    def remember(self, folder: Path) -> None:
        """Note a ledger's folder beside the checkpoints, so that its loss would show."""
        with suppress(OSError):  # as with a checkpoint, this never stops a write
            if not (self._seen / folder.name).exists():
                make_folder(self._seen)
                (self._seen / folder.name).touch(0o600)

    @property
    def _seen(self) -> Path:
        return self.checkpoints / "personas" / _hash(self.manifest.id, str(self.home))

    def files(self, folder: Path) -> list[int | None]:
        """Numbers that change when the manifest or a persona's ledger is replaced."""
        return [inode(f"{self.home}/store.json"), inode(f"{folder}/ledger.db")]

    def check_in_place(self) -> None:
        found = manifests.read(self.home)
        if found is None or replace(found, users=self.manifest.users) != self.manifest:
            raise StorageError(
                f"The store that was opened in {self.home} is no longer there, or has migrated. "
                "Put it back, or start this program again."
            )
        self.manifest = found

    @contextmanager
    def settled(self) -> Iterator[None]:
        """Wait for a restore to end, and keep the next from starting."""
        with exclusively(self.home / "store.json"):
            self.check_in_place()
            yield

    def personas(self, patience: float) -> Iterator[str]:
        return filter(None, (self.persona_in(folder, patience) for folder in self.folders()))

    def persona_in(self, folder: Path, patience: float) -> str | None:
        """A ledger's first event holds its persona's name, for its founder."""
        with closing(self.ledger(folder, patience, create=False)) as ledger:
            for record in ledger.backend.read(0, 1):
                first = Reader(ledger).take(record, read_header(record)).event
                if first and isinstance(first.structure, PersonaCreated):
                    return first.structure.name
        return None

    def ledger(self, folder: Path, patience: float, *, create: bool = True) -> Ledger:
        """One that is not there and is not to be created reads as empty."""
        name = f"{self.manifest.id}/{folder.name}"
        noted = self.checkpoints / f"{_hash(name, str(self.home))}.db"
        backend: Backend
        if self.server:
            backend = self.server.ledger(folder.name, patience, Contact(folder))
            checkpoint = Checkpoint(noted, patience, lambda: True)
        else:
            backend = local = self._local(folder / "ledger.db", patience, create=create)
            checkpoint = Checkpoint(noted, patience, local.in_place)
        return Ledger(name, backend, checkpoint, self.keyring, self.manifest.key)

    def _local(self, file: Path, patience: float, *, create: bool) -> SqliteBackend:
        with disk_errors(file):
            exists = file.exists()
        if self.writable and (create or exists):
            return SqliteBackend(file, patience, gate=self.settled)
        return SqliteBackend(file if exists else None, patience, read_only=exists)


@dataclass(frozen=True)
class StoreLocation:
    """Where a store should be, for work that goes on when the store or its key is broken."""

    home: Path
    checkpoints: Path
    keyring: Callable[[], Keyring]
    database_url: str | None = field(default=None, repr=False)

    @classmethod
    def at(
        cls,
        home: paths.Place | None,
        key: str | bytes | None,
        key_file: paths.Place | None,
        checkpoints: paths.Place | None,
        database_url: str | None = None,
    ) -> "StoreLocation":
        file = paths.key_file(key_file)
        return cls(
            paths.home(home),
            paths.checkpoints(checkpoints),
            lambda: Keyring(file, key, from_environment=key_file is None),
            (os.environ.get("DOXA_DATABASE_URL") if database_url is None else database_url) or None,
        )

    @classmethod
    def of(cls, store: Store) -> "StoreLocation":
        return cls(store.home, store.checkpoints, lambda: store.keyring, store.database_url)

    @property
    def findings(self) -> Path:
        """Named without the store's id, which may be what is lost."""
        return self.checkpoints / "findings" / f"{_hash(str(self.home))}.json"

    def open(self, settings: Settings | None = None, *, create: bool = False) -> Store:
        """Nothing is written to a store that exists. A key is made only for a new one on SQLite."""
        home, url, keyring = self.home, self.database_url, self.keyring()
        manifest, notice = manifests.read(home), None
        timeout = (settings or usable_settings()[0]).database_timeout
        if manifest is None and url:
            manifest, notice = manifests.attach(home, keyring, url, timeout, create=create)
        elif manifest is None and create:
            manifest, notice = manifests.create(home, keyring)
        elif manifest is None:
            raise InputError(
                f"There is no store in {home}. Check the path, or DOXA_HOME. "
                "If you have none yet, `doxa learn` creates one."
            )
        if url and not manifest.database:
            raise InputError(
                f"DOXA_DATABASE_URL is set, and {home} has a store of its own. Move that store "
                "with `doxa migrate postgres`, use another DOXA_HOME, or unset the URL."
            )
        server = manifests.connect(url, manifest, timeout) if manifest.database else None
        store = Store(home, keyring, manifest, self.checkpoints, server)
        store.notice, store.database_url = notice, url
        return store


def _hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:32]
