"""Other programs' files, read and replaced without changing how they are saved."""

import codecs
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from typing import Self

from doxa.core.errors import InputError, StorageError
from doxa.core.files import disk_errors, move_over
from doxa.doors.hosts.jsonc import MalformedError
from doxa.text.secrets import mask

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "utf-8",
}
_HOST_FOLDERS = {".claude", ".codex", ".copilot", ".cursor", ".gemini", ".github", ".vscode"}


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    data: bytes | None
    """None if there is no such file."""
    text: str
    mark: bytes
    newline: str

    @classmethod
    def read(cls, path: Path) -> Self:
        data = _bytes(path)
        mark = next(mark for mark in _MARKS if (data or b"").startswith(mark))
        try:  # bytes that are not UTF-8 come back as they were
            text = (data or b"")[len(mark) :].decode(_MARKS[mark], "surrogateescape")
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise InputError(f"{path} is not text that Doxa can read. Save it as UTF-8.")
        # Mixed line endings are left as they are.
        newline = "\r" if "\n" not in text and "\r" in text else "\n"
        if 0 < text.count("\n") == text.count("\r\n"):
            newline = "\r\n"
        return cls(path, data, text.replace(newline, "\n"), mark, newline)

    def encode(self, text: str) -> bytes:
        saved = text.replace("\n", self.newline)
        return self.mark + saved.encode(_MARKS[self.mark], "surrogateescape")

    @contextmanager
    def parsing(self) -> Iterator[None]:
        try:
            yield
        except MalformedError as error:
            raise InputError(
                f"Cannot use {self.path}: {error}. Mend it and try again. No file was changed."
            ) from None


@dataclass(frozen=True)
class FileChange:
    document: SettingsFile
    text: str | None
    """None deletes the file."""

    @property
    def action(self) -> str:
        if self.text is None:
            return "delete"
        return "create" if self.document.data is None else "update"

    def diff(self) -> str:
        """Masked, since the lines around an entry may hold another server's key."""
        before, after = self.document.text.splitlines(), (self.text or "").splitlines()
        name = str(self.document.path)
        return mask("\n".join(unified_diff(before, after, name, name, lineterm="")))[0]


def apply(changes: Sequence[FileChange]) -> None:
    """Write every new file in full before any takes its place."""
    with ExitStack() as scratches:
        ready = [_prepare(change, scratches) for change in changes]
        for change in changes:
            if _bytes(change.document.path) != change.document.data:
                raise StorageError(f"{change.document.path} has just been changed. Try again.")
        for target, scratch in ready:
            with disk_errors(target):
                _replace(target, scratch)


def _bytes(path: Path) -> bytes | None:
    with disk_errors(path):
        try:
            mode = path.stat().st_mode
        except FileNotFoundError:
            return None
        if not stat.S_ISREG(mode):
            raise InputError(f"{path} is not a regular file. Move it away and try again.")
        return path.read_bytes()


def _prepare(change: FileChange, scratches: ExitStack) -> tuple[Path, Path | None]:
    target = Path(os.path.realpath(change.document.path))  # so that a link stays a link
    with disk_errors(target):
        old = None if change.document.data is None else target.stat()
        if old and not os.access(target, os.W_OK):
            raise StorageError(f"{target} is read-only. Make it writable and try again.")
        if change.text is None:
            return target, None
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
        scratch.touch(0o600 if old else 0o666, exist_ok=False)
        scratches.callback(scratch.unlink, missing_ok=True)
        with scratch.open("wb") as file:
            file.write(change.document.encode(change.text))
            file.flush()
            os.fsync(file.fileno())
        if old:
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(scratch, old.st_uid, old.st_gid)
            scratch.chmod(stat.S_IMODE(old.st_mode))
        return target, scratch


def _replace(target: Path, scratch: Path | None) -> None:
    if scratch:
        move_over(scratch, target)
        return
    target.unlink()
    with suppress(OSError):  # a folder holds something else
        if target.parent.name == "hooks" and target.parents[1].name in _HOST_FOLDERS:
            target = target.parent
            target.rmdir()
        if target.parent.name in _HOST_FOLDERS:
            target.parent.rmdir()
