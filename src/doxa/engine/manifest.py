"""`store.json`: which store a data folder belongs to, and where its ledgers are."""

import secrets
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from doxa.core.errors import InputError, IntegrityError, KeyringError
from doxa.core.files import disk_errors, exclusively, write_private
from doxa.core.parse_errors import BAD_JSON
from doxa.ledger.chain import newer
from doxa.ledger.keys import Keyring

if TYPE_CHECKING:
    from doxa.ledger.postgres.server import Server

FORMAT = 2  # it only adds to format 1, whose stores open unchanged


class _Versioned(Struct):
    format: int


class Manifest(_Versioned, omit_defaults=True):
    id: str
    key: str
    """The id of the key that the store was created with, or of a member's own first key."""
    database: str | None = None
    """If the ledgers are in PostgreSQL, its address without the password."""
    users: tuple[str, ...] = ()
    """Sealed: the secrets by which the stores that it syncs with name their users' personas."""


def read(home: Path) -> Manifest | None:
    file = home / "store.json"
    with disk_errors(file):
        # In this order, since the manifest of a store that is just being made comes first.
        has_ledgers = (home / "personas").exists()
        data = file.read_bytes() if file.exists() else None
    if data is None and has_ledgers:
        raise IntegrityError(f"{file} is missing. Restore it from a backup.")
    return None if data is None else _decode(data, file)


def write(home: Path, manifest: Manifest) -> None:
    write_private(home / "store.json", msgspec.json.encode(manifest) + b"\n")


def create(home: Path, keyring: Keyring) -> tuple[Manifest, str | None]:
    """A store on SQLite, and a key if there is none. With it, what to tell the user."""
    with exclusively(home / "store.json"):
        if manifest := read(home):
            return manifest, None
        made_key = keyring.start()
        write(home, manifest := _new(keyring))
    if not made_key:
        return manifest, f"Created a store in {home}."
    return manifest, (
        f"Created a store in {home}, and its key in {keyring.file}. "
        "Back up the key: without it, no memory can be read."
    )


def attach(
    home: Path, keyring: Keyring, url: str, timeout: float, *, create: bool
) -> tuple[Manifest, str | None]:
    """Tie a new data folder to the database's store, which is made if need be. No key ever is."""
    server = connect(url, None, timeout)
    data, notice = server.manifest(), None
    if data is None and not create:
        raise InputError(f"There is no store in {server.address}. Check DOXA_DATABASE_URL.")
    if data is None:
        if not keyring.of("personal"):
            raise KeyringError(
                f"There is no key in {keyring.source}, and Doxa never makes one for a database. "
                "Run `doxa key create`, or `doxa key import FILE` if you have one."
            )
        data = server.create(new := msgspec.json.encode(_new(keyring)))
        notice = f"Created a store in {server.address}." if data == new else None
    manifest = _decode(data, server.address)
    manifest.database = server.address.without_secrets
    if not keyring.find(manifest.key) and keyring.of("community") and keyring.of("personal"):
        manifest.key = keyring.family(keyring.of("personal")[0])[0].id
    if keyring.find(manifest.key):  # or a wrong key file would bind this folder for good
        with exclusively(home / "store.json"):
            write(home, manifest := read(home) or manifest)
    return manifest, notice


def claim(url: str, manifest: Manifest, timeout: float) -> tuple[Manifest, "Server"]:
    """Make an empty database this store's."""
    server = connect(url, None, timeout)
    if _decode(server.create(msgspec.json.encode(manifest)), server.address).id != manifest.id:
        raise InputError(f"{server.address} holds another store. Use an empty database.")
    moved = msgspec.structs.replace(manifest, database=server.address.without_secrets)
    return moved, connect(url, moved, timeout)


def connect(url: str | None, manifest: Manifest | None, timeout: float) -> "Server":
    """It connects on first use. With no URL, to the address in the manifest."""
    try:
        from doxa.ledger.postgres.address import DatabaseAddress
        from doxa.ledger.postgres.server import Server
    except ImportError as error:
        raise InputError(
            f'PostgreSQL needs the extra ({error}). In a checkout: pip install ".[postgres]"'
        ) from None
    noted = manifest and manifest.database
    address = DatabaseAddress.parse(noted) if noted and not url else DatabaseAddress.of_url(url)
    return Server(address, timeout, manifest.id if manifest else None)


def _new(keyring: Keyring) -> Manifest:
    key = keyring.family(keyring.of("personal")[0])[-1]
    return Manifest(FORMAT, secrets.token_hex(16), key.id)


def _decode(data: bytes, where: object) -> Manifest:
    try:
        if (version := msgspec.json.decode(data, type=_Versioned).format) > FORMAT:
            raise newer(f"{where} has format {version}, and this version reads {FORMAT}")
        return msgspec.json.decode(data, type=Manifest)
    except BAD_JSON as error:
        raise IntegrityError(f"{where} is damaged ({error}). Restore it from a backup.") from None
