"""The lines of a text file, whatever its encoding and line endings, in bounded memory."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.formats.base import HEAD, Source

MAX_LINE = 8_000_000  # characters: room for the longest text, with every character escaped

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ARCHIVES = {b"PK\3\4": "a zip archive", b"\x1f\x8b": "a gzip archive", b"%PDF": "a PDF"}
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
                while (rest := text.readline(MAX_LINE)) and not rest.endswith("\n"):
                    pass
                yield number, InputError(f"It has over {MAX_LINE:,} characters.")
            elif verbatim:
                yield number, _mend(line).rstrip("\n").strip("\ufeff\x1a")
            elif line := _mend(line).strip().strip("\ufeff\x1a"):
                yield number, line
            report(stream.tell(), file.size)


def read_pieces(file: Source) -> Iterator[tuple[str, int]]:
    """The text, `HEAD` characters at a time, each with the count of bytes read so far."""
    with _opened(file) as (text, stream):
        while piece := text.read(HEAD):
            yield _mend_each(piece), stream.tell()


def head(file: Source) -> str:
    """The start of the text, by which its format is recognised."""
    with _opened(file) as (text, _):
        start = _mend_each(text.read(HEAD)).lstrip("\ufeff")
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


@contextmanager
def _opened(file: Source) -> Iterator[tuple[io.TextIOWrapper, BinaryIO]]:
    try:
        with file.open() as stream:
            encoding = _encoding(stream.read(4), file.name)
            stream.seek(0)
            errors = "surrogateescape" if encoding == "utf-8" else "replace"
            with io.TextIOWrapper(stream, encoding, errors) as text:
                yield text, stream
    except OSError as error:
        raise InputError(f"Cannot read {file.name}: {error.strerror}. Check the path.") from None


def _encoding(start: bytes, file: str) -> str:
    for mark, what in _ARCHIVES.items():
        if start.startswith(mark):
            raise InputError(f"{file} is {what}, not text. Give the file inside it.")
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    if start[1::2] == b"\0\0" or start[::2] == b"\0\0":
        return "utf-16-le" if start[0] else "utf-16-be"
    return "utf-8"


def _mend_each(text: str) -> str:
    return text if text.isascii() else "\n".join(map(_mend, text.split("\n")))


def _mend(line: str) -> str:
    """A line that is mostly not UTF-8 is Windows-1252. Otherwise, only its bad bytes are lost."""
    if line.isascii():
        return line
    raw = line.encode(errors="surrogateescape")
    mended = raw.decode(errors="replace")
    if mended == line or not mended.replace("\ufffd", "").isascii():
        return mended
    return raw.decode("cp1252", "replace")
