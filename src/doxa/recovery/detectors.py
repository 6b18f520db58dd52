"""Look for what is wrong with a store now, in every persona, and change none of it."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from doxa.core.errors import DoxaError, InputError, IntegrityError, KeyringError, StorageError
from doxa.core.events import PersonaCreated
from doxa.core.records.crisis import Trouble
from doxa.core.sqlite import is_lock_timeout
from doxa.engine.store import Store, StoreLocation
from doxa.ledger.ledger import Ledger
from doxa.ledger.verify import verify
from doxa.recovery.findings import Cause, cause_of
from doxa.recovery.salvage_reader import SalvageReader

LEAST_FREE = 8_000_000  # bytes: the logs of a ledger and a view grow to half of this each
PROBE = 1_000_000  # bytes written to see whether a quota, which free space does not show, is spent

_TROUBLES: dict[type[DoxaError], Trouble] = {
    InputError: Trouble.MISSING_STORE,
    KeyringError: Trouble.MISSING_KEY,
    IntegrityError: Trouble.FAILED_VERIFY,
    StorageError: Trouble.UNREADABLE,
}


@dataclass
class Survey:
    store: Store | None = None
    causes: list[Cause] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    gleaned: dict[str, SalvageReader] = field(default_factory=dict)
    """For each ledger that every detector could check. As in `names`, the key is its folder's."""


def survey(site: StoreLocation, persona: str, watched: Iterable[str], patience: float) -> Survey:
    """The ledgers of `persona` and of the `watched` folders are looked for even if gone."""
    try:
        store = site.open()
    except tuple(_TROUBLES) as error:
        return Survey(causes=[_cause(error)])
    found, keyed = Survey(store, [*_room(store)], {store.folder(persona).name: persona}), True
    try:
        store.founding_key()
    except KeyringError as error:
        found.causes.append(_cause(error))
        keyed = False
    try:
        held = [each.name for each in store.known_folders()]
    except StorageError as error:
        found.causes.append(_cause(error))
        return found
    for name in sorted({*found.names, *watched, *held}):
        folder = store.home / "personas" / name
        try:
            with closing(store.ledger(folder, patience, create=False)) as ledger:
                found.causes += _examine(found, ledger, name, keyed=keyed)
                found.causes += _try_writing(ledger, folder) if store.writable else ()
        except (IntegrityError, StorageError) as error:
            found.causes.append(_cause(error, name))
    return found


def _room(store: Store) -> Iterator[Cause]:
    if not store.writable:
        yield Cause(Trouble.UNWRITABLE, f"{store.home} is read-only.")
        return
    try:
        if (free := shutil.disk_usage(store.home).free) < LEAST_FREE:
            yield Cause(Trouble.FULL, f"The disk that holds {store.home} has {free:,} bytes free.")
            return
        with tempfile.TemporaryFile(dir=store.home) as probe:
            probe.write(bytes(PROBE))
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        detail = f"Cannot write to {store.home}: {error.strerror}."
        yield Cause(Trouble.FULL if full else Trouble.UNWRITABLE, detail)


def _examine(found: Survey, ledger: Ledger, folder: str, *, keyed: bool) -> Iterator[Cause]:
    with suppress(IntegrityError, KeyringError):
        if isinstance(first := ledger.event(1).structure, PersonaCreated):
            found.names[folder] = first.name
    was_pending = False
    with suppress(IntegrityError):  # verify says where
        was_pending = ledger.backend.head().scrub_pending
    shared = bool(found.store and found.store.server)
    if not (result := verify(ledger, keyed=keyed, others=shared)).ok:
        yield cause_of(result, ledger, keyed=keyed)
    elif keyed:
        found.gleaned[folder] = SalvageReader().catch_up(ledger)
        if failed := found.gleaned[folder].failed_handoffs():
            detail = f"The last handoff to {', '.join(failed)} failed."
            yield Cause(Trouble.FAILED_HANDOFF, detail, folder, max(failed.values()))
    if was_pending and ledger.backend.head().scrub_pending:  # twice: every forget passes through it
        yield Cause(Trouble.SCRUB_PENDING, "A forget is not yet scrubbed from the logs.", folder)


def _try_writing(ledger: Ledger, folder: Path) -> Iterator[Cause]:
    for path in (folder, folder / "ledger.db"):
        if path.exists() and not os.access(path, os.W_OK):
            yield Cause(Trouble.UNWRITABLE, f"{path} is read-only.", folder.name)
            return
    try:
        with suppress(IntegrityError), ledger.backend.locked():
            pass
    except StorageError as error:
        if is_lock_timeout(error):
            detail = f"Another process keeps {folder / 'ledger.db'} locked."
            yield Cause(Trouble.LOCKED, detail, folder.name)
        else:
            yield Cause(Trouble.UNWRITABLE, str(error), folder.name)


def _cause(error: DoxaError, folder: str | None = None) -> Cause:
    trouble = next(_TROUBLES[kind] for kind in _TROUBLES if isinstance(error, kind))
    return Cause(trouble, str(error), folder)
