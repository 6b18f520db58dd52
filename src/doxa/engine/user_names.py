"""The names of users' personas: hashes of their ids.

They are keyed, or whoever has the files could test a list of addresses against them.
Each store has a secret of its own for that. Stores that sync learn one another's, and keep them
sealed in `store.json`, so that a backup has them too.
"""

import hmac
from collections.abc import Iterable

import msgspec

from doxa.core.errors import IntegrityError
from doxa.engine import manifest
from doxa.engine.persona_pool import USER_PREFIX
from doxa.engine.store import Store
from doxa.ledger.sealing import seal, unseal


def names(store: Store, user_id: str) -> list[str]:
    """Every name that the user's persona may have."""
    spelled = user_id.encode(errors="surrogatepass")
    return [USER_PREFIX + hmac.digest(each, spelled, "sha256").hex() for each in secrets(store)]


def secrets(store: Store) -> list[bytes]:
    """This store's own, and then those of the stores that it has met."""
    own = store.founding_key().derive(f"user names {store.manifest.id}")
    opened = [unseal(_key(store), bytes.fromhex(each), b"") for each in store.user_secrets()]
    if None in opened:
        raise IntegrityError(f"{store.home / 'store.json'} is damaged. Restore it from a backup.")
    return [own, *sorted(filter(None, opened))]


def adopt(store: Store, met: Iterable[bytes]) -> None:
    if new := set(met).difference(secrets(store)):
        with store.settled():
            sealed = (*store.manifest.users, *(seal(_key(store), each, b"").hex() for each in new))
            manifest.write(store.home, msgspec.structs.replace(store.manifest, users=sealed))


def _key(store: Store) -> bytes:
    return store.founding_key().derive(f"user secrets {store.manifest.id}")
