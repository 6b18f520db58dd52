"""Mend what two machines did apart, where each act was right and the two together are not.

Each rule looks at how things stand, and not at what arrived. So it does nothing to a history that
one machine could have written, and a second machine that applies it too does no harm.
"""

from collections.abc import Callable, Collection
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, pairwise

import numpy as np

from doxa.core.enums import RECALLED, Act, Kind, Reason, Relation, Role
from doxa.core.events import Content
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.link_changes import CONFLICTS, LinkChanges
from doxa.entries.rules.key_value import ItemAddress, Items
from doxa.text.claims import Span, claims
from doxa.view.graph import Edge, touching
from doxa.view.index_entry import code
from doxa.view.view import View

_ACTS_ON = Relation.SUPERSEDES, Relation.OUTDATES, Relation.DEPENDS_ON, Relation.REFINES
_OWN = Relation.REFUTED, Relation.OBJECTED, Relation.PINNED, Relation.DEPENDS_ON, Relation.KEPT


def reconcile(view: View, rows: Collection[int]) -> LinkChanges:
    """What the first rule to find anything makes of these memories. Apply it, and ask again."""
    plan = LinkChanges(view)
    _break_circle(plan, rows)
    rules: list[Callable[[LinkChanges, int], None]] = [
        _one_original,
        _free_repeats,
        _keep_operators_word,
        _revive_unexpired,
        _relate_amendments,
        _one_value_for_item,
    ]
    for rule in rules:
        for row in () if plan else rows:
            rule(plan, row)
    return plan


def _break_circle(plan: LinkChanges, rows: Collection[int]) -> None:
    """Each replaced the other, so none stands. The operator's choice holds, or else the latest."""
    graph, heirs, waiting = plan.view.beliefs.graph, dict[int, dict[Edge, int]](), list(rows)
    while waiting:
        if (row := waiting.pop()) not in heirs:
            heirs[row] = {edge: edge.source for edge in graph.into(row, Relation.SUPERSEDES)}
            heirs[row] |= {edge: edge.target for edge in graph.out(row, Relation.REINFORCES)}
            waiting += heirs[row].values()

    def strength(step: list[Edge]) -> tuple[object, ...]:
        return max(
            (e.relation is Relation.SUPERSEDES, _is_operators(plan.view, e), graph.rank(e.since))
            for e in step
        )

    while circle := _circle({row: found.values() for row, found in heirs.items()}):
        steps = {
            row: [edge for edge, other in heirs[row].items() if other == heir]
            for heir, row in pairwise(circle)
        }
        freed = min(steps, key=lambda row: (strength(steps[row]), plan.view.rank(row)))
        plan.undone += steps[freed]
        heirs[freed] = {edge: row for edge, row in heirs[freed].items() if edge not in steps[freed]}


def _circle(heirs: dict[int, Collection[int]]) -> list[int]:
    """Each row is the heir of the next, and the first is the last."""
    try:
        TopologicalSorter(heirs).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _one_original(plan: LinkChanges, row: int) -> None:
    """A repeat has one original, which is no repeat itself."""
    beliefs = plan.view.beliefs
    for repeat in {row, *(edge.source for edge in beliefs.graph.into(row, Relation.REINFORCES))}:
        edges, original = beliefs.graph.out(repeat, Relation.REINFORCES), repeat
        while beliefs.original(original) != original:
            original = beliefs.original(original)
        if wrong := [edge for edge in edges if edge.target != original]:
            plan.undone += wrong
            plan.link(repeat, Relation.REINFORCES, original, edges[-1].reason)


def _free_repeats(plan: LinkChanges, row: int) -> None:
    """A repeat that cannot share its original's fate stands alone, and is judged afresh."""
    view, graph = plan.view, plan.view.beliefs.graph
    original = view.beliefs.original(row)
    for edge in graph.into(original, Relation.REINFORCES):
        if edge not in plan.undone and _has_own_fate(view, edge):
            plan.undone += graph.out(edge.source, Relation.REINFORCES)
            voice = _voice(view, edge.source)
            for refutation in graph.out(original, Relation.REFUTED)[-1:]:
                if not voice.outranks(Authority.of_link(view, refutation), tells_of_change=False):
                    plan.link(edge.source, Relation.REVIVES, original)
            if not voice.explicit and not graph.out(edge.source, Relation.STAGED):
                plan.mark(edge.source, Relation.STAGED)
            if view.added(edge.source).kind is Kind.AXIOM and not voice.operator:
                plan.mark(edge.source, Relation.PROPOSED)
            for each in (edge.source, original):
                plan.mark(each, Relation.UNJUDGED)


def _has_own_fate(view: View, reinforces: Edge) -> bool:
    repeat, original = reinforces.source, reinforces.target
    graph, columns = view.beliefs.graph, view.index.memories
    if graph.out(original, Relation.FORGOTTEN):  # and the forget had no right to this one
        return True
    if columns.project[repeat] != columns.project[original]:
        return True
    folded = reinforces.since != columns.position[repeat]
    if folded and (
        graph.into(repeat, *_ACTS_ON)
        or graph.out(repeat, *_OWN)
        or touching(graph, repeat, Relation.CONTRADICTS)
    ):
        return True  # it was acted on where it was still a memory of its own
    falls = [*graph.into(original, Relation.SUPERSEDES), *graph.out(original, Relation.REFUTED)]
    if not falls or columns.captured[repeat] or columns.imported[repeat]:
        return False
    operators = columns.role[repeat] == code(Role.OPERATOR)
    return all(
        columns.clock[repeat] > graph.rank(fall.since)[0]
        or (operators and not _is_operators(view, fall))
        for fall in falls
    )


