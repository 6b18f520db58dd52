"""Authenticated encryption of one part of one event.

Each part has a key of its own, so a proof can open that part and no other. A sealed part is the
SHA-256 of its key, a nonce, and ChaCha20-Poly1305 ciphertext. The hash commits to the key: the
cipher alone would let one ciphertext open, under two keys, to two different texts.
"""

import hashlib
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

_COMMITMENT, _NONCE = 32, 12


def seal(key: bytes, plain: bytes, context: bytes) -> bytes:
    nonce = os.urandom(_NONCE)
    cipher = ChaCha20Poly1305(key).encrypt(nonce, plain, context)
    return hashlib.sha256(key).digest() + nonce + cipher


def unseal(key: bytes, sealed: bytes, context: bytes) -> bytes | None:
    """The plain text, or None if the key, the context or any byte is wrong."""
    commitment, rest = sealed[:_COMMITMENT], sealed[_COMMITMENT:]
    if commitment != hashlib.sha256(key).digest():
        return None
    try:
        return ChaCha20Poly1305(key).decrypt(rest[:_NONCE], rest[_NONCE:], context)
    except (InvalidTag, ValueError):
        return None
