"""The files behind the paths that a user gives."""

import hashlib
import os
import stat
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from doxa.core.errors import InputError
from doxa.core.files import open_source
from doxa.formats.base import Source
from doxa.formats.files.spool import Spool
from doxa.formats.files.zip_gzip import Expanded, is_clutter, unpack

_MARKS_OF_CLUTTER = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


class _Repository(NamedTuple):
    root: Path
    name: str


Naming: TypeAlias = Callable[[Path], str]
"""Gives a repository, by its root, the name that its clones and worktrees share."""


def source_of(path: Path) -> Source:
    """One file, a pipe, or standard input for `-`."""
    with _reading(path):
        if _is_pipe(path):
            with open_source(path) as stream:
                spool = Spool(stream)
            return Source("standard input", _by_content(spool), spool.size, spool.open)
        real = path.resolve()
        if real.is_dir():
            raise InputError(f"Cannot read {path}: it is a folder. Give a file.")
        return _file(real, real.parent, _repository(real, str), named=True)


def expand(paths: Iterable[Path], naming: Naming = str) -> Iterator[Expanded]:
    """Each file once, or its name and why it cannot be read. A wrong path raises at once."""
    pipes, places = [], []
    for path in dict.fromkeys(paths):
        with _reading(path):
            if _is_pipe(path):
                pipes.append(path)
            else:
                places.append(path.resolve())
    return _expand(pipes, places, cache(partial(_repository, naming=naming)))


def _expand(
    pipes: list[Path], places: list[Path], repository: Callable[[Path], _Repository | None]
) -> Iterator[Expanded]:
    for pipe in pipes:
        yield from unpack(source_of(pipe))
    seen, named = set(), set(places)
    for place in places:
        base = place if place.is_dir() else place.parent
        for path, problem in _walk(place):
            if path not in seen:
                seen.add(path)
                yield from _found(path, problem, base, repository(path.parent), named=path in named)


def _found(
    path: Path, problem: str | None, base: Path, root: _Repository | None, *, named: bool
) -> Iterator[Expanded]:
    name = _spelt(path.relative_to(root.root if root else base))
    try:
        if problem:
            raise InputError(f"Cannot read {name}: {problem}.")
        with _reading(name):
            source = _file(path, base, root, named=named)
    except InputError as error:
        yield name, error
    else:
        yield from unpack(source)


def _walk(top: Path) -> Iterator[tuple[Path, str | None]]:
    """Files in order of name. A link is never followed: what it means is read where it lies."""
    waiting = [top]
    while waiting:
        path = waiting.pop()
        try:
            mode = path.lstat().st_mode
            if stat.S_ISREG(mode):
                yield path, None
            elif (real := Path(os.path.realpath(path))) != path:  # Windows' junctions too
                if not real.is_relative_to(top):
                    yield path, "it is a link that leads out of the folder. Name it to import it"
            elif stat.S_ISDIR(mode):
                names = sorted((each.name for each in path.iterdir()), reverse=True)
                if path == top or not any(mark in names for mark in _MARKS_OF_CLUTTER):
                    waiting += (path / name for name in names if not is_clutter(name))
        except OSError as error:
            yield path, error.strerror


def _file(path: Path, base: Path, root: _Repository | None, *, named: bool) -> Source:
    status = path.stat()
    try:
        modified = datetime.fromtimestamp(status.st_mtime, UTC)
    except (OverflowError, ValueError):
        modified = None
    name = _spelt(path.relative_to(root.root if root else base))
    identity = f"{root.name}:{name}" if root else _spelt(path)
    size, sibling = status.st_size, partial(_sibling, path)
    return Source(name, identity, size, lambda: path.open("rb"), modified, named, sibling)


def _sibling(path: Path, relative: str) -> Source | None:
    other = Path(os.path.normpath(path.parent / relative))
    if not os.path.isfile(other) or other.is_symlink():  # noqa: PTH113 - it never raises
        return None
    return _file(other, other.parent, None, named=False)


def _by_content(spool: Spool) -> str:
    """A pipe has no path, so it is a file in a folder of its own that is never edited."""
    digest = hashlib.sha256()
    with spool.open() as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return f"{digest.hexdigest()}/-"


def _repository(path: Path, naming: Naming) -> _Repository | None:
    roots = (each for each in (path, *path.parents) if os.path.lexists(each / ".git"))
    return next((_Repository(root, naming(root)) for root in roots), None)


def _is_pipe(path: Path) -> bool:
    if str(path) == "-":
        return True
    mode = path.stat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISFIFO(mode)):
        raise InputError(f"Cannot read {path}: it is a device. Give a file, or - for a pipe.")
    return stat.S_ISFIFO(mode)


def _spelt(path: Path) -> str:
    """Valid text whatever bytes the name holds, and the same on every file system."""
    text = os.fsencode(path.as_posix()).decode(errors="backslashreplace")
    return unicodedata.normalize("NFC", text)


@contextmanager
def _reading(name: Path | str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {name}: {cause}. Check the path.") from None
