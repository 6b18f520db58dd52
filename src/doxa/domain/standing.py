"""Track records: whose claims have held up."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from doxa.core.words import RECALLED, Kind, Relation, Role, Status
from doxa.domain.memoric import NodeType, node_type
from doxa.view.graph import Edge, touching
from doxa.view.table import Array
from doxa.view.view import View

_KINDS = list(Kind)


def record(good: int, bad: int) -> float:
    return (1 + good) / (2 + good + bad)


def verdicts(view: View) -> dict[int, bool]:
    """For each claim that has been put to a test, whether it held."""
    return view.while_links_last("verdicts", lambda: _verdicts(view))


def records(view: View, rows: Array) -> Array:
    """The record of each row's author, over all domains."""
    authors = view.index.memories["author"]
    counts = view.while_links_last(
        "records",
        lambda: Counter((int(authors[row]), held) for row, held in verdicts(view).items()),
    )
    if not counts:
        return np.full(len(rows), record(0, 0))
    return np.array([record(counts[a, True], counts[a, False]) for a in authors[rows].tolist()])


def _verdicts(view: View) -> dict[int, bool]:
    links = view.links(view.position)
    good = links.all(Relation.SUPPORTS, Relation.REINFORCES, Relation.DEPENDS_ON)
    found = {edge.target: True for edge in good if _vouches(view, edge)}
    found |= {edge.source: False for edge in links.all(Relation.REFUTED)}
    found |= dict.fromkeys(_losers(view), False)
    return {row: held for row, held in found.items() if _type(view, row) is NodeType.CLAIM}


def _vouches(view: View, edge: Edge) -> bool:
    """Another author backs it, on purpose, and with something that has not been shown false."""
    columns = view.index.memories
    speaker = int(columns["position"].searchsorted(edge.since))  # the wording that made the link
    if speaker == len(columns) or columns["position"][speaker] != edge.since:
        speaker = edge.source
    if edge.relation is Relation.DEPENDS_ON and _type(view, edge.source) is not NodeType.DECISION:
        return False
    other = columns["author"][speaker] != columns["author"][edge.target]
    sound = view.beliefs.status(edge.source) in {*RECALLED, Status.SUPERSEDED}
    return bool(other and sound and not columns["captured"][speaker])


def _losers(view: View) -> Iterator[int]:
    """A fact that merely went out of date lost nothing. Nor does one that its rival struck down."""
    columns, links = view.index.memories, view.links(view.position)
    for edge in links.all(Relation.SUPERSEDES):
        winner, loser = edge.source, edge.target
        if columns["author"][winner] == columns["author"][loser] or not columns["grounded"][winner]:
            continue
        before = view.links(edge.since - 1)
        if winner in touching(before, loser, Relation.CONTRADICTS).values():
            judge = view.event(edge.since).structure.stamp
            if judge.role is Role.OPERATOR or judge.author != view.name(columns["author"][winner]):
                yield loser


def _type(view: View, row: int) -> NodeType:
    return node_type(_KINDS[int(view.index.memories["kind"][row])])
