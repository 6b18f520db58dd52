"""The records of a JSON file, one at a time: JSON Lines, an array, or lists inside an object.

Each is parsed by `json`. An event parser would know no line numbers, and could not go on after a
broken record.
"""

import json
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.formats.base import HEAD, Found, Item, Source
from doxa.formats.fields import TEXTS, Fields, fields, plain
from doxa.formats.files.lines import read_pieces

MAX_RECORD = 32_000_000  # characters: a long conversation is one record, and so is a pasted image
MAX_NESTING = 100  # levels: a tool's arguments lie deep inside a transcript's line
LISTS = frozenset({
    "conversations", "messages", "turns", "results", "memories", "entities", "relations",
    "nodes", "edges", "log", "facts", "statements", "rows", "records", "items", "data",
})  # fmt: skip
"""In an outermost object, the fields whose entries are the records."""

_SENTENCES = ("facts", "memories", "statements")  # these may hold bare strings
_OWN_WORDS = {*TEXTS, "observations", "mapping"} - {"message"}  # so it is a record itself
_SAMPLE = 50  # records
_GAP = re.compile(r"(?:[\s,\ufeff\x1a\0]++|```\w*|(?://|#)[^\n]*+\n)*+")  # comments and fences too
_START = re.compile(
    r'\s*+(?:(?://|#)[^\n]*+\s++){,3}(?:\[\s*+)*+\{\s*"'  # an object, perhaps in lists
    r'|\s*+\[\s*+"[^"\n]*+(?:"\s*[,\]]|(?<=\\)")'  # a list of strings
    r"|\s*+```\w*\s++[\[{](?:(?!\n```)[\s\S])*+(?:\n```\s*+)?\Z"  # nothing but one fenced block
)
_OBJECTS = re.compile(r"\[\s*[{\]]")
# Numbers stay as they were written: they are names, text or times here, never sums.
_DECODER = json.JSONDecoder(
    strict=False, parse_int=str, parse_float=str, parse_constant=lambda _: None
)


class JsonRecord(NamedTuple):
    number: int
    """Its line. In a list that is written on one line, its place in the list."""
    value: Any
    """An InputError, if it is broken."""
    within: str = ""
    """The name of its list."""
    outer: Fields | None = None
    """The other fields of the object that holds its list: one dict for all of its records."""


def read_records(source: Source, report: Report) -> Iterator[JsonRecord]:
    return _Scanner(source, report).records()


def each(records: Iterable[JsonRecord], read: Callable[[JsonRecord], Iterable[Item]]) -> Found:
    """What is in each record, or what is wrong with it."""
    for record in records:
        try:
            if isinstance(record.value, InputError):
                raise record.value
            for item in read(record):
                yield record.number, item
        except InputError as error:
            yield record.number, error


def is_json(head: str) -> bool:
    """It starts as JSON does, or after a bad first line most of its lines do."""
    lines = head.split("\n", _SAMPLE)[:_SAMPLE]
    objects = sum(line.startswith('{"') for line in lines)
    mostly = 2 * objects >= sum(map(bool, lines)) > 0 and "```" not in head[:200]
    return mostly or bool(_START.match(head))


def holds(test: Callable[[Fields, str], object]) -> Callable[[str, Source], bool]:
    """Recognise a file by one of its first records: by its fields, and the name of its list."""

    def recognises(head: str, source: Source) -> bool:
        seen = 0

        def note(done: int, _total: int) -> None:
            nonlocal seen
            seen = done

        for record in islice(read_records(source, note), _SAMPLE if is_json(head) else 0):
            value = record.value
            inner = value[0] if isinstance(value, list) and value else value
            if test(fields(inner), record.within):
                return True
            if seen > HEAD and isinstance(value, dict):
                break
        return False

    return recognises


