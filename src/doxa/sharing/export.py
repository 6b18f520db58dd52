"""Choose what an export holds, record it, and write it out.

Only the choice and its record take the write lock. The record comes first, so whatever is on disk
is accounted for, however the process ends. Only the rescue of what a server has lost goes without,
since that ledger takes no writes.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

from doxa.core import checks, paths
from doxa.core.enums import ANONYMOUS, Classification, Space, Surface
from doxa.core.errors import InputError
from doxa.core.events import Content
from doxa.core.files import replacing
from doxa.core.progress import Report
from doxa.core.records.memory import Ids, Memory
from doxa.core.records.spaces import Sent
from doxa.engine import get_and_list
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.get_and_list import Filters
from doxa.engine.rules.filters import Selection, filtered, marked, visible, wanted
from doxa.engine.rules.space_policy import check_replication
from doxa.formats import listings
from doxa.observations.records import recorded
from doxa.sharing import clearance
from doxa.sharing.clearance import Cleared
from doxa.sharing.export_lines import ExportScope, ExportWriter
from doxa.view.index_entry import among, code
from doxa.view.table import Array
from doxa.view.view import GLOBAL, View

PAGE = 256  # memories read at a time for a listing


class ExportFormat(StrEnum):
    JSONL = auto()
    MARKDOWN = auto()
    CSV = auto()


_EXTENSIONS = {
    ".md": ExportFormat.MARKDOWN,
    ".markdown": ExportFormat.MARKDOWN,
    ".csv": ExportFormat.CSV,
}


@dataclass(frozen=True)
class ExportRequest:
    ids: Ids
    filters: Filters
    audience: Classification
    topic: str | None


def export(
    context: Context,
    to: paths.Place | BinaryIO,
    form: str | None,
    request: ExportRequest,
    report: Report,
) -> Sent:
    if isinstance(to, io.TextIOBase):
        raise InputError("An export is bytes. Give a path, or a stream that is opened as binary.")
    file = None if hasattr(to, "write") else paths.path(to)
    guessed = _EXTENSIONS.get(file.suffix.lower() if file else "", ExportFormat.JSONL)
    chosen = guessed if form is None else checks.word(form, ExportFormat)
    selection = _selection(context, request, chosen)

    def decide(view: View) -> Change[tuple[ExportWriter | _Listing, Sent]]:
        found, left_out = _choose_memories(context, view, request, selection, chosen)
        choice = _scope(context, view, request, selection, found, chosen)
        plan = (
            ExportWriter(context, view, choice)
            if chosen is ExportFormat.JSONL
            else _Listing(context, view, choice, chosen)
        )
        count = int(np.count_nonzero(view.index.memories.passages[list(found.tiers)]))
        fields = {"audience": request.audience, "topic": request.topic, "format": chosen}
        where = {"memories": count, "to": str(file or "a stream")}
        events = [*found.spent, recorded(context, "exported", fields | where)]
        return Change(events, result=(plan, Sent([], found.withheld, 0, left_out)))

    with _new_file(file) if file else nullcontext(cast(BinaryIO, to)) as stream:
        rescue = request.audience is Classification.PERSONAL and context.read(
            lambda view: context.persona.rewound
        )
        plan, sent = context.read(decide).result if rescue else context.write(decide).result
        for piece in plan.pieces(report):
            stream.write(piece)
        stream.flush()
    return replace(sent, ids=plan.ids, tombstones=plan.tombstones)


def _selection(context: Context, request: ExportRequest, form: ExportFormat) -> Selection:
    selection = get_and_list.select(request.filters)
    for space in selection.spaces:
        check_replication(context.settings, space, Surface.EXPORT)
    if form is ExportFormat.JSONL and (selection.true_at or selection.believed_at):
        raise InputError(
            "JSON Lines holds the whole history, so it takes no true_at or believed_at. "
            "Use markdown or csv."
        )
    everywhere = selection.all_projects or request.filters.keys().isdisjoint(
        ("project", "all_projects")
    )
    return replace(selection, all_projects=everywhere, spaces=selection.spaces or tuple(Space))


def _choose_memories(
    context: Context, view: View, request: ExportRequest, selection: Selection, form: ExportFormat
) -> tuple[Cleared, list[Space]]:
    """Decide which memories go, and name the spaces that are left out.

    A memory must match the request, lie in a space that may be exported, and have a tier that the
    audience may read. A reinforcement goes only with its original.
    """
    columns, with_history = view.index.memories, form is ExportFormat.JSONL
    may_leave = partial(
        clearance.may_leave,
        context,
        view,
        surface=Surface.EXPORT,
        audience=request.audience,
        topic=request.topic,
    )
    if request.ids is None:
        mask = _matching(view, selection) if with_history else wanted(view, selection)
    else:
        rows = clearance.named_rows(view, request.ids, request.filters, current=not with_history)
        may_leave(rows, named=True)  # raises if one of them may not
        mask = marked(np.array(rows, int), len(columns))
    reinforcements = np.flatnonzero(columns.reinforcement & with_history)
    mask[reinforcements] = mask[columns.heir[reinforcements]]
    found = may_leave(np.flatnonzero(mask).tolist(), named=False)
    # Alone, a reinforcement would stand as current, whatever befell its original.
    for reinforcement in reinforcements.tolist():
        if columns.heir[reinforcement] not in found.tiers:
            found.tiers.pop(reinforcement, None)
    kept_in = mask & (columns.passages > 0) & ~marked(np.array([*found.tiers], int), len(mask))
    left_out = [
        space
        for space in Space
        if not _replicates(context, space) and (columns.space[kept_in] == code(space)).any()
    ]
    return replace(found, withheld=int(kept_in.sum())), left_out


def _matching(view: View, selection: Selection) -> Array:
    """Of any kind and status. A memory matches if any of its wordings does."""
    columns, mask = view.index.memories, view.in_sight.copy()
    if not selection.all_projects:
        mask &= np.isin(columns.project, (view.number(selection.project), GLOBAL))
    mask = filtered(view, mask, selection)
    mask |= marked(columns.heir[mask & columns.reinforcement], len(mask))
    if selection.statuses:
        mask &= among(view.beliefs.table.status, selection.statuses)
    return mask


def _replicates(context: Context, space: Space) -> bool:
    return Surface.EXPORT in context.settings.spaces.of(space).replication


def _scope(
    context: Context,
    view: View,
    request: ExportRequest,
    selection: Selection,
    found: Cleared,
    form: ExportFormat,
) -> ExportScope:
    """Sessions are personal, and go only with all of their project or with one of their notes."""
    scope = Selection(selection.project, selection.all_projects, spaces=selection.spaces)
    unfiltered = request.ids is None and replace(selection, include_expired=False) == scope
    personal = request.audience is Classification.PERSONAL and _replicates(context, Space.PERSONAL)
    entire = unfiltered and personal and Space.PERSONAL in selection.spaces
    beliefs = visible(view, selection).beliefs if form is not ExportFormat.JSONL else view.beliefs
    projects = view.index.memories.project
    named = {number: view.name(number) for number in np.unique(projects).tolist()}
    hidden = {s for s in Space if clearance.is_anonymous(context, s, request.audience)}
    anonymous = among(view.index.memories.space, hidden)
    shown = {row: None if anonymous[row] else named[projects[row]] for row in found.tiers}
    names = {None, *shown.values(), *([selection.project] if entire else [])}
    return ExportScope(
        audience=request.audience,
        tiers=found.tiers,
        projects=shown,
        statuses={row: beliefs.status(row) for row in found.tiers},
        anonymous=hidden,
        nameable=None if entire and selection.all_projects else names,
        all_sessions=entire,
    )


class _Listing:
    def __init__(
        self, context: Context, view: View, choice: ExportScope, form: ExportFormat
    ) -> None:
        self.ids: list[str] = []
        self.tombstones = 0
        self._context, self._scope, self._form = context, choice, form
        self._rows = list(choice.tiers)
        if form is ExportFormat.MARKDOWN:
            kinds = view.index.memories.kind
            self._rows.sort(key=lambda row: (choice.projects[row] or "", kinds[row]))

    def pieces(self, report: Report) -> Iterator[bytes]:
        write = listings.as_csv if self._form is ExportFormat.CSV else listings.as_markdown
        return (piece.encode() for piece in write(self._memories(report)))

    def _memories(self, report: Report) -> Iterator[Memory]:
        for start in range(0, len(self._rows), PAGE):
            report(start, len(self._rows))
            for memory in self._context.read(partial(self._page, self._rows[start : start + PAGE])):
                self.ids.append(memory.id)
                yield memory

    def _page(self, rows: list[int], view: View) -> list[Memory]:
        choice, page = self._scope, []
        for row, memory in view.memories(rows).items():
            shown = replace(
                memory,
                status=choice.statuses[row],
                reason=(view.content(row) or Content("")).reason,  # the other may name a rival
                project=choice.projects[row],
                space=choice.space(memory.space),
                classification=choice.tiers[row],
            )
            if memory.space in choice.anonymous:
                shown = replace(shown, author=ANONYMOUS, speaker=None, conversation=None, ref=None)
            page.append(shown)
        return page


@contextmanager
def _new_file(file: Path) -> Iterator[BinaryIO]:
    """Only its owner can read it, and it appears whole or not at all."""
    clearance.check_new(file)
    with replacing(file) as stream:
        yield stream
        clearance.check_new(file)
