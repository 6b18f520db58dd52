"""A plain chat file: JSON Lines with `speaker`, `text`, `at`, `conversation` and `ref`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.core.records import Turn
from doxa.formats.lines import read_lines
from doxa.formats.times import read_time


def read_chat(
    file: Path, day_first: bool | None, report: Report
) -> Iterator[tuple[int, Turn | InputError]]:
    """Each line's number, and its turn or what is wrong with it."""
    for number, line in read_lines(file, report):
        try:
            yield number, line if isinstance(line, InputError) else _turn(line, day_first)
        except InputError as error:
            yield number, error


def _turn(line: str, day_first: bool | None) -> Turn:
    try:
        # Numbers stay as they were written: they are names, text or times here, never sums.
        record = json.loads(line.rstrip(","), strict=False, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise InputError(f"It is not JSON: {error.msg}, at column {error.colno}.") from None
    except RecursionError:
        raise InputError("It is nested too deeply to be a turn.") from None
    if not isinstance(record, dict):
        raise InputError("It is not a JSON object.")
    fields: dict[str, Any] = {name.strip().lower(): value for name, value in record.items()}
    if fields.get("text") is None:
        raise InputError('It has no "text".')
    at = fields.get("at")
    return Turn(
        speaker=fields.get("speaker"),
        text=fields["text"],
        at=None if at is None or not str(at).strip() else read_time(at, day_first),
        conversation=fields.get("conversation"),
        ref=fields.get("ref"),
        tags=fields.get("tags") or (),
        attributes=fields.get("attributes") or {},
    )
