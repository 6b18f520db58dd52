"""A stream that can be read only once, kept so that it can be read again."""

import io
import os
import tempfile
import threading
import weakref
from typing import Any, BinaryIO

from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes

_CHUNK = 1 << 18
_BLOCK = 16


class Spool:
    """It lies in a file without a name, under a key that only this object holds."""

    def __init__(self, stream: BinaryIO) -> None:
        self._key = os.urandom(32)
        self._lock = threading.Lock()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as the spool
        weakref.finalize(self, self._file.close)
        cipher = self._cipher(0)
        while chunk := stream.read(_CHUNK):
            self._file.write(cipher.update(chunk))
        self._file.flush()
        self.size = self._file.tell()

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Cursor(self))

    def read(self, start: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._cipher(start).update(self._file.read(length))

    def _cipher(self, start: int) -> CipherContext:
        block, offset = divmod(start, _BLOCK)
        cipher = Cipher(algorithms.AES(self._key), modes.CTR(block.to_bytes(_BLOCK))).encryptor()
        cipher.update(bytes(offset))
        return cipher


class _Cursor(io.RawIOBase):
    def __init__(self, spool: Spool) -> None:
        self._spool, self._position = spool, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._spool.size)[whence]
        if position < 0:
            raise OSError("it ends too soon")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self._spool.read(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
