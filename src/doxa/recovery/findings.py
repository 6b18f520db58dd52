"""What has gone wrong, kept outside the data folder, since the ledger may be what is broken.

The file is in the clear, so it holds only codes, positions and times.
"""

import logging
import secrets
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from doxa.core.errors import DoxaError, IntegrityError, KeyringError, StorageError
from doxa.core.events import new_id
from doxa.core.files import disk_errors, exclusively, write_private
from doxa.core.parse_errors import BAD_JSON
from doxa.core.records.crisis import Trouble
from doxa.core.records.verification import Damaged, Verification
from doxa.engine.store import Store, StoreLocation
from doxa.ledger.ledger import Ledger
from doxa.ledger.verify import verify

log = logging.getLogger("doxa")


class Cause(NamedTuple):
    """A trouble that is there now. Its `detail` is never stored."""

    trouble: Trouble
    detail: str
    folder: str | None = None
    """The name of the persona's folder, which is a hash. None for the whole store."""
    position: int | None = None


class Noted(Struct):
    id: str
    trouble: Trouble
    folder: str | None
    position: int | None
    first_seen: datetime
    last_seen: datetime
    resolved_at: datetime | None = None

    def is_of(self, cause: Cause) -> bool:
        return (self.trouble, self.folder) == (cause.trouble, cause.folder)


def load(file: Path) -> list[Noted] | None:
    """None if the file is damaged."""
    with disk_errors(file):
        data = file.read_bytes() if file.exists() else b"[]"
    try:
        return msgspec.json.decode(data, type=list[Noted])
    except BAD_JSON:
        return None


@contextmanager
def editing(file: Path) -> Iterator[list[Noted]]:
    with exclusively(file):
        if (noted := load(file)) is None:
            aside = file.rename(file.with_name(f"{file.name}.damaged-{secrets.token_hex(4)}"))
            log.warning("The list of findings was damaged, and is set aside as %s.", aside)
            noted = []
        yield noted
        write_private(file, msgspec.json.encode(noted) + b"\n")


def note(noted: list[Noted], causes: Iterable[Cause], now: datetime) -> None:
    """A cause that has an open finding gets no second one."""
    for cause in causes:
        known = next((each for each in noted if each.is_of(cause) and not each.resolved_at), None)
        if known:
            known.position, known.last_seen = cause.position, now
        else:
            noted.append(Noted(new_id(), cause.trouble, cause.folder, cause.position, now, now))


def verify_and_note(
    store: Store,
    ledger: Ledger,
    now: datetime,
    *,
    keyed: bool = True,
    anchor: bool = True,
    others: bool = False,
) -> Verification:
    result = verify(ledger, keyed=keyed, anchor=anchor, others=others)
    if not result.ok:
        try:
            with editing(StoreLocation.of(store).findings) as noted:
                note(noted, [cause_of(result, ledger, keyed=keyed)], now)
        except DoxaError as error:
            log.warning("The failed verify could not be recorded as a finding. %s", error)
    return result


def damage_in(
    store: Store, folder: Path, patience: float, now: datetime, *, keyed: bool = True
) -> Damaged | None:
    """Verify the ledger that is in this folder, or once was, and say what is wrong with it."""
    name = None
    with suppress(DoxaError):
        name = store.persona_in(folder, patience)
    try:
        with closing(store.ledger(folder, patience, create=False)) as ledger:
            result = verify_and_note(store, ledger, now, keyed=keyed, others=bool(store.server))
    except (IntegrityError, StorageError) as error:
        return Damaged(name, folder.name, None, str(error).rstrip("."))
    return None if result.ok else Damaged(name, folder.name, result.position, str(result.problem))


def cause_of(failed: Verification, ledger: Ledger, *, keyed: bool) -> Cause:
    trouble = Trouble.FAILED_VERIFY
    with suppress(IntegrityError):
        try:
            if ledger.against_checkpoint() == (failed.position, failed.problem):
                trouble = Trouble.BEHIND_CHECKPOINT
            elif keyed and failed.position:
                ledger.event(failed.position)
        except KeyringError:
            trouble = Trouble.MISSING_KEY
    detail = f"The ledger is bad at position {failed.position}: {failed.problem}."
    return Cause(trouble, detail, ledger.name.partition("/")[2], failed.position)
