"""`sync/location.json`: where a store syncs, and under which family of keys."""

import msgspec
from msgspec import Struct

from doxa.core.errors import KeyringError, StorageError
from doxa.core.files import disk_errors
from doxa.core.parse_errors import BAD_JSON
from doxa.engine.store import Store
from doxa.ledger.keys import Key


class SyncSetup(Struct, frozen=True):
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
            f"The key of the sync location is not in {store.keyring.source}. "
            "Add it with `doxa key import FILE`."
        )


def read_setup(store: Store) -> SyncSetup | None:
    try:
        with disk_errors(store.sync_file):
            data = store.sync_file.read_bytes() if store.syncs else None
        return None if data is None else msgspec.json.decode(data, type=SyncSetup)
    except BAD_JSON:
        raise StorageError(f"{store.sync_file} is damaged. Run `doxa sync LOCATION`.") from None
