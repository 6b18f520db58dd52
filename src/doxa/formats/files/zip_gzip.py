"""The files inside zip and gzip archives, read where they lie."""

import gzip
import io
import os
import posixpath
import struct
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import IO, Any, BinaryIO, TypeAlias

from doxa.core.errors import InputError
from doxa.formats.base import Source
from doxa.formats.files.spool import Spool

MAX_MEMBERS = 20_000
MAX_UNPACKED = 20 * 10**9  # bytes
MAX_RATIO = 200  # prose and JSON pack to a tenth or so, and a bomb to a thousandth
ANY_RATIO = 16 * 10**6  # bytes that are harmless however well they packed
MAX_NESTING = 3
MAX_LISTING = 6 * 10**6  # bytes in a zip's list of members: 300 for each

Expanded: TypeAlias = Source | tuple[str, InputError]

_CHUNK = 1 << 20
_CLUTTER = frozenset({
    ".git", ".hg", ".svn", "node_modules", ".venv", "venv", "site-packages", ".tox", ".nox",
    "__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis",
    "__MACOSX", ".DS_Store", "Thumbs.db",
})  # fmt: skip
NOT_NOTES = frozenset({".trash", ".Trash", ".obsidian", ".stversions", ".logseq", ".recycle"})
"""Where editors and sync tools keep their settings, and notes that were deleted or replaced."""
_OFFICE = ("[Content_Types].xml", "META-INF/manifest.xml")
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError, OverflowError,
    NotImplementedError,
)  # fmt: skip


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name is a program's, and holds nobody's notes."""
    return name in _CLUTTER or name.startswith("._")


def unpack(source: Source) -> Iterator[Expanded]:
    """What it holds if it is an archive, and otherwise itself."""
    room = min(MAX_UNPACKED, max(ANY_RATIO, MAX_RATIO * source.size))
    return _unpack(source, _Allowance(room), 1)


@dataclass
class _Allowance:
    """One for an archive and all those inside it, so that nesting cannot multiply the limits."""

    room: int
    members: int = MAX_MEMBERS

    def take(self, name: str, size: int, members: int = 0) -> None:
        if members > self.members:
            raise _too_many(name)
        if size > self.room:
            raise InputError(
                f"{name} unpacks to more than the limit, which is {MAX_RATIO} times an archive's "
                f"size and at most {MAX_UNPACKED // 10**9} GB. If you trust it, unpack it first."
            )
        self.room -= size
        self.members -= members


def _unpack(source: Source, allowance: _Allowance, depth: int) -> Iterator[Expanded]:
    try:
        with _reading(source.name), source.open() as stream:
            start = stream.read(4)
        if not start.startswith((b"PK\3\4", b"PK\5\6", b"\x1f\x8b")):
            inside = None
        elif depth > MAX_NESTING:
            raise InputError(
                f"{source.name} is past the limit of {MAX_NESTING} archives inside one another. "
                "Unpack it first."
            )
        elif start.startswith(b"PK"):
            inside = _members(source, allowance, nested=depth > 1)
        else:
            inside = [_gunzipped(source, allowance)]
    except InputError as error:
        yield source.name, error
        return
    if inside is None:
        yield source
    for each in inside or ():
        yield from _unpack(each, allowance, depth + 1) if isinstance(each, Source) else [each]


def _gunzipped(source: Source, allowance: _Allowance) -> Source:
    @contextmanager
    def opened() -> Iterator[BinaryIO]:
        with source.open() as packed, gzip.GzipFile(fileobj=packed) as stream:
            yield io.BufferedReader(_Unpacking(stream, source.name))

    size = 0  # the size that gzip records is only that of its last part, modulo 4 GB
    with _reading(source.name), opened() as stream:
        while chunk := stream.read(_CHUNK):
            allowance.take(source.name, len(chunk))
            size += len(chunk)
    return replace(source, name=source.name.removesuffix(".gz"), size=size, open=opened)


def _members(source: Source, allowance: _Allowance, *, nested: bool) -> list[Expanded] | None:
    """None for an Office document, which is read whole."""
    with _reading(source.name), ExitStack() as stack:
        stream = stack.enter_context(source.open())
        if nested:  # each step back in a packed stream would unpack it from its start
            stream = Spool(stream).open()
        archive = zipfile.ZipFile(_Listing(stream, source.name))
        # It stays open while a member is held: opening it for each would reread the whole list.
        weakref.finalize(archive, stack.pop_all().close)
    listed = archive.infolist()
    allowance.take(source.name, sum(info.file_size for info in listed), len(listed))
    if any(info.filename in _OFFICE for info in listed):
        return None
    paths = {info.filename.replace("\\", "/"): info for info in listed}
    return [
        _member(source, archive, info, "/".join(parts))
        for path, info in sorted(paths.items())
        if (parts := [part for part in path.split("/") if part not in ("", ".", "..")])
        and not path.endswith("/")
        and not any(map(is_clutter, parts))
        and NOT_NOTES.isdisjoint(parts)
        and info.external_attr >> 28 != 0o12  # a symbolic link
    ]


def _member(source: Source, archive: zipfile.ZipFile, info: zipfile.ZipInfo, path: str) -> Expanded:
    name = f"{source.name}/{path}"
    if info.flag_bits & 1:
        return name, InputError(f"{name} is encrypted. Unpack it with its password first.")
    # Python unpacks the other methods without a bound, whatever size the member declares.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return name, InputError(f"{name} is packed by an unusual method. Unpack it first.")

    @contextmanager
    def opened() -> Iterator[BinaryIO]:
        with _reading(name):
            stream = archive.open(info)
        with stream:
            yield io.BufferedReader(_Unpacking(stream, name))

    try:
        modified: datetime | None = datetime(*info.date_time).astimezone()
    except (ValueError, OSError):
        modified = source.modified
    identity = f"{source.identity}/{path}"
    sibling = partial(_sibling, source, archive, path)
    return Source(name, identity, info.file_size, opened, modified, named=False, sibling=sibling)


def _sibling(source: Source, archive: zipfile.ZipFile, path: str, relative: str) -> Source | None:
    other = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
    spellings = other, f"./{other}", other.replace("/", "\\")
    info = next(filter(None, map(archive.NameToInfo.get, spellings)), None)
    found = info and _member(source, archive, info, other)
    return found if isinstance(found, Source) else None


class _Unpacking(io.RawIOBase):
    """Damage shows only as the bytes are read, and in many forms. Here each is an InputError."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, name: str) -> None:
        self._stream, self._reading = stream, partial(_reading, name)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._stream.tell()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with self._reading():
            return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with self._reading():
            data = self._stream.read(min(len(buffer), _CHUNK))
        buffer[: len(data)] = data
        return len(data)


class _Listing:
    """ZipFile takes its list of members in one read, the only large one. A huge one stops here."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._stream, self._name = stream, name
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int = -1) -> bytes:
        if size > MAX_LISTING:
            raise _too_many(self._name)
        return self._stream.read(size)


def _too_many(name: str) -> InputError:
    return InputError(
        f"{name} holds more than the limit of {MAX_MEMBERS:,} files, or of "
        f"{MAX_LISTING // 10**6} MB for their names. Unpack it first."
    )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or "the archive is damaged. Get a new copy"
        raise InputError(f"Cannot read {name}: {cause}.") from None
