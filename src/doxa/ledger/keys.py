"""Keys, and the keyring that holds them.

A store belongs to one family of keys. Rotation adds the family's next generation: new events are
sealed under it, and old ones are never rewritten, so every generation must be kept. The community
space has a family of its own, which a group can share.
"""

import base64
import hashlib
import hmac
import os
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from doxa.core.encoding import decode
from doxa.core.errors import KeyringError
from doxa.core.files import exclusively, write_private

MAX_FILE = 1_000_000  # bytes: thousands of keys
_TOKEN = re.compile(r"doxa:([a-z]+):([0-9a-f]{8}):([1-9]\d{0,5}):([0-9a-f]{64}):([0-9a-f]{4})")
_HEADING = "# Doxa's keys. Back this file up: without it, no memory can be read.\n"


@dataclass(frozen=True)
class Key:
    family: str
    generation: int
    secret: bytes = field(repr=False)
    purpose: str = "personal"

    @classmethod
    def first(cls, secret: bytes, purpose: str = "personal") -> "Key":
        """The key that starts a family."""
        return cls(cls("", 1, secret).id[:8], 1, secret, purpose)

    @classmethod
    def published(cls, name: str) -> "Key":
        """The key that anyone can work out from the id of a store or a package."""
        return cls.first(hashlib.sha256(f"doxa public {name}".encode()).digest(), "public")

    @cached_property
    def group(self) -> "Key":
        """The community key of someone who has joined no group. It tells nothing of this one."""
        return Key.first(self.derive("community key"), "community")

    @cached_property
    def signing(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(self.derive("signing"))

    @cached_property
    def signer(self) -> str:
        return self.signing.public_key().public_bytes_raw().hex()

    def successor(self) -> "Key":
        return Key(self.family, self.generation + 1, secrets.token_bytes(32), self.purpose)

    def derive(self, label: str) -> bytes:
        """An independent key for one use. The secret itself never encrypts anything."""
        return hmac.digest(self.secret, label.encode() + b"\1", "sha256")  # HKDF-Expand, one block

    @cached_property
    def id(self) -> str:
        return self.derive("key id").hex()[:16]

    @property
    def token(self) -> str:
        """The key as one line, which ends in a checksum against miscopying."""
        body = f"doxa:{self.purpose}:{self.family}:{self.generation}:{self.secret.hex()}"
        return f"{body}:{hashlib.sha256(body.encode()).hexdigest()[:4]}"


def parse(text: str, source: str) -> list[Key]:
    """Keys from a key file, an export or `DOXA_KEY`. An error never quotes what it read."""
    keys = [
        _parse_token(token.strip("\"'"), f"Line {number} of {source}")
        for number, line in enumerate(text.splitlines(), 1)
        for token in line.partition("#")[0].replace(",", " ").split()
    ]
    if not keys:
        raise KeyringError(f"There is no key in {source}. Restore it from `doxa key export`.")
    return keys


def _parse_token(token: str, where: str) -> Key:
    if match := _TOKEN.fullmatch(token.lower()):
        key = Key(match[2], int(match[3]), bytes.fromhex(match[4]), match[1])
        if key.token == token.lower():
            return key
    elif re.fullmatch(r"[0-9a-fA-F]{64}", token):
        return Key.first(bytes.fromhex(token))
    elif re.fullmatch(r"[\w+/-]{43}=?", token, re.ASCII):
        return Key.first(base64.urlsafe_b64decode(token + "=="))
    raise KeyringError(
        f"{where} is not a key, or was miscopied. Give what `doxa key export` printed, "
        "or 32 random bytes in hex or base64."
    )


class Keyring:
    """The keys in a file, read again when it changes; or keys given outright, with no file."""

    def __init__(self, file: Path, given: str | bytes | None, *, from_environment: bool) -> None:
        source = "DOXA_KEY" if given is None else "the key argument"
        if given is None and from_environment:
            given = os.environ.get("DOXA_KEY") or None
        if isinstance(given, bytes):
            given = given.hex() if len(given) == 32 else decode(given)
        self.file = file if given is None else None
        self.source = f"the key file {file}" if given is None else source
        self._keys = [] if given is None else parse(str(given), source)
        self._read_at: tuple[int, int, int] | None = None

    def keys(self) -> list[Key]:
        if self.file is not None:
            try:
                status = self.file.stat()
                version = (status.st_ino, status.st_mtime_ns, status.st_size)
                if version != self._read_at:
                    self._keys, self._read_at = parse(read(self.file), self.source), version
            except (FileNotFoundError, NotADirectoryError):
                pass
            except OSError as error:
                raise KeyringError(f"Cannot read {self.source}: {error.strerror}.") from error
        return self._keys

    def find(self, key_id: str) -> Key | None:
        for key in self._keys:  # without a look at the file, as replay asks for every event
            if key.id == key_id:
                return key
        return next((key for key in self.keys() if key.id == key_id), None)

    def family(self, member: Key) -> list[Key]:
        """Every generation of a key, oldest first."""
        relatives = (key for key in self.keys() if key.family == member.family)
        return sorted({member, *relatives}, key=lambda key: (key.generation, key.id))

    def of(self, purpose: str) -> list[Key]:
        return [key for key in self.keys() if key.purpose == purpose]

    def community(self, founding: Key) -> list[Key]:
        """Every generation of the group's key. The group is the one that was joined last."""
        return self.family([founding.group, *self.of("community")][-1])

    def start(self) -> bool:
        """Make sure that there is a key for a new store. True if one had to be made."""
        if self.of("personal"):
            return False
        with exclusively(self._writable()):
            if self.of("personal"):
                return False
            self._save([*self.keys(), Key.first(secrets.token_bytes(32))])
        return True

    def add(self, keys: Iterable[Key]) -> list[Key]:
        """Add the keys that are new, and return those. No key is ever removed."""
        with exclusively(self._writable()):
            self._salvage()
            given = list(dict.fromkeys(keys))
            new = [key for key in given if key not in self.keys()]
            rejoined = [key for key in given if key.purpose == "community"]  # these go last
            ordered = [key for key in (*self.keys(), *new) if key not in rejoined] + rejoined
            if ordered != self.keys():
                self._save(ordered)
        return new

    def _salvage(self) -> None:
        """Set a damaged key file aside, and keep every key in it that is whole."""
        try:
            self.keys()
        except KeyringError:
            file, whole = self._writable(), []
            for line in read(file).splitlines():
                with suppress(KeyringError):
                    whole += parse(line, self.source)
            file.rename(file.with_name(f"{file.name}.damaged-{secrets.token_hex(4)}"))
            self._keys = []
            if whole:
                self._save(whole)

    def _save(self, keys: list[Key]) -> None:
        write_private(self._writable(), export(keys).encode())

    def _writable(self) -> Path:
        if self.file is None:
            raise KeyringError(
                f"The keys come from {self.source}, which Doxa cannot change. "
                "Put them in a key file, and use that instead."
            )
        return self.file


def read(file: Path) -> str:
    with file.open("rb") as stream:
        return decode(stream.read(MAX_FILE))


def export(keys: Iterable[Key]) -> str:
    return _HEADING + "".join(f"{key.token}\n" for key in keys)
