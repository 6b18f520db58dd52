"""The clear header of an event, and how an event is sealed into the chain and opened again."""

import hashlib
import secrets
from typing import Literal, TypeAlias

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from msgspec import Struct

from doxa.core.enums import Classification
from doxa.core.errors import IntegrityError, VersionError
from doxa.core.events import Content, Event, Structure
from doxa.core.parse_errors import BAD_JSON
from doxa.ledger.keys import Key
from doxa.ledger.port import Record
from doxa.ledger.sealing import seal, unseal

VERSION = 1

Part: TypeAlias = Literal["structure", "content"]


class Header(Struct, frozen=True, omit_defaults=True):
    """Stored as JSON. An event's hash is the SHA-256 of exactly those bytes."""

    version: int
    position: int
    previous: str
    id: str
    type: str
    key: str
    signer: str
    """An Ed25519 public key."""
    audience: Classification = Classification.PERSONAL
    """Whose key that is, so that a reader without it knows whether it should have it."""
    erases: tuple[int, ...] = ()
    structure: str = ""
    """The SHA-256 of the sealed structure, as `content` is of the sealed content."""
    content: str | None = None
    signature: str | None = None


class BadEventError(IntegrityError):
    def __init__(self, position: int, problem: str) -> None:
        super().__init__(position, problem)
        self.position, self.problem = position, problem

    def __str__(self) -> str:
        return (
            f"The ledger is damaged at position {self.position}: {self.problem}. "
            "Restore it from a backup: `doxa crisis read damaged-ledger` says how."
        )


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def genesis(ledger: str) -> str:
    """What the first event follows. `ledger` names the store and the persona."""
    return digest(f"doxa ledger {ledger}".encode())


def part_key(key: Key, ledger: str, header: Header, part: Part) -> bytes:
    return key.derive(f"{part} {ledger} {header.id}")


def seal_event(
    event: Event, key: Key, ledger: str, position: int, previous: str, signer: Key
) -> Record:
    tag = str(event.structure.__struct_config__.tag)
    sealing = key.id, signer.signer, event.audience
    header = Header(VERSION, position, previous, secrets.token_hex(16), tag, *sealing, event.erases)

    def sealed(part: Part, body: Struct) -> bytes:
        plain = msgspec.json.encode(body)
        return seal(part_key(key, ledger, header, part), plain, _context(ledger, header, part))

    content = sealed("content", event.content) if event.content else None
    header = msgspec.structs.replace(header, content=digest(content) if content else None)
    structure = sealed("structure", event.structure)
    header = msgspec.structs.replace(header, structure=digest(structure))
    signature = signer.signing.sign(msgspec.json.encode(header))
    header = msgspec.structs.replace(header, signature=signature.hex())
    encoded = msgspec.json.encode(header)
    return Record(position, encoded, digest(encoded), structure, content)


def read_header(record: Record) -> Header:
    """The header, once the record agrees with it in every part. This needs no key."""
    if digest(record.header) != record.hash:
        raise BadEventError(record.position, "its header does not match its hash")
    try:
        version = msgspec.json.decode(record.header, type=_Versioned).version
        if version > VERSION:
            raise newer(f"Event {record.position} has version {version}")
        header = msgspec.json.decode(record.header, type=Header)
    except BAD_JSON:
        raise BadEventError(record.position, "its header cannot be read") from None
    if header.position != record.position:
        raise BadEventError(record.position, f"it was written at position {header.position}")
    if digest(record.structure) != header.structure:
        raise BadEventError(record.position, "its structure was changed")
    if record.content is not None and digest(record.content) != header.content:
        raise BadEventError(record.position, "its content was changed")
    return header


def check_link(header: Header, position: int, previous: str) -> None:
    """Raise unless this event is the one at `position`, after the event with that hash."""
    if header.position != position:
        raise BadEventError(position, "the event is missing")
    if header.previous != previous:
        raise BadEventError(position, "it does not follow the event before it")


def is_signed(header: Header) -> bool:
    """By the signer that it names."""
    signed = msgspec.json.encode(msgspec.structs.replace(header, signature=None))
    try:
        signer = Ed25519PublicKey.from_public_bytes(bytes.fromhex(header.signer))
        signer.verify(bytes.fromhex(header.signature or ""), signed)
    except (InvalidSignature, ValueError):
        return False
    return True


def open_event(record: Record, header: Header, ledger: str, keys: dict[Part, bytes]) -> Event:
    def opened(part: Part, sealed: bytes) -> bytes:
        plain = unseal(keys[part], sealed, _context(ledger, header, part))
        if plain is None:
            raise BadEventError(record.position, f"its {part} was not sealed for this place")
        return plain

    try:
        structure = _STRUCTURE.decode(opened("structure", record.structure))
        content = record.content and _CONTENT.decode(opened("content", record.content))
    except msgspec.ValidationError:
        # It was sealed with the key, so a Doxa wrote it.
        raise newer(f"Event {record.position} is an unknown {header.type}") from None
    return Event(structure, content or None, header.erases, header.audience)


def newer(what: str) -> VersionError:
    return VersionError(f"{what}: a newer Doxa wrote this store. Upgrade Doxa to open it.")


class _Versioned(Struct):
    version: int


_STRUCTURE: msgspec.json.Decoder[Structure] = msgspec.json.Decoder(Structure)
_CONTENT = msgspec.json.Decoder(Content)


def _context(ledger: str, header: Header, part: Part) -> bytes:
    """Binds a part to its place, so that without the key a rebuilt chain does not open."""
    place = [ledger, header.version, header.position, header.previous, header.id, header.type]
    rest = (
        [header.erases, header.content, header.signer, header.audience]
        if part == "structure"
        else []
    )
    return msgspec.json.encode(place + rest)
