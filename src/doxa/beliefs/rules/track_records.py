"""Track records: whose claims have held up.

Any agent may make or undo a link, so each one is weighed by who did that.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from doxa.core.enums import RECALLED, Act, Kind, Relation, Role, Status
from doxa.core.events import Stamp
from doxa.memoric import NodeType, node_type
from doxa.view.beliefs import Beliefs
from doxa.view.graph import Edge, touching
from doxa.view.table import Array
from doxa.view.view import View

_KINDS = list(Kind)


class BeliefsAt(NamedTuple):
    """The beliefs after the event at a position."""

    beliefs: Beliefs
    position: int


class _Defeat(NamedTuple):
    """A link that refuted its target, or that ended its dispute with `victors`."""

    edge: Edge
    victors: frozenset[int] = frozenset()


def record(good: int, bad: int) -> float:
    return (1 + good) / (2 + good + bad)


def verdicts(
    view: View, seen: Array | None = None, then: BeliefsAt | None = None
) -> dict[int, bool]:
    """For each claim that has been put to a test, whether it held. Only the `seen` rows count."""
    counted = np.ones(len(view.index.memories), bool) if seen is None else seen
    when = then or BeliefsAt(view.beliefs, view.position)
    if when.position < view.position or not counted.all():
        return _verdicts(view, counted, when)
    return view.while_links_last("verdicts", lambda: _verdicts(view, counted, when))


def records(view: View, rows: Array) -> Array:
    """The record of each row's author, over all domains."""
    authors = view.index.memories.author
    counts = view.while_links_last(
        "records",
        lambda: Counter((int(authors[row]), held) for row, held in verdicts(view).items()),
    )
    if not counts:
        return np.full(len(rows), record(0, 0))
    return np.array([record(counts[a, True], counts[a, False]) for a in authors[rows].tolist()])


def disowned(view: View, row: int) -> bool:
    """Its own author had it forgotten."""
    marks = view.beliefs.graph.out(row, Relation.FORGOTTEN)
    return any(_stamp(view, edge.since).author == _author(view, row) for edge in marks)


def _verdicts(view: View, seen: Array, then: BeliefsAt) -> dict[int, bool]:
    links = view.links(then.position)
    backing = links.all(Relation.SUPPORTS, Relation.REINFORCES, Relation.DEPENDS_ON)
    backed = {e.target: e.since for e in backing if seen[e.source] and _vouches(view, then, e)}
    blows = list(_in_effect(view, list(_blows(view, then)), backed, then))
    struck = {edge.target: edge.since for edge, _ in blows}
    found = dict.fromkeys(backed, True)
    for edge, victors in blows:
        if not victors or any(struck.get(each, 0) <= edge.since for each in victors):
            found[edge.target] = False
    return {r: held for r, held in found.items() if seen[r] and _type(view, r) is NodeType.CLAIM}


def _vouches(view: View, then: BeliefsAt, edge: Edge) -> bool:
    """Another author backs it, on purpose, and with something that has not been shown false."""
    if edge.relation is Relation.DEPENDS_ON and _type(view, edge.source) is not NodeType.DECISION:
        return False
    sound = then.beliefs.status(edge.source) in {*RECALLED, Status.SUPERSEDED}
    return sound and _backer(view, then.beliefs, edge) not in (None, _author(view, edge.target))


def _backer(view: View, beliefs: Beliefs, edge: Edge) -> str | None:
    """Who meant this link. None if it was captured, or followed from a write about another."""
    columns = view.index.memories
    speaker = int(columns.position.searchsorted(edge.since))
    if speaker == len(columns) or columns.position[speaker] != edge.since:
        event = view.event(edge.since).structure
        if getattr(event, "act", None) is Act.CONFIRM:
            return event.stamp.author
        speaker = edge.source  # a fold or a split only files what that wording said
    meant = beliefs.original(speaker) == beliefs.original(edge.source)
    return _author(view, speaker) if meant and not columns.captured[speaker] else None


def _blows(view: View, then: BeliefsAt) -> Iterator[_Defeat]:
    """All that were ever dealt by the operator, or by an agent with no side in the dispute."""
    links, opponents = view.links(then.position), defaultdict(set)
    falls = links.ever(Relation.REFUTED, Relation.SUPERSEDES)
    clashes = links.ever(Relation.CONTRADICTS)
    for edge in [*falls, *clashes]:
        opponents[edge.target].add((edge.source, edge.since))
    for edge in clashes:  # who contradicts a claim after striking it had a side, too
        opponents[edge.target].add((edge.source, 0))
        opponents[edge.source].add((edge.target, edge.since))
    disputed = {row for edge in clashes for row in (edge.source, edge.target)}
    for edge in falls:
        refuted, row = edge.relation is Relation.REFUTED, edge.target
        victors = _victors(view, edge) if row in disputed and not refuted else frozenset()
        if refuted or victors:
            event = view.event(edge.since).structure
            rivals = {_author(view, other) for other, since in opponents[row] if since < edge.since}
            partial = event.stamp.author in rivals - {_author(view, row)}
            judged = event.stamp.role is Role.OPERATOR or not partial
            if judged and getattr(event, "act", None) is not Act.AUDIT:
                yield _Defeat(edge, victors)


def _victors(view: View, edge: Edge) -> frozenset[int]:
    """The rivals that its replacement left standing. With none, it merely went out of date."""
    if _author(view, edge.source) == _author(view, edge.target):
        return frozenset()
    before, after = view.links(edge.since - 1), view.links(edge.since)
    rivals = touching(before, edge.target, Relation.CONTRADICTS, Relation.SUPERSEDES).values()
    disputed = touching(after, edge.source, Relation.CONTRADICTS).values()
    return frozenset(row for row in {*rivals} - {*disputed} if stood(view, row, edge.since))


def _in_effect(
    view: View, blows: list[_Defeat], backed: dict[int, int], then: BeliefsAt
) -> Iterator[_Defeat]:
    """One that the claim's author undid still counts, until someone else speaks for the claim."""
    cleared, ends = Counter(backed), {edge: _end(view, edge, then) for edge, _ in blows}
    for edge, end in ends.items():
        if end and _stamp(view, end).author != _author(view, edge.target):
            cleared[edge.target] = max(cleared[edge.target], end)
    for blow in blows:
        row, since = blow.edge.target, blow.edge.since
        if not ends[blow.edge] or (
            since > cleared[row] and _stamp(view, since).author != _author(view, row)
        ):
            yield blow


def stood(view: View, row: int, position: int) -> bool:
    """Whether it was believed just after that event."""
    changes = (each for each in view.history(row).items() if each[0] <= position)
    return max(changes, default=(0, Status.ACTIVE))[1] in RECALLED


def _end(view: View, edge: Edge, then: BeliefsAt) -> int | None:
    """The position of the event that undid it."""
    own = edge.source, edge.relation
    later = sorted(at for at in view.links(then.position).positions(*own) if at > edge.since)
    return next((at for at in later if edge not in view.links(at).out(*own)), None)


def _stamp(view: View, position: int) -> Stamp:
    return view.event(position).structure.stamp


def _author(view: View, row: int) -> str | None:
    return view.name(view.index.memories.author[row])


def _type(view: View, row: int) -> NodeType:
    return node_type(_KINDS[int(view.index.memories.kind[row])])
