"""Which memories a call may see, and which of those it asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from doxa.core.enums import RECALLED, UNLISTED, Kind, Space, Status
from doxa.engine.rules.as_of import beliefs_at
from doxa.view.beliefs import Beliefs
from doxa.view.cascade import NO_HEIR
from doxa.view.index_entry import among, code, label
from doxa.view.table import Array
from doxa.view.view import GLOBAL, View


@dataclass(frozen=True)
class Selection:
    """A project sees its own memories and the global ones. The other fields are filters."""

    project: str | None = None
    all_projects: bool = False
    kinds: tuple[Kind, ...] = ()
    spaces: tuple[Space, ...] = ()
    tags: tuple[str, ...] = ()
    attributes: Mapping[str, str] = field(default_factory=dict)
    author: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    true_at: datetime | None = None
    believed_at: datetime | None = None
    statuses: tuple[Status, ...] = ()
    include_expired: bool = False


@dataclass(frozen=True)
class Visible:
    """Masks and sizes of what is in sight. Nothing outside it affects a rank or a score."""

    beliefs: Beliefs
    current: Array
    """The memories that can be hits."""
    proxies: Array
    """The rows of superseded memories and reinforcements. A match on one is a hit on its heir."""
    heirs: Array
    memories: Array
    """Both of those."""
    passages: Array
    current_passages: Array
    passage_count: int
    mean_passage_length: float
    sitting_of_passage: Array
    sitting_lengths: Array
    sitting_count: int
    mean_sitting_length: float
    bearers: dict[frozenset[str], list[int]] = field(default_factory=dict)
    """For the names that searches have followed, the facts in sight that hold each."""

    def of(self, passages: Array, counts: Array) -> tuple[Array, Array]:
        """Those of a term's postings that are in sight."""
        if self.passage_count == len(self.passages):
            return passages, counts
        seen = self.passages.take(passages)
        return passages[seen], counts[seen]


def visible(view: View, selection: Selection) -> Visible:
    index, columns = view.index, view.index.memories
    project = None if selection.all_projects else view.number(selection.project)
    when = selection.true_at, selection.believed_at
    shown = RECALLED | ({Status.EXPIRED} if selection.include_expired else set())
    shown |= set(selection.statuses)
    crisis = Space.CRISIS in selection.spaces

    def compute() -> Visible:
        beliefs = beliefs_at(view, *when)
        in_sight = (columns.passages > 0) & (True if beliefs.known is None else beliefs.known)
        in_sight &= ~among(columns.kind, UNLISTED)
        in_sight &= view.in_sight if crisis else ordinary(view)
        if project is not None:
            projects = columns.project if beliefs.projects is None else beliefs.projects
            in_sight &= (projects == project) | (projects == GLOBAL)
        statuses, reinforcements = beliefs.table.status, beliefs.table.reinforcement
        current = in_sight & among(statuses, shown) & ~reinforcements
        proxies = np.flatnonzero(in_sight & (beliefs.table.heir != NO_HEIR) & ~current)
        proxies = proxies[current[beliefs.current(proxies)]] if len(proxies) else proxies
        heirs = beliefs.current(proxies) if len(proxies) else proxies
        memories = current | marked(proxies, len(current))
        passages = index.spread(memories)
        own = index.spread(current) if len(proxies) else passages
        lengths, sittings = columns.length * memories, index.sittings
        total, count = int(lengths.sum()) or 1, int(np.count_nonzero(passages))
        sitting_lengths = sittings.totals(lengths)
        filled = max(int(np.count_nonzero(sitting_lengths)), 1)
        by_passage = passages, own, count, total / max(count, 1)
        by_sitting = sittings.of_passages(index.passages), sitting_lengths, filled, total / filled
        return Visible(beliefs, current, proxies, heirs, memories, *by_passage, *by_sitting)

    return index.cached(
        ("visible", view.position, view.sight, crisis, project, shown, *when), compute
    )


def wanted(view: View, selection: Selection) -> Array:
    """A mask of the current memories that pass every filter, in any one of their wordings."""
    seen = visible(view, selection)
    mask = filtered(view, seen.memories, selection)
    reinforcements = seen.proxies[
        mask[seen.proxies] & seen.beliefs.table.reinforcement[seen.proxies]
    ]
    mask = (mask | marked(seen.beliefs.table.heir[reinforcements], len(mask))) & seen.current
    if selection.statuses:
        mask &= among(seen.beliefs.table.status, selection.statuses)
    return np.asarray(mask)


def filtered(view: View, mask: Array, selection: Selection) -> Array:
    """Those of `mask` whose own fields pass."""
    columns = view.index.memories
    for column, words in (("kind", selection.kinds), ("space", selection.spaces)):
        if words:
            mask = mask & among(columns[column], words)
    if selection.author is not None:
        mask = mask & (columns.author == view.number(selection.author))
    if selection.since is not None:
        mask = mask & (columns.at >= selection.since.timestamp())
    if selection.until is not None:
        mask = mask & (columns.at <= selection.until.timestamp())
    labels = [label("tag", tag) for tag in selection.tags]
    labels += [label("attribute", *pair) for pair in selection.attributes.items()]
    for rows in view.index.holders(labels) if labels else []:
        mask = mask & marked(rows, len(mask))
    return mask


def ordinary(view: View) -> Array:
    """A mask of what the caller may see, without the crisis space, which must be asked for."""
    return np.asarray(view.in_sight & (view.index.memories.space != code(Space.CRISIS)))


def marked(rows: Array, size: int) -> Array:
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask
