"""What a file of an export learns from its folder, and from the files around it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from doxa.core.errors import InputError
from doxa.core.progress import silent
from doxa.formats.base import Source
from doxa.formats.fields import Fields, fields, string
from doxa.formats.files.json_stream import read_records


def folder_of(source: Source) -> str:
    """The name of the folder that holds the file, even if only the file was named."""
    return ["", *re.split("[/:]", source.identity)][-2]


def names_in(source: Source, path: str, name_of: Callable[[Fields], str]) -> dict[str, str]:
    """The name for each id in the JSON file at `path` from `source`. Empty if it is missing."""
    found = source.sibling(path)
    if not found:
        return {}
    version = found.identity, found.size, found.modified
    return _names(_Directory(version, name_of, [found]))


@dataclass(frozen=True)
class _Directory:
    """A key for the cache, since each of an export's thousands of files asks for the same one."""

    version: tuple[object, ...]
    name_of: Callable[[Fields], str]
    unread: list[Source] = field(compare=False)
    """Emptied by the read, so that the cache keeps no archive open."""


@lru_cache(maxsize=8)
def _names(directory: _Directory) -> dict[str, str]:
    try:
        entries = (fields(each.value) for each in read_records(directory.unread.pop(), silent))
        named = ((string(each, "id", "uuid"), directory.name_of(each)) for each in entries)
        return {key: name for key, name in named if key and name}
    except InputError:  # the import reports that file when it comes to it
        return {}
