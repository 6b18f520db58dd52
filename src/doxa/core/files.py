"""Small files, written so that a crash or a rival process cannot leave half of one."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from doxa.core.encoding import decode
from doxa.core.errors import InputError, StorageError

PAUSES = (0.01, 0.1, 1.0) if os.name == "nt" else ()  # seconds


@contextmanager
def disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"Cannot use {error.filename or path}: {error.strerror or error}. "
            "Check the path, its permissions and the free space."
        ) from error


def make_folder(folder: Path) -> None:
    """Create a folder that only its owner can enter, and make its name durable."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def write_private(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Replace a file, atomically and durably, with one that only its owner can read."""
    with disk_errors(path):
        make_folder(path.parent)
        descriptor, scratch = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name[:50]}.")
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            move_over(Path(scratch), path)
        finally:
            Path(scratch).unlink(missing_ok=True)


def move_over(source: Path, target: Path) -> None:
    """Durably. Windows refuses for as long as another process is reading the target."""
    for pause in PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            break
        time.sleep(pause)
    else:
        source.replace(target)
    sync_folder(target.parent)


def sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows can neither open a folder nor needs to
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """Keep other processes out while `path` is read and replaced."""
    from filelock import FileLock  # slow to import, and seldom needed

    with disk_errors(path):
        make_folder(path.parent)
        with FileLock(path.with_name(f".{path.name}.lock")):
            yield


def open_source(path: Path) -> BufferedReader:
    """A file to read, or standard input for `-`."""
    return open(0, "rb", closefd=False) if str(path) == "-" else path.open("rb")


def read_small(path: Path, limit: int) -> str:
    """A small text file, or standard input for `-`. Reading stops just past `limit` characters."""
    return decode(read_start(path, limit))


def read_start(path: Path, limit: int) -> bytes:
    """Enough bytes for more than `limit` characters."""
    try:
        with open_source(path) as stream:
            return stream.read(4 * limit + 8)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
