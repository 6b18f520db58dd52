"""The formats that can be imported, and which one a file is in."""

from pathlib import PurePosixPath

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.formats import documents, structured
from doxa.formats.base import Format, Source
from doxa.formats.conversations import side_files
from doxa.formats.files import office
from doxa.formats.statements import TEXT

FORMATS = {each.name: each for each in (*structured.FORMATS, *documents.FORMATS, TEXT)}
OWN = "doxa"  # an export of Doxa's, which holds events and has a loader of its own
NAMES = ", ".join([*FORMATS, OWN])

# A comment in a script looks like a heading, so a folder's other files are not even opened.
_ENDINGS = {
    ".md",
    ".markdown",
    ".mdc",
    ".txt",
    ".json",
    ".jsonl",
    ".ndjson",
    ".csv",
    ".tsv",
    ".yaml",
    ".yml",
}
_FILES = {".cursorrules", ".windsurfrules", ".clinerules"}


def known(name: str | None) -> str | None:
    chosen = None if name is None else str(name).strip().lower().replace("_", "-")
    if chosen not in (None, OWN, *FORMATS):
        raise InputError(f"{checks.shown(name)} is not a format. The formats are: {NAMES}.")
    return chosen


def is_candidate(source: Source) -> bool:
    path = PurePosixPath(source.name.lower())
    if source.named or path.name in _FILES or not _ENDINGS.isdisjoint(path.suffixes):
        return True
    # Beside a chat export lie its attachments, and the same chats as a web page.
    return path.suffix in office.ENDINGS and not source.sibling("conversations.json")


def is_side_file(head: str, source: Source) -> bool:
    """Whether it only comes with an export, as a list of users does, and is to be passed over."""
    return side_files.is_side_file(head, source)


def recognise(head: str, source: Source) -> Format:
    if not head.strip():
        raise InputError("It is empty.")
    for each in FORMATS.values():
        if each.recognises(head, source):
            return each
    raise InputError(f"Its format is unknown. --format names one of: {NAMES}.")
