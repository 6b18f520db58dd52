"""What someone with the keys can read from a data folder's raw bytes.

This goes around SQLite, so it also sees free pages, old frames of a log, and orphaned files.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.poly1305 import Poly1305

from doxa.core.sqlite import PAGE_SIZE
from doxa.ledger.keys import Key, parse
from drills.machine import Machine
from drills.writer import words_in

LOG_HEADER, FRAME_HEADER = 32, 24
CONTENT = 512  # bytes: more than any drill's text takes
HEADER = re.compile(rb'"id":"([0-9a-f]{32})","type":"[a-z.]+","key":"([0-9a-f]{16})"')


def readable_words(machine: Machine) -> tuple[set[str], set[str]]:
    """Those in the ledgers, and those in the views. The store must be closed in this process."""
    keys = parse(machine.key_file.read_text(), "the key file")
    store = json.loads((machine.home / "store.json").read_bytes())["id"]
    in_ledgers, in_views = list[bytes](), list[bytes]()
    for folder in machine.home.glob("personas/*"):
        name = f"{store}/{folder.name}"
        data = b"".join(file.read_bytes() for file in folder.glob("ledger.db*"))
        in_ledgers += _contents(data, name, keys)
        view_keys = [key.derive(f"view {name}") for key in reversed(keys)]
        for file in folder.glob("view/*.db*"):
            in_views += _pages(file.read_bytes(), view_keys, log=file.name.endswith("-wal"))
    return _words(in_ledgers), _words(in_views)


def _words(pieces: list[bytes]) -> set[str]:
    return set(words_in(b"\n".join(pieces).decode("latin-1")))


def _contents(data: bytes, ledger: str, keys: Sequence[Key]) -> Iterator[bytes]:
    """A sealed content starts with the hash of its key, so it can be found wherever it lies."""
    named = {key.id.encode(): key for key in keys}
    headers = {(event, key) for event, key in HEADER.findall(data) if key in named}
    own = (named[key].derive(f"content {ledger} {event.decode()}") for event, key in headers)
    by_start = {hashlib.sha256(key).digest()[:8]: key for key in own}
    wanted = np.frombuffer(b"".join(by_start), np.uint64)
    for shift in range(8):
        starts = np.frombuffer(data, np.uint64, (len(data) - shift) // 8, shift)
        for place in shift + 8 * np.flatnonzero(np.isin(starts, wanted)):
            sealed = data[place : place + CONTENT]
            if len(sealed) > 44:
                yield _chacha(by_start[sealed[:8]], sealed[32:44], 1, sealed[44:])


def _pages(data: bytes, keys: list[bytes], *, log: bool) -> Iterator[bytes]:
    """In the layout of SQLite3 Multiple Ciphers: a page ends in a nonce and a tag."""
    first, step = (LOG_HEADER + FRAME_HEADER, FRAME_HEADER + PAGE_SIZE) if log else (0, PAGE_SIZE)
    for index, start in enumerate(range(first, len(data) - PAGE_SIZE + 1, step), 1):
        number = int.from_bytes(data[start - FRAME_HEADER : start][:4]) if log else index
        page = data[start : start + PAGE_SIZE]
        nonce, counter = page[-32:-20], int.from_bytes(page[-20:-16], "little") ^ number
        for key in keys:
            once = _chacha(key, nonce, counter, bytes(64))
            if Poly1305.generate_tag(once[:32], page[:-16]) == page[-16:]:
                keys = [key]
                yield _chacha(once[32:], nonce, counter + 1, page[:-32])
                break


def _chacha(key: bytes, nonce: bytes, counter: int, data: bytes) -> bytes:
    start = (counter % 2**32).to_bytes(4, "little") + nonce
    return Cipher(algorithms.ChaCha20(key, start), None).decryptor().update(data)
