"""The verbs that list and look up, and the filters that every read shares."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

import numpy as np

from doxa.core import checks
from doxa.core.enums import Kind, Space, Status
from doxa.core.errors import InputError
from doxa.core.records.memory import Caller, Memory, Moment, Page, Project
from doxa.engine import common_persona
from doxa.engine.context import Context
from doxa.engine.rules.filters import Selection, visible, wanted
from doxa.engine.rules.note_visibility import is_private
from doxa.view.view import View


class Filters(TypedDict, total=False):
    """Where to look, and what to keep. A memory must pass all of them."""

    project: str | None
    """This project's memories and the global ones. None: only the global ones."""
    all_projects: bool
    """Look in every project."""
    kind: str | Sequence[str] | None
    """Keep any of these kinds."""
    space: str | Sequence[str] | None
    """Keep any of these spaces. The crisis space is searched only if it is named."""
    tags: str | Sequence[str] | None
    """Keep those that have all of these tags."""
    attributes: Mapping[str, str] | None
    """Keep those that have all of these attributes."""
    author: str | None
    """Keep one author's."""
    since: Moment | None
    """Keep those whose `at` is this or later."""
    until: Moment | None
    """Keep those whose `at` is this or earlier."""
    true_at: Moment | None
    """What held in the world at that time, by all that is known."""
    believed_at: Moment | None
    """What the ledger held at that time."""
    status: str | Sequence[str] | None
    """Keep any of these statuses, in place of the current ones."""
    include_expired: bool
    """Keep expired memories too."""


def get(context: Context, memory_id: str) -> Memory:
    return context.read(lambda view: view.memory(find(view, memory_id, context.caller)))


def memories(context: Context, filters: Filters, limit: int, offset: int) -> Page:
    selection = select(filters)
    part = page(limit, offset)

    def look(view: View) -> Page:
        check_place(context, view, selection)
        rows = np.flatnonzero(wanted(view, selection))[::-1]
        listed = view.memories(rows[part], visible(view, selection).beliefs)
        return Page(list(listed.values()), len(rows))

    return context.read(look)


def page(limit: int, offset: int) -> slice:
    start = checks.count(offset, "offset", least=0)
    return slice(start, start + checks.count(limit, "limit", most=checks.MAX_HITS))


def projects(context: Context) -> list[Project]:
    def look(view: View) -> list[Project]:
        numbers = view.index.memories.project[wanted(view, Selection(all_projects=True))]
        counted = zip(*np.unique(numbers, return_counts=True), strict=True)
        return [Project(view.name(number), int(count)) for number, count in counted]

    return sorted(context.read(look), key=lambda project: project.name or "")


def find(view: View, memory_id: object, reader: Caller | None = None) -> int:
    """A memory's row, by its id as a person or a model would copy it."""
    row = view.row(spelled := checks.text(memory_id, "id", checks.MAX_NAME).strip().lower())
    if row is None or not view.sees(row) or (reader and is_private(view, row, reader)):
        error = common_persona.UnknownIdError(
            f"No memory has the id {checks.shown(memory_id)}. Recall or list memories to see "
            "their ids, and check the persona."
        )
        error.memory_id = spelled
        raise error
    return row


def check_place(context: Context, view: View, selection: Selection) -> None:
    """An empty answer from a place that the caller may not read would mislead it."""
    context.access(view).check_reading(selection.spaces, selection.project)


def select(filters: Filters) -> Selection:
    for name in filters.keys() - Filters.__annotations__.keys():
        known = ", ".join(Filters.__annotations__)
        raise InputError(f"{checks.shown(name)} is not a filter. The filters are: {known}.")
    author, since = filters.get("author"), filters.get("since")
    until, true_at, believed_at = (
        None
        if (given := filters.get(name)) is None
        else checks.moment(given, name, end_of_day=True)
        for name in ("until", "true_at", "believed_at")
    )
    statuses = checks.words(filters.get("status"), Status)
    selection = Selection(
        project=checks.project(filters.get("project")),
        all_projects=bool(filters.get("all_projects")),
        kinds=checks.words(filters.get("kind"), Kind),
        spaces=checks.words(filters.get("space"), Space),
        tags=checks.tags(filters.get("tags")),
        attributes=checks.attributes(filters.get("attributes")),
        author=None if author is None else checks.name(author, "author"),
        since=None if since is None else checks.moment(since, "since"),
        until=until,
        true_at=true_at,
        believed_at=believed_at,
        statuses=statuses,
        include_expired=bool(filters.get("include_expired")) or Status.EXPIRED in statuses,
    )
    if selection.since and selection.until and selection.since > selection.until:
        raise InputError("since is later than until, so nothing could match. Swap them.")
    return selection
