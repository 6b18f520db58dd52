"""An archive's package: memories sealed one by one, and a manifest of their hashes."""

import base64
import binascii
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, TypeAlias

import msgspec
from msgspec import Struct

from doxa.core.enums import Classification, Kind, Role, Space
from doxa.core.errors import IntegrityError
from doxa.core.events import Content
from doxa.core.parse_errors import BAD_JSON
from doxa.ledger.chain import digest, newer
from doxa.ledger.keys import Key
from doxa.ledger.sealing import seal, unseal

FORMAT = 1


class PackageItem(Struct, frozen=True, omit_defaults=True, tag="memory"):
    id: str
    """In the store where it was first written."""
    kind: Kind
    space: Space
    classification: Classification
    project: str | None
    author: str
    role: Role
    confidence: float
    at: datetime
    content: Content
    sent: datetime
    expires: datetime | None = None


class Withdrawn(Struct, frozen=True, tag="withdrawn"):
    """These were forgotten or no longer held, so an earlier package must not bring them back."""

    ids: list[str]
    sent: datetime


Line: TypeAlias = PackageItem | Withdrawn


class PackageManifest(Struct, frozen=True):
    """It is not sealed, so an archivist can check a package that it cannot read."""

    format: int
    id: str
    key: str
    sha256: str
    items: list[str]
    """The SHA-256 of each line."""


class Package(NamedTuple):
    manifest: PackageManifest
    body: bytes


def pack(package_id: str, items: Sequence[Line], key: Key) -> Package:
    secret = key.derive(f"package {package_id}")
    lines = [
        base64.b64encode(seal(secret, msgspec.json.encode(item), _place(number, len(items))))
        for number, item in enumerate(items)
    ]
    body = b"".join(line + b"\n" for line in lines)
    return Package(
        PackageManifest(FORMAT, package_id, key.id, digest(body), [*map(digest, lines)]), body
    )


def read_manifest(data: bytes) -> PackageManifest:
    try:
        manifest = msgspec.json.decode(data, type=PackageManifest)
    except BAD_JSON as error:
        raise IntegrityError(f"Its manifest is damaged ({error}).") from None
    if manifest.format > FORMAT:
        raise newer(f"Its manifest has format {manifest.format}")
    return manifest


def unpack(package: Package, key: Key) -> list[Line]:
    manifest, lines = package.manifest, package.body.splitlines()
    if digest(package.body) != manifest.sha256 or [*map(digest, lines)] != manifest.items:
        raise IntegrityError("It does not match the hashes in its manifest.")
    secret = key.derive(f"package {manifest.id}")
    try:
        opened = (
            unseal(secret, base64.b64decode(line), _place(n, len(lines)))
            for n, line in enumerate(lines)
        )
        return [_LINE.decode(plain or b"") for plain in opened]
    except (binascii.Error, *BAD_JSON):
        raise IntegrityError("It was changed after it was sealed.") from None


_LINE: msgspec.json.Decoder[Line] = msgspec.json.Decoder(Line)


def _place(number: int, count: int) -> bytes:
    return f"{number} of {count}".encode()