class _Scanner:
    """Holds the text from `mark`, where the current record starts, to a little past its end."""

    def __init__(self, source: Source, report: Report) -> None:
        self.pieces, self.size, self.report = read_pieces(source), source.size, report
        self.text = ""
        self.mark = self.at = self.characters = self.bytes = 0
        self.line = 1
        self.indent: int | None = 0  # of the record, if it is the first thing on its line

    def records(self) -> Iterator[JsonRecord]:
        first = True
        while start := self._begin():
            indent = self.indent or 0
            try:
                if start == "[" and first:
                    yield from self._list("", None)
                elif start == "{":
                    yield from self._object()
                else:
                    yield JsonRecord(self.line, self._value())
            except InputError as error:
                yield JsonRecord(self.line, error)
                self._recover(indent, "}]")
            first = False
        self.report(self.size, self.size)

    def _object(self) -> Iterator[JsonRecord]:
        line, outer, wraps = self.line, {}, False
        with suppress(ValueError, RecursionError):  # if it is long or broken, go field by field
            whole, end = _DECODER.raw_decode(self.text, self.at)
            outer = fields(whole)
            has_list = any(isinstance(outer[name], list) for name in LISTS & outer.keys())
            if not has_list or outer.keys() & _OWN_WORDS:
                yield JsonRecord(line, self._taken(whole, end))
                return
        self.at += 1
        rest = {}
        while self._next() != "}":
            name = self._value()
            if not isinstance(name, str) or self._next() != ":":
                raise InputError("It is not JSON: a field needs a name in quotes, and a colon.")
            self.at += 1
            is_list = self._next() == "[" and plain(name) in LISTS
            if is_list and (plain(name) in _SENTENCES or _OBJECTS.match(self.text, self.at)):
                wraps = True
                if not (yield from self._list(plain(name), outer)):
                    return
            else:
                rest[name] = outer[plain(name)] = self._value()
        self.at += 1
        if not wraps:
            yield JsonRecord(line, rest)

    def _list(self, name: str, outer: Fields | None) -> Generator[JsonRecord, None, bool]:
        """False, if the file ended inside a broken record."""
        self.at += 1
        line, count = self.line, 0
        while (start := self._begin()) != "]":
            count += 1
            if not start:
                raise InputError("The file ends in the middle of a list. It was cut short.")
            try:
                value = self._value()
            except InputError as error:
                if self.indent is None:
                    raise InputError(f"{error} The list is lost from entry {count} on.") from None
                yield JsonRecord(self.line, error, name, outer)
                if not self._recover(self.indent, "}"):
                    return False
            else:
                yield JsonRecord(count if self.line == line == 1 else self.line, value, name, outer)
        self.at += 1
        return True

    def _value(self) -> Any:
        while True:
            try:
                return self._taken(*_DECODER.raw_decode(self.text, self.at))
            except RecursionError:
                raise _too_deep() from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 10
                if not (cut and self._more()):
                    cause = "it is cut short" if cut else error.msg.removesuffix(" at").lower()
                    raise InputError(f"It is not JSON: {cause}.") from None

    def _taken(self, value: Any, end: int) -> Any:
        level = [value]
        for _ in range(MAX_NESTING + 1):
            inner = (each.values() if isinstance(each, dict) else each for each in level)
            if not isinstance(value, dict | list) or not level:
                self.at = end
                return value
            level = [each for some in inner for each in some if type(each) in (dict, list)]
        raise _too_deep()

    def _next(self) -> str:
        """The next character that is neither space nor a comma."""
        while True:
            self._pass_gap()
            if len(self.text) - self.at > 1000 or not self._more():  # so that no number is cut
                return self.text[self.at : self.at + 1]

    def _begin(self) -> str:
        """Move on to the next record, and give its first character."""
        while True:
            self._pass_gap()
            self._let_go()
            if len(self.text) - self.at >= HEAD or not self._more():
                break
        ahead = (len(self.text) - self.at) / max(self.characters, 1)
        self.report(int(self.bytes * (1 - ahead)), self.size)
        return self.text[self.at : self.at + 1]

    def _pass_gap(self) -> None:
        gap = _GAP.match(self.text, self.at)
        self.at = gap.end() if gap else self.at

    def _let_go(self) -> None:
        if self.at > self.mark:
            self.line += self.text.count("\n", self.mark, self.at)
            newline = self.text.rfind("\n", self.mark, self.at)
            before = self.text[max(newline + 1, self.mark) : self.at]
            starts_line = newline >= 0 or self.indent is not None
            indent = len(before) + (0 if newline >= 0 else self.indent or 0)
            self.indent = indent if starts_line and _GAP.fullmatch(before) else None
        if self.at > len(self.text) // 2:
            self.text, self.at = self.text[self.at :], 0
        self.mark = self.at

    def _more(self) -> bool:
        """Double what is held of the record. False at the end of the file."""
        held = len(self.text) - self.mark
        if held > MAX_RECORD:
            raise InputError(f"It has over {MAX_RECORD:,} characters, which is the limit.")
        pieces = list(islice(self.pieces, 1 + min(held, MAX_RECORD - held) // HEAD))
        if pieces:
            self.text = "".join([self.text, *(text for text, _ in pieces)])
            self.characters += sum(len(text) for text, _ in pieces)
            self.bytes = pieces[-1][1]
        return bool(pieces)

    def _recover(self, indent: int, closers: str) -> bool:
        """Move past a broken record, to the next line that is indented no further than it was."""
        resume = re.compile(rf"\n[ \t]{{,{indent}}}[^\s{re.escape(closers)}]")
        self.at = self.mark
        while not (found := resume.search(self.text, self.at)):
            self.at = max(self.at, len(self.text) - indent - 1)
            self._let_go()
            if not self._more():
                self.at = len(self.text)
                return False
        self.at = found.start()
        return True


def _too_deep() -> InputError:
    return InputError(f"It is nested too deeply. The limit is {MAX_NESTING} levels.")
