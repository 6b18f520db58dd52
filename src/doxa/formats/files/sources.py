"""The files behind the paths that a user gives."""

import hashlib
import os
import stat
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from pathspec import GitIgnoreSpec

from doxa.core.errors import InputError
from doxa.core.files import open_source
from doxa.formats.base import Source
from doxa.formats.files.ignore_rules import IgnoreRules, exclusions
from doxa.formats.files.spool import Spool
from doxa.formats.files.zip_gzip import Expanded, is_clutter, unpack

_MARKS_OF_CLUTTER = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


class _Repository(NamedTuple):
    root: Path
    name: str


class Ignored(NamedTuple):
    """Files that the ignore rules leave out."""

    files: int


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


def expand(
    paths: Iterable[Path], naming: Naming = str, exclude: Sequence[str] = ()
) -> Iterator[Expanded | Ignored]:
    """Each file once, or its name and why it cannot be read. A wrong path raises at once."""
    pipes, places = [], []
    for path in dict.fromkeys(paths):
        with _reading(path):
            if _is_pipe(path):
                pipes.append(path)
            else:
                places.append(path.resolve())
    return _expand(pipes, places, cache(partial(_repository, naming=naming)), exclusions(exclude))


def missing_under(folder: Path, name: str, naming: Naming) -> Iterator[str]:
    """The identities that a file of this name could have had in the folder, where none is now."""
    for base in (folder, *folder.parents):
        path = base / name
        if path.is_relative_to(folder) and not os.path.lexists(path):
            root = _repository(path.parent, naming)
            yield f"{root.name}:{_spelt(path.relative_to(root.root))}" if root else _spelt(path)


def _expand(
    pipes: list[Path],
    places: list[Path],
    repository: Callable[[Path], _Repository | None],
    excluded: GitIgnoreSpec,
) -> Iterator[Expanded | Ignored]:
    for pipe in pipes:
        yield from unpack(source_of(pipe))
    seen, named = set(), set(places)
    for place in places:
        base = place if place.is_dir() else place.parent
        root = repository(base)
        with _reading(place):
            rules = IgnoreRules.above(base, root.root if root else None, excluded)
        for path, problem in _walk(place, rules):
            if isinstance(problem, Ignored):
                yield from [] if path in named else [problem]
            elif path not in seen:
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


def _walk(top: Path, rules: IgnoreRules) -> Iterator[tuple[Path, str | Ignored | None]]:
    """Files in order of name. A link is never followed: what it means is read where it lies."""
    waiting = [(top, rules)]
    while waiting:
        path, rules = waiting.pop()
        try:
            mode = path.lstat().st_mode
            if path != top and rules.leave_out(path):
                inside = (len(files) for *_, files in os.walk(path))
                yield path, Ignored(sum(inside) if stat.S_ISDIR(mode) else 1)
            elif stat.S_ISREG(mode):
                yield path, None
            elif (real := Path(os.path.realpath(path))) != path:  # Windows' junctions too
                if not real.is_relative_to(top):
                    yield path, "it is a link that leads out of the folder. Name it to import it"
            elif stat.S_ISDIR(mode):
                names = sorted((each.name for each in path.iterdir()), reverse=True)
                if path == top or not any(mark in names for mark in _MARKS_OF_CLUTTER):
                    rules = rules.within(path)
                    waiting += ((path / name, rules) for name in names if not is_clutter(name))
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
    return Source(
        name, identity, size, lambda: path.open("rb"), modified, named, sibling, path=path
    )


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