def _keep_operators_word(plan: LinkChanges, row: int) -> None:
    """An agent marked a memory that the operator was repeating elsewhere. That is a dispute."""
    view, row = plan.view, plan.view.beliefs.original(row)
    for edge in view.beliefs.outdated(row):
        by_repeat = Authority.of(view, row).operator and not _voice(view, row).operator
        if by_repeat and not Authority.of(view, edge.source).operator:
            plan.undone.append(edge)
            plan.link(edge.source, Relation.CONTRADICTS, row, edge.reason)


def _revive_unexpired(plan: LinkChanges, row: int) -> None:
    """A machine let it expire, not knowing that it had been kept or said again."""
    view, row = plan.view, plan.view.beliefs.original(row)
    graph, columns = view.beliefs.graph, view.index.memories
    for edge in graph.out(row, Relation.EXPIRED):
        done = view.event(edge.since).structure
        if getattr(done, "act", None) is not Act.EXPIRE or not columns.expires[row]:
            continue
        stated = [each for each in view.beliefs.wordings(row) if not columns.captured[each]]
        lasting = any(not 0 != columns.expires[e] <= done.stamp.time.timestamp() for e in stated)
        graduated = not stated and not graph.out(row, Relation.STAGED)
        if (lasting or graduated or graph.out(row, Relation.KEPT)) and not graph.out(
            row, Relation.RETIRED
        ):
            plan.undone.append(edge)


def _relate_amendments(plan: LinkChanges, row: int) -> None:
    """Two amendments of one memory each still hold the words that the other replaced."""
    view, beliefs = plan.view, plan.view.beliefs
    amended = [
        e for e in beliefs.graph.into(row, Relation.SUPERSEDES) if e.reason is Reason.AMENDED
    ]
    if len(amended) < 2:
        return
    heirs = set(beliefs.current(np.array([edge.source for edge in amended])).tolist())
    standing = (each for each in heirs if each != row and beliefs.status(each) in RECALLED)
    links = view.links(view.position)
    for pair in combinations(sorted(standing, key=view.rank), 2):
        ways = [(one, way, other) for one, other in (pair, pair[::-1]) for way in _RELATED]
        if not any(links.joined(*each) for each in ways):
            _relate(plan, row, *pair)


_RELATED = *CONFLICTS, Relation.COMPATIBLE


def _relate(plan: LinkChanges, former: int, earlier: int, later: int) -> None:
    view, said = plan.view, {row: _claims(plan.view, row) for row in (former, earlier, later)}
    if said[earlier].keys() == said[later].keys():
        return  # the judge merges them
    gone = {row: said[former].keys() - said[row].keys() for row in (earlier, later)}
    voices = {row: Authority.of(view, row) for row in (earlier, later)}
    pairs = (earlier, later), (later, earlier)
    may = {a: voices[a].outranks(voices[b], tells_of_change=True) for a, b in pairs}
    only_replaced = 0 < len(said[earlier].keys() - said[former].keys()) <= len(gone[earlier])
    if said[former] and gone[earlier].isdisjoint(gone[later]) and all(may.values()):
        plan.link(later, Relation.COMPATIBLE, earlier)
        for one, other in pairs:
            for text in sorted(gone[one]):
                plan.link(one, Relation.OUTDATES, other, Reason.AMENDED, said[other][text])
    elif only_replaced and gone[earlier] <= gone[later] and may[later]:
        plan.link(later, Relation.SUPERSEDES, earlier, Reason.VALUE)
    else:
        plan.link(later, Relation.CONTRADICTS, earlier, Reason.AMENDED)


def _claims(view: View, row: int) -> dict[str, Span]:
    return {each.text: each.span for each in claims((view.content(row) or Content("")).text)}


def _one_value_for_item(plan: LinkChanges, row: int) -> None:
    """Of a keyed item that was put here and elsewhere, the operator's value holds, or the last."""
    view, columns = plan.view, plan.view.index.memories
    if columns.kind[row] != code(Kind.ENTRY):
        return
    items = Items(view, view.name(columns.project[row]), view.added(row).space)
    versions = items.versions(ItemAddress(i.namespace, i.key)) if (i := items.item(row)) else []
    standing = [each for each in versions if view.beliefs.status(each) in RECALLED]
    if len(set(columns.received[standing].tolist())) > 1:
        holds = max(standing, key=lambda each: (_voice(view, each).operator, view.rank(each)))
        for other in set(standing) - {holds}:
            plan.link(holds, Relation.SUPERSEDES, other, Reason.KEY)


def _voice(view: View, row: int) -> Authority:
    """Of one wording alone."""
    added = view.added(row)
    operator = added.stamp.role is Role.OPERATOR and not added.captured
    return Authority(frozenset({added.stamp.author}), operator, not added.captured)


def _is_operators(view: View, edge: Edge) -> bool:
    """Whether the operator stands behind a link. The judge may act under anyone's name."""
    if edge.reason is Reason.STATED:
        return Authority.of_link(view, edge).operator
    return Authority.of(view, edge.source).operator
