"""Load an export: append the events that it tells of, and that this store lacks."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from doxa.core.enums import CLAIMS, UNLISTED
from doxa.core.errors import InputError
from doxa.core.events import ID_ALPHABET, ID_LENGTH, Event, MemoryAdded, MemoryForgotten
from doxa.core.progress import Report, silent
from doxa.core.records.imports import Skipped
from doxa.engine import embed
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.guards import check_operator
from doxa.formats import doxa_export
from doxa.formats.base import Source
from doxa.formats.doxa_export import Standing, Stored, Told
from doxa.imports.validate_export import ExportValidator, LoadState, Validated, content_of
from doxa.sharing import carried_statuses
from doxa.sharing.ledger_contents import LedgerContents, entries
from doxa.view.view import View

BATCH = 500  # lines in one write. A long text counts as one line for each `SIZE` characters.
SIZE = 2000
PROBLEMS_SHOWN = 1000

recognises = doxa_export.recognises


@dataclass(frozen=True)
class LoadedExport:
    """The first three count memories with words, notes and observations among them."""

    added: int
    known: int
    forgotten: int
    """Skipped, because this store forgot them."""
    tombstones: int
    sessions: int
    changes: int
    """Revisions, moves, forgets and the like that were new."""
    skipped: int
    problems: list[Skipped]
    """The first of those."""
    still_held: list[str]
    """The file says that these were forgotten. Only a forget here erases them."""
    notices: list[str]


def reload(context: Context, source: Source, *, report: Report = silent) -> LoadedExport:
    """Run again, after an interruption or with a later export, it adds only what is missing."""
    check_operator(context, "load an export")
    return _Load(replace(context, replaying=True)).run(source, report)


class _Load:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._holdings = LedgerContents()
        self._total = Validated()
        self._notices: dict[str, None] = {}
        self._file = LoadState()
        self._standings: list[Standing] = []

    def run(self, source: Source, report: Report) -> LoadedExport:
        self._catch_up(self._context.read(lambda view: view.position))
        for memory_id, held in self._holdings.memories.items():
            if held.kind in CLAIMS and not held.wordless:
                self._file.strangers[held.space].add(memory_id)
        for batch in self._batches(source, report):
            self._load(batch)
        counts, still_held = self._total.counts, list(dict.fromkeys(self._total.still_held))
        self._context.write(self._bury)
        told = self._standings, self._holdings, self._file.ids
        counts["changes"] += carried_statuses.uphold(self._context, *told)
        if still_held:
            self._notices[
                f"The file says that {len(still_held):,} of the memories here were forgotten. "
                f"A file erases nothing, so forget them yourself: {' '.join(still_held[:20])}"
            ] = None
        names = "added", "known", "forgotten", "tombstones", "sessions", "changes", "skipped"
        return LoadedExport(
            **{name: counts[name] for name in names},
            problems=self._total.problems,
            still_held=still_held,
            notices=list(self._notices),
        )

    def _batches(self, source: Source, report: Report) -> Iterator[list[tuple[int, Told]]]:
        batch, size = [], 0
        for number, line in self._lines(source, report):
            if isinstance(line, InputError):
                self._complain([Skipped(number, str(line))])
            elif isinstance(line, Standing):
                self._standings.append(line)
            elif isinstance(line, Stored) and line.id in self._file.ids:
                self._complain([Skipped(number, f"An earlier line has the id {line.id} too.")])
            else:
                batch.append((number, line))
                size += 1 + len(getattr(line, "text", None) or "") // SIZE
                if isinstance(line, Stored):
                    self._file.ids.add(line.id)
                    self._file.strangers[line.space].discard(line.id)
            if size >= BATCH:
                yield batch
                batch, size = [], 0
        yield batch

    def _lines(
        self, source: Source, report: Report
    ) -> Iterator[tuple[int, Told | Standing | InputError]]:
        """An id is never used twice, so what an undone import erased returns under another."""
        held, names = self._holdings, dict[str, str]()
        for number, line in doxa_export.read(source, report):
            if isinstance(line, Stored):
                while (name := names.get(line.id, line.id)) in held.unloaded and (
                    line.text or _next_id(name) in held.memories
                ):
                    names[line.id] = _next_id(name)
            if names and not isinstance(line, InputError):
                line = doxa_export.renamed(line, names)
            yield number, line

    def _load(self, batch: list[tuple[int, Told]]) -> None:
        context, attempts = self._context, count()
        packed = self._embed(batch)
        buried = frozenset(self._file.buried)

        def decide(view: View) -> Change[Validated]:
            if next(attempts):  # the write is being tried again, and the last plan was dropped
                self._holdings, self._file.buried = LedgerContents(), set(buried)
            self._catch_up(view.position)
            if not view.position:
                self._holdings.position = 1  # the first write starts with the persona's creation
            vetted = ExportValidator(self._holdings, self._file, context.stamp_in(None)).vet(batch)
            vectors = {
                which: packed[added.id]
                for which, event in enumerate(vetted.events)
                if isinstance(added := event.structure, MemoryAdded)
                and event.content
                and added.id in packed
            }
            return Change(vetted.events, vectors, placed=True, result=vetted)

        vetted = context.write(decide).result
        self._total.counts += vetted.counts
        self._total.still_held += vetted.still_held
        self._complain(vetted.problems)

    def _embed(self, batch: list[tuple[int, Told]]) -> dict[str, bytes]:
        new = {
            line.id: content
            for _, line in batch
            if isinstance(line, Stored) and line.kind not in UNLISTED
            if line.id not in self._holdings.memories and (content := content_of(line))
        }
        vectors, notices = embed.embed_new(self._context.embedder, list(new.values()))
        self._notices |= dict.fromkeys(notices)
        return dict(zip(new, vectors, strict=False))

    def _bury(self, view: View) -> Change:
        """Forget what came with no words, if no line has done so."""
        self._catch_up(view.position)
        stamp, foreign = self._context.stamp_in(None), view.index.memories.foreign
        return Change(
            [
                Event(MemoryForgotten(memory_id, stamp), erases=(held.position,))
                for memory_id, held in self._holdings.memories.items()
                if held.wordless and not held.forgotten and not foreign[view.row(memory_id)]
            ]
        )

    def _catch_up(self, position: int) -> None:
        """With other writers. Holdings are ahead only if the ledger was replaced."""
        if self._holdings.position > position:
            self._holdings = LedgerContents()
        for at, event in entries(self._context, self._holdings.position, position):
            self._holdings.apply(at, event)
        self._holdings.position = position  # past other members' own events too

    def _complain(self, problems: list[Skipped]) -> None:
        self._total.counts += Counter(skipped=len({each.line for each in problems}))
        if problems:
            shown = sorted([*self._total.problems, *problems], key=lambda each: each.line or 0)
            self._total.problems = shown[:PROBLEMS_SHOWN]


def _next_id(memory_id: str) -> str:
    """Always the same, so that the next load knows it."""
    first, *rest = hashlib.sha256(memory_id.encode()).digest()[:ID_LENGTH]
    return ID_ALPHABET[16 + first % 16] + "".join(ID_ALPHABET[each % 32] for each in rest)
