"""Tables of facts: delimited text as spreadsheets save it, or JSON records."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from doxa.core.checks import MAX_TEXT
from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.core.records.memory import Turn
from doxa.formats.base import Format, Found, Item, Source
from doxa.formats.columns import ADVICE, Row, has_text
from doxa.formats.fields import TEXTS, Fields
from doxa.formats.files.json_stream import JsonRecord, each, holds, is_json, read_records
from doxa.formats.files.lines import MAX_LINE, head, read_lines
from doxa.formats.times import When, dated
from doxa.formats.turns import Namer

MAX_COLUMNS = 1_000
MAX_TITLE = 10  # rows above the header, not counting empty ones

_DELIMITERS = ",;\t|"
_SAMPLE = 40  # rows
_DECLARED = re.compile(r'\s*"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_GUARD = re.compile(r"^'(?='*\s*[=+\-@\t\r])")  # keeps a spreadsheet from running the cell
_LABEL = re.compile(r"(?!\d|and |or )(?:\S{1,40} ){,3}\S{,40}(?<![.!])")
_DATE = re.compile(r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4})(?:[T ]\d.*)?")

_Rows = list[tuple[int, list[str]]]


class _Layout(NamedTuple):
    delimiter: str
    names: list[str]
    start: int
    """The first line that may hold a row."""
    certain: bool
    """Nothing but a table looks like this."""


def _read(source: Source, report: Report, when: When) -> Found:
    start, base, namer = head(source), PurePath(source.name).name, Namer()
    in_json, count = is_json(start), 0

    def items(record: JsonRecord) -> Iterator[Item]:
        nonlocal count
        count += 1  # the same however the JSON is laid out
        cells = {"text": record.value} if isinstance(record.value, str) else record.value
        if not isinstance(cells, dict):
            raise InputError("It is not a JSON object.")
        if item := Row(cells, when).item(source.name, base, count if in_json else record.number):
            yield namer.named(item) if isinstance(item, Turn) else item

    return each(read_records(source, report) if in_json else _records(source, start, report), items)


def _records(source: Source, start: str, report: Report) -> Iterator[JsonRecord]:
    layout = _layout(start)
    if not layout or not has_text(layout.names):
        raise InputError(f"No column of {source.name} is known to hold the facts. {ADVICE}")
    width = len(layout.names)
    if width > MAX_COLUMNS:
        raise InputError(f"{source.name} has over {MAX_COLUMNS:,} columns, which is the limit.")
    names = [name or f"column {place}" for place, name in enumerate(layout.names, 1)]
    names = [f"{n} {place + 1}" if n in names[:place] else n for place, n in enumerate(names)]
    lines = (line for line in read_lines(source, report, verbatim=True) if line[0] >= layout.start)
    for number, row in _rows(lines, layout.delimiter):
        if isinstance(row, InputError):
            yield JsonRecord(number, row)
        elif any(row[width:]):
            problem = f"It has {len(row)} cells, and the header has {width}."
            advice = f"Put quotes around a cell that holds {layout.delimiter!r}."
            yield JsonRecord(number, InputError(f"{problem} {advice}"))
        elif row not in (layout.names, ["```"]):  # files that were joined repeat the header
            cells = [_GUARD.sub("", cell) for cell in row] + [""] * width
            yield JsonRecord(number, dict(zip(names, cells, strict=False)))


def _rows(
    lines: Iterator[tuple[int, str | InputError]], delimiter: str
) -> Iterator[tuple[int, list[str] | InputError]]:
    """Each row that is not empty. The lines that an unclosed quote took are read again."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))
    again: deque[tuple[int, str | InputError]] = deque()
    taken: list[tuple[int, str | InputError]] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            if isinstance(line[1], InputError) or (size := size + len(line[1]) + 100) > MAX_LINE:
                raise csv.Error
            yield line[1] + "\n"

    while True:
        taken.clear()
        row: list[str] | InputError | None
        try:
            row = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True))
        except StopIteration:
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            row = _loosely(taken[0][1], delimiter)
        if isinstance(row, InputError) or any(row := [cell.strip() for cell in row]):
            yield taken[0][0], row


def _loosely(line: str | InputError, delimiter: str) -> list[str] | InputError:
    """A line typed by hand, with padding after a quoted cell or a quotation that starts one."""
    if isinstance(line, InputError):
        return line
    if len(line) > MAX_TEXT:
        return InputError(f"It has over {MAX_TEXT:,} characters.")
    if line.count('"') % 2:
        return InputError("It opens a quote that is never closed.")
    if re.search(rf'" +(?:{re.escape(delimiter)}|$)', line):
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return line.split(delimiter)


