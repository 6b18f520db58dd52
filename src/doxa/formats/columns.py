"""What the columns of a table mean."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from doxa.core.enums import UNLISTED, VERBATIM, Classification, Kind
from doxa.core.errors import InputError
from doxa.core.records.memory import Statement, Turn
from doxa.formats.base import ExportedAs, ImportedStatement
from doxa.formats.chat import CONVERSATIONS, SPEAKERS
from doxa.formats.fields import (
    TEXTS,
    TIMES,
    attributes,
    confidence,
    fields,
    plain,
    sentence,
    tags,
    wording,
)
from doxa.formats.other_memory_tools import FATES
from doxa.formats.times import When
from doxa.formats.turns import ROLES, UNSPOKEN

_TEXTS = (*TEXTS, "facts", "note", "notes", "description", "observation", "sentence")
_SUBJECTS = ("subject", "entity")
_PREDICATES = ("predicate", "relation", "relationship", "attribute", "property", "key")
_OBJECTS = ("object", "value")
_KEYS = ("key", "setting", "name", "property", "attribute")
_OWN = {"id", "status", "project", "space", "classification", "author"}
_KINDS = set(Kind) - UNLISTED - VERBATIM

ADVICE = (
    "Put a header above the rows, with a column called text, "
    "or columns called subject, predicate and object, or key and value."
)


def has_text(names: Iterable[str]) -> bool:
    """Whether a row under these headers says something."""
    given = set(map(plain, names))
    shapes = [_TEXTS], [_SUBJECTS, _PREDICATES, _OBJECTS], [_KEYS, ("value",)]
    return any(all(given.intersection(column) for column in shape) for shape in shapes)


class Row:
    """Each cell is taken for its meaning at most once. Those that are left are attributes."""

    def __init__(self, cells: dict[str, Any], when: When) -> None:
        self._cells = {name: cell for name, cell in fields(cells).items() if cell not in (None, "")}
        self._labels = {plain(name): name.strip().lower() for name in cells}
        self._when = when

    def item(self, file: str, base: str, number: int) -> Turn | ImportedStatement | None:
        """A turn, if it has a speaker. None, if that is a tool or the system."""
        if not has_text(self._labels):
            raise InputError('It has no "text".')
        role = str(self._cells.get("role")).lower()
        if role in UNSPOKEN and "kind" not in self._labels and "content" in self._labels:
            return None
        kind = str(self._cells.get("kind", "")).lower()
        if kind == Kind.TURN or (not kind and (role in ROLES or self._labels.keys() & SPEAKERS)):
            return self._turn(role)
        return self._claim(file, base, number)

    def _turn(self, role: str) -> Turn:
        self._take("kind")
        speaker = self._text(*SPEAKERS) or (ROLES[role] if self._word(ROLES, "role") else None)
        text, at = self._statement()[0], self._time()
        conversation, ref = self._text(*CONVERSATIONS), self._text("ref", "id", "messageid")
        return Turn(speaker, text, at, conversation, ref, self._tags(), self._rest())

    def _claim(self, file: str, base: str, number: int) -> ImportedStatement:
        text, key = self._statement()
        identity, status = self._text("id"), self._word(FATES, "status", "state")
        tier = self._word(set(Classification), "classification")
        heading, exported = self._text("heading"), self._exported(identity)
        statement = Statement(
            text,
            key=key or self._text("key"),
            kind=self._word(_KINDS, "kind", "type") or Kind.FACT,
            classification=tier,
            at=self._time(),
            expires=self._when(self._take("expires", "expiresat", "expiry", "validuntil")),
            ref=self._text("ref", "source", "reference", "url") or f"{file}:{number}",
            reason=self._text("reason", "rationale"),
            branch=self._text("branch"),
            commit=self._text("commit"),
            tags=self._tags(),
            **confidence(self._take("confidence", "certainty")),
            attributes=self._rest(),
        )
        place = f"{base}#{identity}" if identity else f"{base}:{number}"
        fate = FATES.get(status or "")
        return ImportedStatement(statement, place, heading, None, fate, not identity, exported)

    def _exported(self, identity: str | None) -> ExportedAs | None:
        """In Doxa's own CSV, these columns describe the memory and not its subject."""
        if not (identity and self._labels.keys() >= _OWN):
            return None
        project, cells = self._text("project"), self._cells
        with suppress(ValueError):
            cells["attributes"] = json.loads(str(cells.get("attributes", {})))
        for name in _OWN:
            cells.pop(name, None)
        return ExportedAs(identity, project)

    def _statement(self) -> tuple[str, str | None]:
        """The text, and the key if the row is one with its value."""
        has = self._labels.keys()
        if not self._cells.keys() & TEXTS:
            if has & _SUBJECTS and has & _PREDICATES and has & _OBJECTS:
                subject, verb = self._needed(*_SUBJECTS), self._needed(*_PREDICATES)
                if "value" in has:
                    return f"{subject} {verb}: {self._needed(*_OBJECTS)}", None
                return sentence(subject, verb, self._needed(*_OBJECTS)), None
            if has & _KEYS and "value" in has:
                is_slot = bool(has & {"key", "setting"})
                key = self._needed(*_KEYS)
                return f"{key}: {self._needed('value')}", key if is_slot else None
        # A row without its fact is not made up from its notes.
        return self._needed(*(TEXTS if has & TEXTS else _TEXTS)), None

    def _time(self) -> Any:
        if self._cells.keys() >= {"date", "time"}:
            return self._when(f"{self._take('date')} {self._take('time')}")
        return self._when(self._take(*TIMES, "when", "since", "updatedat", "updated"))

    def _tags(self) -> tuple[str, ...]:
        return tags(self._take("tags", "tag", "labels", "categories", "keywords"))

    def _rest(self) -> dict[str, str]:
        inner = self._take("attributes") if isinstance(self._cells.get("attributes"), dict) else {}
        return attributes({self._labels[n]: cell for n, cell in self._cells.items()} | inner)

    def _take(self, *names: str) -> Any:
        return next((self._cells.pop(name) for name in names if name in self._cells), None)

    def _text(self, *names: str) -> str | None:
        return next(iter(attributes({"cell": self._take(*names)}).values()), None)

    def _needed(self, *names: str) -> str:
        cell = self._take(*names)
        return wording({names[0]: str(cell).lower() if isinstance(cell, bool) else cell}, names[0])

    def _word(self, known: Iterable[str], *names: str) -> str | None:
        """A cell that holds one of our words. Any other word stays an attribute."""
        for name in names:
            if str(self._cells.get(name)).lower() in known:
                return str(self._take(name)).lower()
        return None
