"""Join and leave a location, and open this machine's state."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import msgspec

from doxa.core.errors import InputError, KeyringError, StorageError
from doxa.core.files import disk_errors, exclusively, write_private
from doxa.core.sqlite import inode
from doxa.engine.context import Context
from doxa.engine.store import Store
from doxa.engine.sync_setup import SyncSetup, read_setup
from doxa.sharing.archive_storage import shown
from doxa.sync import envelope
from doxa.sync.location import Location
from doxa.sync.state import State, StateDamagedError
from doxa.view.file import delete


def join(store: Store, state: State, url: str) -> SyncSetup:
    """Remember a location, and take the key that the machines there use."""
    location, before = Location(url), None
    with suppress(StorageError):
        before = read_setup(store)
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
    setup = SyncSetup(url, usual if usual in usable or not usable else min(usable))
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
