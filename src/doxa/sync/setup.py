"""Where a store syncs, under which key, and under what name."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import msgspec
from msgspec import Struct

from doxa.core.errors import InputError, KeyringError, StorageError
from doxa.core.files import disk_errors, exclusively, write_private
from doxa.core.parse_errors import BAD_JSON
from doxa.core.sqlite import inode
from doxa.engine.context import Context
from doxa.engine.store import Store
from doxa.ledger.keys import Key
from doxa.sharing.archive_storage import shown
from doxa.sync import envelope
from doxa.sync.location import Location
from doxa.sync.state import State, StateDamagedError
from doxa.view.file import delete


class Setup(Struct, frozen=True):
    """What the operator chose. Only `doxa sync LOCATION` changes it."""

    location: str
    family: str
    """Of the keys that seal the location's files."""

    def keys(self, store: Store) -> list[Key]:
        """Oldest first."""
        for key in store.keyring.of("personal"):
            if key.family == self.family:
                return store.keyring.family(key)
        raise KeyringError(
            f"The key of {shown(self.location)} is not in {store.keyring.source}. "
            "Add it with `doxa key import FILE`."
        )


def read(store: Store) -> Setup | None:
    try:
        with disk_errors(store.sync_file):
            data = store.sync_file.read_bytes() if store.syncs else None
        return None if data is None else msgspec.json.decode(data, type=Setup)
    except BAD_JSON:
        raise StorageError(f"{store.sync_file} is damaged. Run `doxa sync LOCATION`.") from None


def join(store: Store, state: State, url: str) -> Setup:
    """Remember a location, and take the key that the machines there use."""
    location, before = Location(url), None
    with suppress(StorageError):
        before = read(store)
    location.create()
    if before and before.location == url and not any(f.problem for f in state.files().values()):
        return before
    own, others = set[str](), set[str]()
    for name, listed in (location.files() or {}).items():
        with suppress(envelope.UnreadableError):
            head = envelope.read_head(location.read(name, min(listed.size, envelope.HEAD)) or b"")
            (own if state.wrote(name) else others).add(head.family)
    usable = others & {key.family for key in store.keyring.of("personal")}
    if others and not (usable or own):
        raise KeyringError(
            f"{shown(url)} is sealed under a key that is not in {store.keyring.source}. On a "
            "machine that syncs there, run `doxa key export FILE`. Then run `doxa key import FILE` "
            "here, and sync again."
        )
    usual = before.family if before else store.founding_key().family
    setup = Setup(url, usual if usual in usable or not usable else min(usable))
    if setup != before:
        with state.changing():
            state.drop_location()
        write_private(store.sync_file, msgspec.json.encode(setup) + b"\n")
    return setup


def leave(context: Context) -> None:
    with locked(context.store), disk_errors(context.store.sync_file):
        context.store.sync_file.unlink(missing_ok=True)


@contextmanager
def locked(store: Store) -> Iterator[None]:
    """One sync at a time, on each machine."""
    if store.server:
        raise InputError("This store is on PostgreSQL, which machines share without sync.")
    with exclusively(store.sync_file):
        yield


@contextmanager
def opened_state(context: Context) -> Iterator[State]:
    """A damaged state is deleted, and the next sync works it out again."""
    file = context.store.sync_file.with_name("state.db")
    try:
        with closing(State(file, context.settings.lock_timeout)) as state:
            yield state
    except StateDamagedError as error:
        delete(file.parent.glob(f"{file.name}*"))
        raise StorageError(f"{file} was damaged, and has been deleted. Sync again.") from error


def claim(store: Store, state: State) -> None:
    """In a copy of the data folder, or after another store was restored there, be a new machine."""
    facts, seat = state.facts(), inode(store.sync_file.with_name("state.db"))
    if (facts.store, facts.seat) != (store.manifest.id, seat):
        with state.changing() as facts:
            state.disown(facts)
            if facts.store != store.manifest.id:
                state.drop_location()
            facts.store, facts.seat = store.manifest.id, seat
