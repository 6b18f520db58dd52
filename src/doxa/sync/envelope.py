"""A sync file's bytes: a line of clear, signed JSON, and then a sealed `Bundle`."""

import secrets
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

import msgspec
from cryptography.exceptions import InvalidSignature
from msgspec import Meta, Struct
from msgspec.structs import replace

from doxa.core.parse_errors import BAD_JSON
from doxa.ledger.chain import digest
from doxa.ledger.keys import Key
from doxa.ledger.sealing import seal, unseal
from doxa.sync.rules.records import Bundle

FORMAT = 1
HEAD = 1024  # bytes that hold the first line of any format

_BUNDLE = msgspec.json.Decoder(Bundle)


class Problem(StrEnum):
    """Why a file is passed over."""

    PARTIAL = "is not whole yet. If it stays so, delete it."
    ALTERED = "was changed after it was sealed. Delete it."
    OTHER_KEY = "is sealed under another key. See `doxa sync LOCATION` on both machines."
    LATER_KEY = "is sealed under a rotated key. Add the newer export with `doxa key import FILE`."
    NEWER = "was written by a newer Doxa. Upgrade Doxa on this machine."


class UnreadableError(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


class _Versioned(Struct, frozen=True):
    doxa_sync: int


class Head(_Versioned, frozen=True):
    id: str
    family: str
    key: str
    size: int
    sha256: str
    """Of the sealed part, as `size` is."""
    signature: Annotated[str, Meta(pattern=r"\A[0-9a-f]*\Z")] = ""
    """It cannot sign itself, so it has only one spelling."""


def sealed(bundle: Bundle, key: Key) -> bytes:
    file_id = secrets.token_hex(16)
    body = seal(key.derive(f"sync {file_id}"), msgspec.json.encode(bundle), b"")
    head = Head(FORMAT, file_id, key.family, key.id, len(body), digest(body))
    head = replace(head, signature=key.signing.sign(msgspec.json.encode(head)).hex())
    return msgspec.json.encode(head) + b"\n" + body


def read_head(start: bytes) -> Head:
    line, ended, _ = start[:HEAD].partition(b"\n")
    try:
        if msgspec.json.decode(line, type=_Versioned).doxa_sync > FORMAT:
            raise UnreadableError(Problem.NEWER)
        return msgspec.json.decode(line, type=Head)
    except BAD_JSON:
        raise UnreadableError(Problem.ALTERED if ended else Problem.PARTIAL) from None


def key_for(start: bytes, size: int, family: Sequence[Key]) -> Key:
    """Check all that a file's first bytes and its size can show."""
    head = read_head(start)
    if (key := next((each for each in family if each.id == head.key), None)) is None:
        rotated = head.family == family[0].family
        raise UnreadableError(Problem.LATER_KEY if rotated else Problem.OTHER_KEY)
    try:
        signed = msgspec.json.encode(replace(head, signature=""))
        key.signing.public_key().verify(bytes.fromhex(head.signature), signed)
    except (InvalidSignature, ValueError):
        raise UnreadableError(Problem.ALTERED) from None
    if size != (whole := len(msgspec.json.encode(head)) + 1 + head.size):
        raise UnreadableError(Problem.PARTIAL if size < whole else Problem.ALTERED)
    return key


def opened(data: bytes, family: Sequence[Key]) -> Bundle:
    key, head, body = key_for(data, len(data), family), read_head(data), data.partition(b"\n")[2]
    plain = unseal(key.derive(f"sync {head.id}"), body, b"")
    if plain is None or digest(body) != head.sha256:
        raise UnreadableError(Problem.ALTERED)
    try:
        return _BUNDLE.decode(plain)
    except BAD_JSON:  # it was sealed with the key, so a Doxa wrote it
        raise UnreadableError(Problem.NEWER) from None
