"""What a file's name says of its statements: their subject and their date."""

import re
from contextlib import suppress
from datetime import date, datetime
from pathlib import PurePosixPath

from doxa.core import checks
from doxa.formats.instructions import is_instruction_file
from doxa.text.subjects import LONGEST, telling_words

# Only with the year first, since nothing in a name says how to read 03-04-2026.
_DAY = re.compile(r"(?<![\dA-Za-z])((?:19|20)\d\d)([-_./ ]?)(\d\d)\2(\d\d)(?!\d)")
_ENDING = r"\.(?:md|txt|csv|tsv|jsonl?|xlsx|zip|gz)$"  # of an archive, or before another ending


def date_in(name: str) -> datetime | None:
    """The last date in a path or a heading, such as `memory/2026-03-04.md` or `2026/03/04.md`."""
    for year, _, month, day in reversed(_DAY.findall(name)):
        with suppress(ValueError):
            return checks.moment(date(int(year), int(month), int(day)), "Its date")
    return None


def page_name(name: str) -> str | None:
    """The subject that a file is named for. That of `marta/notes.md` is its folder's."""
    if is_instruction_file(name) or name == "standard input":
        return None
    path = PurePosixPath(name)
    for part in (path.stem, path.parent.name):
        words = " ".join(re.sub(r"[-_]+", " ", _DAY.sub("", re.sub(_ENDING, "", part))).split())
        if telling_words(words) and not words.startswith("."):
            return words[:LONGEST]
    return None