def _layout(start: str) -> _Layout | None:
    lines = list(enumerate(start.split("\n", 1000)[:1000], 1))
    delimiters = _DELIMITERS
    if declared := _DECLARED.match(start):
        delimiters, lines = declared[1].strip('" ') or ",", lines[declared[0].count("\n") :]
    samples = {delimiter: _sample(lines, delimiter) for delimiter in delimiters}
    headed = [layout for d, rows in samples.items() for layout in _headed(d, rows)]
    if headed:
        return max(headed, key=lambda layout: (layout.certain, len(layout.names), -layout.start))
    guessed = [layout for d, rows in samples.items() if (layout := _guessed(d, rows))]
    return max(guessed, key=lambda layout: len(layout.names), default=None)


def _sample(lines: Iterable[tuple[int, str]], delimiter: str) -> _Rows:
    rows = islice(_rows(iter(lines), delimiter), _SAMPLE)
    return [(number, row) for number, row in rows if isinstance(row, list)]


def _headed(delimiter: str, rows: _Rows) -> Iterator[_Layout]:
    """The rows that could be a header with a column for the text."""
    for place, (number, names) in enumerate(rows[: MAX_TITLE + 1]):
        if place and names[0].startswith("```"):  # an example in a document
            return
        if not has_text(names):
            continue
        below = [row for _, row in rows[place + 1 :]]
        fitting = sum(len(row) == len(names) for row in below)
        labels = sum(bool(_LABEL.fullmatch(name)) for name in names)
        if len(names) > 1:
            certain = 4 * labels > 3 * len(names) and 2 * fitting >= len(below)
            # A title that was saved from a spreadsheet has as many cells as the header.
            if sum(map(bool, names)) > 1 or not any(any(row[1:]) for row in below):
                yield _Layout(delimiter, names, number + 1, certain)
        elif names[0].isalpha() and delimiter == "," and not any(has_text(r) for r in below[:3]):
            # With one column, a comma is only a comma.
            yield _Layout("\0", names, number + 1, names[0].lower() in TEXTS and not place)


def _guessed(delimiter: str, rows: _Rows) -> _Layout | None:
    """Rows of one width, with no header that we know. A lone column of sentences is the text."""
    width = len(rows[-1 if len(rows) < 3 else -2][1]) if rows else 0
    even = [(number, row) for number, row in rows if len(row) == width and sum(map(bool, row)) > 1]
    if not even or 4 * len(even) < 3 * len(rows):
        return None
    (start, top), body = even[0], [row for _, row in even[1:]]
    columns = list(zip(*(body or [top]), strict=True))
    prose = [i for i, cells in enumerate(columns) if _mostly(c.count(" ") > 1 for c in cells)]
    is_header = bool(body) and all(_LABEL.fullmatch(n) and n.count(" ") < 2 for n in top)
    names = list(top) if is_header else [""] * width
    dates = [i for i, cells in enumerate(columns) if _mostly(_DATE.fullmatch(c) for c in cells)]
    for places, name in ((prose, "text"), (dates, "date")):
        if len(places) == 1:
            names[places[0]] = name
    return _Layout(delimiter, names, start + is_header, certain=False)


def _mostly(tests: Iterable[object]) -> bool:
    results = list(map(bool, tests))
    return 2 * sum(results) > len(results)


def _is_row(given: Fields, _within: str) -> bool:
    """A string or a broken record has no fields. Any settings file has a description."""
    return not given or has_text(given.keys() - {"description"})


def _is_table(start: str, source: Source) -> bool:
    if is_json(start):
        return holds(_is_row)(start, source)
    suffix = PurePath(source.name).suffix.lower()
    layout = _layout(start)
    if not layout:
        return False
    lines = start.split("\n", layout.start + _SAMPLE)[max(layout.start - 2, 0) : -1] or [start]
    lines = [line for line in lines if line.strip()] or [start]
    if _mostly(line.lstrip().startswith("|") for line in lines) or suffix in (".md", ".markdown"):
        return False  # Markdown has tables of its own
    # People put a space after a comma, and programs do not.
    packed = re.compile(rf"\S{re.escape(layout.delimiter)}(?!\s|\d{{3}}\b(?![-/.]))")
    machine_made = len(layout.names) > 1 and _mostly(map(packed.search, lines))
    one_word_each = all(" " not in cell.strip() for cell in lines[0].split(layout.delimiter))
    if suffix in (".csv", ".tsv") and (machine_made or one_word_each or len(layout.names) == 1):
        return True
    return layout.certain or (machine_made and len(lines) > 2)


TABLE = Format(
    "table", "facts in CSV, TSV, JSON or JSON Lines", _is_table, dated(_read), paged=True
)
