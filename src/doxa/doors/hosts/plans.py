"""The changes that an install or an uninstall would make, worked out before any is made."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from doxa.doors.hosts import documents, receipts
from doxa.doors.hosts.catalog import Files, Host
from doxa.doors.hosts.documents import FileChange, SettingsFile

Edit = Callable[[str], str]


@dataclass
class Plan:
    host: Host
    root: Path | None
    """The project's folder, or None for the user's own settings."""
    files: Files
    changes: list[FileChange] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    instructions: str | None = None
    """The block, for the user to paste where the host has no file for it."""
    afterwards: list[Callable[[], object]] = field(default_factory=list)

    def apply(self) -> None:
        documents.apply(self.changes)
        for step in self.afterwards:
            step()

    def add(self, path: Path, add: Edit, remove: Edit) -> None:
        """`remove` must take out all that Doxa keeps in this file."""
        document = SettingsFile.read(path)
        with document.parsing():
            if (text := add(document.text)) == document.text:
                return
            if remove(document.text) == document.text:  # the first install into this file
                earlier = None if document.data is None else document.text
                self.afterwards.append(partial(receipts.keep, path, earlier, remove(text)))
        self.changes.append(FileChange(document, text))

    def remove(self, path: Path, remove: Edit) -> None:
        document = SettingsFile.read(path)
        with document.parsing():
            if (stripped := remove(document.text)) == document.text:
                return
        text = receipts.restore(path, stripped)
        if text is None and path.is_symlink():  # deleting its target would break the link
            text = "{}\n" if path.suffix == ".json" else ""
        self.changes.append(FileChange(document, text))
