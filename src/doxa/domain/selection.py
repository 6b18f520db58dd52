"""Which memories a call may see, and which of those it asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from doxa.core.words import RECALLED, Kind, Space, Status
from doxa.view.entry import code, label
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


@dataclass(frozen=True)
class Visible:
    """Masks and sizes of what is in sight. Nothing outside it affects a rank or a score."""

    memories: Array
    passages: Array
    passage_count: int
    mean_passage_length: float
    sitting_lengths: Array


def visible(view: View, selection: Selection) -> Visible:
    index = view.index
    project = None if selection.all_projects else view.number(selection.project)

    def compute() -> Visible:
        memories = np.array([status in RECALLED for status in Status])[index.memories["status"]]
        if project is not None:
            projects = index.memories["project"]
            memories &= (projects == project) | (projects == GLOBAL)
        passages = memories[index.passages["owner"]]
        lengths = index.memories["length"] * memories
        sittings = np.bincount(index.sittings.links["sitting"], lengths, index.sittings.count)
        count = int(np.count_nonzero(passages))
        return Visible(memories, passages, count, lengths.sum() / max(count, 1) or 1.0, sittings)

    return index.cached(("visible", project), compute)


def wanted(view: View, selection: Selection) -> Array:
    """A mask of the visible memories that pass every filter."""
    columns = view.index.memories
    mask = visible(view, selection).memories
    for column, words in (("kind", selection.kinds), ("space", selection.spaces)):
        if words:
            mask = mask & np.isin(columns[column], [code(word) for word in words])
    if selection.author is not None:
        mask = mask & (columns["author"] == view.number(selection.author))
    if selection.since is not None:
        mask = mask & (columns["at"] >= selection.since.timestamp())
    if selection.until is not None:
        mask = mask & (columns["at"] <= selection.until.timestamp())
    labels = [label("tag", tag) for tag in selection.tags]
    labels += [label("attribute", *pair) for pair in selection.attributes.items()]
    for rows in view.index.holders(labels) if labels else []:
        mask = mask & marked(rows, len(mask))
    return mask


def marked(rows: Array, size: int) -> Array:
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask
