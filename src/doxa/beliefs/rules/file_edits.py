"""What it means that a file has been edited since it was imported."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from doxa.core.enums import RECALLED, Relation
from doxa.core.events import Content
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.link_changes import LinkChanges
from doxa.text.terms import terms
from doxa.view.index_entry import label
from doxa.view.view import View

ALIKE = 0.5  # the share of words that an edited piece has in common with its earlier version
ALONE = 0.2  # the same, if these two are all that changed under their heading
MOST_PAIRS = 4_000_000  # past this it is a rewrite, and the judge finds what replaces what


def unretired(view: View, family: str, digest: str) -> list[int]:
    """The wordings with this label that their file still says, as far as is known."""
    return unretired_with(view, family, [digest])[0]


def unretired_with(view: View, family: str, digests: Sequence[str]) -> list[list[int]]:
    """The same for each of several labels."""
    graph = view.beliefs.graph
    return [
        [row for row in np.sort(rows).tolist() if not graph.out(row, Relation.RETIRED)]
        for rows in view.index.holders([label(family, each) for each in digests])
    ]


def pair(removed: Mapping[int, Content], added: Sequence[Content]) -> dict[int, int]:
    """For each added piece that is an edit, by its index, the row of its earlier version."""
    if len(removed) * len(added) > MOST_PAIRS:
        return {}
    before = {row: set(terms(each.text)) for row, each in removed.items()}
    changed = Counter(each.heading for each in (*removed.values(), *added))
    scored = []
    for index, new in enumerate(added):
        words = set(terms(new.text))
        for row, old in removed.items():
            likeness = 2 * len(words & before[row]) / max(len(words) + len(before[row]), 1)
            near = old.heading == new.heading
            if likeness >= (ALONE if near and changed[new.heading] == 2 else ALIKE):
                scored.append((-likeness, not near, index, row))
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for _, _, index, row in sorted(scored):
        if index not in pairs and row not in taken:
            pairs[index] = row
            taken.add(row)
    return pairs


def stands_alone(view: View, row: int, retiring: Iterable[int] = ()) -> bool:
    """Whether its claim is current, and no other file or person has stated it."""
    beliefs, gone = view.beliefs, {row, *retiring}
    others = (each for each in beliefs.wordings(beliefs.original(row)) if each not in gone)
    stated = (each for each in others if not view.index.memories.captured[each])
    return beliefs.status(row) in RECALLED and all(
        beliefs.graph.out(each, Relation.RETIRED) for each in stated
    )


def retire(view: View, rows: Sequence[int], voice: Authority) -> LinkChanges:
    """A claim expires once the last of its sources has stopped saying it."""
    plan, beliefs, retiring = LinkChanges(view), view.beliefs, set(rows)
    for row in rows:
        original = beliefs.original(row)
        if not voice.outranks(Authority.of(view, original), tells_of_change=True):
            plan.notices.append(f"{view.id(original)} is the operator's, so it was not retired.")
            continue
        plan.mark(row, Relation.RETIRED)
        if stands_alone(view, row, retiring.intersection(beliefs.wordings(original))):
            plan.mark(original, Relation.EXPIRED)
    return plan
