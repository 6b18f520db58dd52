"""What may leave the store, the record that it did, and publications."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from doxa.core import checks
from doxa.core.enums import RECALLED, UNLISTED, Classification, Ending, Kind, Space, Status, Surface
from doxa.core.errors import AccessError, InputError
from doxa.core.events import Event, PolicyEnded
from doxa.core.files import write_private
from doxa.core.records.memory import Ids
from doxa.core.records.spaces import Sent
from doxa.engine import get_and_list
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.get_and_list import Filters
from doxa.engine.rules.filters import wanted
from doxa.engine.rules.space_policy import check_replication, declassifications_needed
from doxa.observations.records import recorded
from doxa.view.index_entry import code
from doxa.view.view import View

_SHOWN = "id", "text", "kind", "status", "key", "tags", "attributes", "confidence", "at"
_ORIGIN = "project", "author", "speaker", "conversation", "ref"


@dataclass
class Cleared:
    """The rows that may go, each with the tier at which it goes."""

    tiers: dict[int, Classification] = field(default_factory=dict)
    withheld: int = 0
    spent: list[Event] = field(default_factory=list)
    """These end the declassifications that were good for one use."""


def clear_to_send(
    context: Context,
    view: View,
    ids: Ids,
    filters: Filters,
    surface: Surface,
    audience: Classification,
    topic: str | None,
    *,
    sure: bool = False,
) -> Cleared:
    """What a filter finds and may not go is counted. What is named and may not go is an error.

    With `sure`, a filter finds no trace and nothing doubted, since they would arrive as facts.
    """
    rows = _rows(context, view, ids, filters, surface)
    return may_leave(
        context, view, rows, surface, audience, topic, named=ids is not None, sure=sure
    )


def may_leave(
    context: Context,
    view: View,
    rows: Iterable[int],
    surface: Surface,
    audience: Classification,
    topic: str | None,
    *,
    named: bool,
    sure: bool = False,
) -> Cleared:
    """Keep the rows that their space and tier allow out. If `named`, any other is an error."""
    found, stamp = Cleared(), context.stamp_in(None)
    topic = None if topic is None else checks.name(topic, "topic")
    for row in rows:
        added = view.added(row)
        allowed = surface in context.settings.spaces.of(added.space).replication
        unsure = view.beliefs.state(row).staged or view.beliefs.status(row) is Status.DOUBTED
        allowed &= named or not (sure and unsure)
        used = (
            declassifications_needed(view, row, surface, audience, topic, stamp.time)
            if allowed
            else None
        )
        if used is None and named:
            check_replication(context.settings, added.space, surface)
            raise AccessError(
                f"{added.id} is classified {added.classification}, and the audience {audience}. "
                f"Declassify it for {surface}, and name that topic. Nothing was sent."
            )
        if used is None:
            found.withheld += 1
            continue
        found.tiers[row] = used[-1].becomes if used else added.classification
        once = (each for each in used if each.expires is None)
        found.spent += [Event(PolicyEnded(each.id, Ending.USED, stamp)) for each in once]
    return found


def publish(context: Context, file: Path, ids: Ids, filters: Filters, topic: str | None) -> Sent:
    """The file is written under the lock, so nothing in it was forgotten before it was sent."""
    audience, undo = Classification.PUBLIC, ExitStack()
    check_new(file)

    def decide(view: View) -> Change[Sent]:
        found = clear_to_send(context, view, ids, filters, Surface.PUBLISH, audience, topic)
        lines = [_line(context, view, row, tier, audience) for row, tier in found.tiers.items()]
        graves = _tombstones(view)
        write_private(file, b"".join(msgspec.json.encode(each) + b"\n" for each in lines + graves))
        undo.callback(file.unlink, missing_ok=True)  # nothing leaves unrecorded
        sent = Sent([line["id"] for line in lines], found.withheld, len(graves))
        fields = {"audience": audience, "topic": topic, "memories": len(lines), "to": str(file)}
        return Change([*found.spent, recorded(context, "published", fields)], result=sent)

    with undo:
        sent = context.write(decide).result
        undo.pop_all()
    return sent


def check_new(file: Path) -> None:
    if os.path.lexists(file):
        raise InputError(f"{file} exists. Choose a new name.")


def _rows(
    context: Context, view: View, ids: Ids, filters: Filters, surface: Surface
) -> Sequence[int]:
    if ids is None:
        selection = get_and_list.select(filters)
        for space in selection.spaces:
            check_replication(context.settings, space, surface)
        return [
            r
            for r in np.flatnonzero(wanted(view, selection)).tolist()
            if view.beliefs.status(r) in RECALLED
        ]
    return named_rows(view, ids, filters)


def named_rows(view: View, ids: Ids, filters: Filters, *, current: bool = True) -> list[int]:
    if any(filters.values()):
        raise InputError("Give either ids or filters, not both.")
    given = checks.several(ids, "ids", checks.MAX_LINKS)
    rows = [view.beliefs.original(get_and_list.find(view, each)) for each in given]
    for memory in map(view.memory, rows if current else ()):
        if memory.status not in RECALLED or memory.kind in UNLISTED - {Kind.OBSERVATION}:
            what = memory.status if memory.status not in RECALLED else f"a {memory.kind}"
            raise InputError(f"{memory.id} is {what}, so it cannot be sent. Nothing was.")
    return list(dict.fromkeys(rows))


def is_anonymous(context: Context, space: Space, audience: Classification) -> bool:
    """What leaves its space for a wider audience is stripped as a promotion there would be."""
    wider = audience.rank < space.classification.rank
    return wider and context.settings.spaces.of(Space(audience)).anonymise


def _line(
    context: Context, view: View, row: int, tier: Classification, audience: Classification
) -> dict[str, Any]:
    memory, content = view.memory(row), view.content(row)
    names = _SHOWN if is_anonymous(context, memory.space, audience) else _SHOWN + _ORIGIN
    line = {name: getattr(memory, name) for name in names} | {"classification": tier}
    if content and content.artifact:
        line |= {"artifact_kind": content.artifact, "payload": content.payload}
    return {name: value for name, value in line.items() if value not in (None, [], {})}


def _tombstones(view: View) -> list[dict[str, Any]]:
    """So that whoever holds an earlier publication can drop them too."""
    columns = view.index.memories
    gone = (columns.space == code(Space.PUBLIC)) & (columns.status == code(Status.FORGOTTEN))
    graves = map(view.memory, np.flatnonzero(gone).tolist())
    return [{"id": each.id, "status": each.status, "reason": each.reason} for each in graves]
