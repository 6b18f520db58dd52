"""The lines of a text file, whatever its encoding and line endings, in bounded memory."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO

from doxa.core.encoding import SAMPLE, codec, detect, guessed
from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.formats.base import HEAD, Source

MAX_LINE = 8_000_000  # characters: room for the longest text, with every character escaped
MAX_SKIPPED = 8  # times that: past this, a line costs its whole file
MAX_SAMPLES = 250  # blocks of plain ASCII that are passed in search of a clue to the encoding

_ARCHIVES = {b"PK\3\4": "a zip archive", b"\x1f\x8b": "a gzip archive"}
_CONTROL = re.compile("[\0-\x08\x0e-\x19\x1c-\x1f]")


def read_lines(
    file: Source, report: Report, *, verbatim: bool = False
) -> Iterator[tuple[int, str | InputError]]:
    """Each line that is not blank, trimmed, with its number. One that is too long gives an error.

    `verbatim` keeps the blank ones, and all of each but its ending.
    """
    with _opened(file) as (text, stream):
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE and not line.endswith("\n"):
                rests = (text.readline(MAX_LINE) for _ in range(MAX_SKIPPED))
                if not any(len(rest) < MAX_LINE or rest.endswith("\n") for rest in rests):
                    raise InputError(
                        f"Line {number} of {file.name} has over {MAX_LINE:,} characters."
                    )
                yield number, InputError(f"It has over {MAX_LINE:,} characters.")
            elif verbatim:
                yield number, line.rstrip("\n").strip("\ufeff\x1a")
            elif line := line.strip().strip("\ufeff\x1a"):
                yield number, line
            report(stream.tell(), file.size)


def read_pieces(file: Source) -> Iterator[tuple[str, int]]:
    """The text, `HEAD` characters at a time, each with the count of bytes read so far."""
    with _opened(file) as (text, stream):
        while piece := text.read(HEAD):
            yield piece, stream.tell()


def head(file: Source) -> str:
    """The start of the text, by which its format is recognised."""
    with _opened(file) as (text, _):
        start = text.read(HEAD).lstrip("\ufeff")
    sample = start[:4096]
    if len(_CONTROL.findall(sample)) > 1 + len(sample) // 30:  # random bytes have one in ten
        raise InputError(f"{file.name} is not text. Save it as text, CSV or JSON.")
    return start


def json_object(line: str) -> dict[str, Any]:
    """One line's fields, with their names in lower case."""
    if line.startswith("["):
        raise InputError("It starts a JSON array, and is not a JSON object.")
    try:
        # Numbers stay as they were written: they are names, text or times here, never sums.
        record = json.loads(line.rstrip(","), strict=False, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise InputError(f"It is not JSON: {error.msg}, at column {error.colno}.") from None
    except RecursionError:
        raise InputError("It is nested too deeply.") from None
    if not isinstance(record, dict):
        raise InputError("It is not a JSON object.")
    return {name.strip().lower(): value for name, value in record.items()}


def with_encoding(file: Source, given: str | None) -> tuple[Source, list[str]]:
    """The source with its encoding settled, and a notice if that is a guess."""
    if given or file.encoding:
        return replace(file, encoding=file.encoding or codec(given or "")), []
    with _bytes(file) as stream:
        found = _encoding(stream)
    return replace(file, encoding=found), guessed(file.name, found)


@contextmanager
def _opened(file: Source) -> Iterator[tuple[io.TextIOWrapper, BinaryIO]]:
    with _bytes(file) as stream:
        encoding = file.encoding or _encoding(stream)
        stream.seek(0)
        with io.TextIOWrapper(stream, encoding, "replace") as text:
            yield text, stream


@contextmanager
def _bytes(file: Source) -> Iterator[BinaryIO]:
    try:
        with file.open() as stream:
            start = stream.read(4)
            if start == b"%PDF":
                raise InputError(f"{file.name} is a PDF, not text. `doxa import` reads it.")
            for mark, what in _ARCHIVES.items():
                if start.startswith(mark):
                    raise InputError(f"{file.name} is {what}, not text. `doxa import` reads it.")
            stream.seek(0)
            yield stream
    except OSError as error:
        raise InputError(f"Cannot read {file.name}: {error.strerror}. Check the path.") from None
    except UnicodeError as error:
        raise InputError(f"Cannot read {file.name} as {file.encoding}: {error}.") from None


def _encoding(stream: BinaryIO) -> str:
    """By the first block that is not plain ASCII."""
    blocks = islice(iter(lambda: stream.read(SAMPLE), b""), MAX_SAMPLES)
    return detect(next((b for b in blocks if not b.isascii() or b"\0" in b[:4]), b""))
