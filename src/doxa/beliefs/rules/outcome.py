"""What a statement does to the beliefs that it meets."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from doxa.beliefs.rules import revise
from doxa.beliefs.rules.candidate import Candidate, StatedAt, in_order
from doxa.beliefs.rules.conflicts import LearnPlan, Side, in_scope, meet_all
from doxa.beliefs.rules.judge import Judgement, Verdict
from doxa.core.enums import RECALLED, Kind, Outcome, Reason, Relation, Status
from doxa.core.errors import InputError
from doxa.core.events import Content
from doxa.engine.rules import expiry
from doxa.engine.rules.authority import Authority
from doxa.memoric import NodeType, node_type
from doxa.view import records
from doxa.view.cascade import justifications
from doxa.view.graph import Edge, touching
from doxa.view.index_entry import label, wording
from doxa.view.view import GLOBAL, View

REVISABLE = Relation.CONTRADICTS, Relation.SHADOWS, Relation.OUTDATES
"""What the judge may take back when it sees a pair again."""
_DECLARED = {
    Relation.SUPERSEDES: Judgement(Verdict.SURE, Reason.STATED),
    Relation.CONTRADICTS: Judgement(Verdict.UNSURE, Reason.STATED),
}


@dataclass(frozen=True)
class Trace:
    """Where a captured statement came from."""

    occasion: str | None
    """Its session, or else its conversation."""
    trusted: bool
    """It is not an assistant's, which may only be repeating what it was shown."""

    def bears_out(self, view: View, twin: int) -> bool:
        """A repeat counts only toward a trace, and only from another occasion."""
        if not self.trusted or not view.beliefs.graph.out(twin, Relation.STAGED):
            return False
        sources = (edge.target for edge in view.beliefs.graph.out(twin, Relation.FORMED_FROM))
        occasions = {each.session or each.conversation for each in map(view.memory, sources)}
        return self.occasion not in occasions


def is_spent(view: View, source: int) -> bool:
    """It was forgotten, or something formed from it was, which must not come back."""
    traces = (edge.source for edge in view.beliefs.graph.into(source, Relation.FORMED_FROM))
    return any(view.beliefs.status(each) is Status.FORGOTTEN for each in (source, *traces))


def form(
    view: View,
    statement: Candidate,
    side: Side,
    stated: Mapping[Relation, Sequence[int]],
    judgements: Mapping[int, Judgement],
    now: datetime,
    trace: Trace | None = None,
) -> LearnPlan | None:
    """For a new statement. If it repeats a memory, its links become that memory's.

    None for a trace that adds nothing.
    """
    plan = LearnPlan(view, row=statement.row, now=now)
    twins = [
        row
        for row, judgement in judgements.items()
        if judgement.verdict is Verdict.SAME and in_scope(view, statement, row)
    ]
    adopted = [row for row in twins if _adopts(view, statement, row)]
    standing = [
        row for row in twins if row not in adopted and _can_reinforce(view, row, side.voice)
    ]
    stated = {**stated, Relation.SUPPORTS: [*stated.get(Relation.SUPPORTS, ()), *adopted]}
    twin = min(standing, key=lambda row: view.beliefs.status(row) not in RECALLED, default=None)
    if trace and twins and (twin is None or not trace.bears_out(view, twin)):
        return None
    if twin is not None:
        _promote(plan, twin, side.voice)
        plan.link(side.row, Relation.REINFORCES, twin, judgements[twin].reason)
        plan.note(twin, Outcome.REINFORCED)
        plan.row = twin
        latest = max(side.said, StatedAt.of(view, twin), key=lambda each: each.at)
        side = Side(twin, side.voice, replace(latest, written=statement.said.written))
        if not statement.content.document:  # reading a file again is not saying it anew
            _confirm(plan, side, Relation.DEPENDS_ON in stated)
            _unmark(plan, side)
    else:
        _revive(plan, statement, side, judgements)
    conflicts = dict(judgements)
    for relation, rows in stated.items():
        for row in rows:
            if relation in _DECLARED:
                conflicts[row] = _DECLARED[relation]
            else:
                plan.link(side.row, relation, row)
    fallen = [
        row for row in stated.get(Relation.DEPENDS_ON, ()) if not view.beliefs.state(row).grounded
    ]
    if fallen and twin is None:
        _lie_dormant(plan, statement, conflicts)
    else:
        meet_all(plan, statement, side, conflicts)
        _take_back(plan, statement)
    return plan


def carry_marks(plan: LearnPlan, former: int, text: str) -> None:
    """The outdated claims that an amendment leaves in the `text` stay marked."""
    view = plan.view
    if view.beliefs.status(former) not in RECALLED:
        raise InputError(f"{view.id(former)} has just become {view.beliefs.status(former)}.")
    before = (view.content(former) or Content("")).text
    for edge in view.beliefs.outdated(former):
        start, end = edge.claim or (0, 0)
        places = [each.span() for each in re.finditer(re.escape(before[start:end]), text)]
        if start < end and places:
            claim = min(places, key=lambda place: abs(place[0] - start))
            plan.link(edge.source, Relation.OUTDATES, plan.row, edge.reason, claim)


def rejudge(
    view: View,
    statement: Candidate,
    judgements: Mapping[int, Judgement],
    *,
    now: datetime,
    overruled: Collection[Reason],
) -> LearnPlan:
    """For a stored memory. The judgements take the place of links that have `overruled` reasons."""
    plan, side = LearnPlan(view, row=statement.row, now=now), Side.of(view, statement.row)
    for row in judgements:
        plan.undone += [e for e in plan.between(side.row, row, *REVISABLE) if e.reason in overruled]
    still_open = {row: each for row, each in judgements.items() if not _is_appealed(plan, row)}
    meet_all(plan, statement, side, still_open)
    plan.drop_unchanged()
    for row, judgement in judgements.items():
        older, newer = sorted((row, side.row), key=view.rank)
        twin = judgement.verdict is Verdict.SAME and in_scope(view, statement, row)
        if twin and not plan.made and _can_fold(plan, newer, older):
            plan.link(newer, Relation.REINFORCES, older, judgement.reason)
            for edge in view.beliefs.graph.into(newer, Relation.REINFORCES):
                plan.undone.append(edge)
                plan.link(edge.source, Relation.REINFORCES, older, edge.reason)
            if not view.beliefs.state(newer).staged:
                expiry.graduate(plan, older)
            plan.note(row, Outcome.REINFORCED)
    return plan


def _is_appealed(plan: LearnPlan, row: int) -> bool:
    """An agent's appeal against the operator's correction waits for the operator."""
    disputes = plan.between(plan.row, row, Relation.CONTRADICTS)
    return any(edge.reason is Reason.APPEAL for edge in disputes)


def _adopts(view: View, statement: Candidate, twin: int) -> bool:
    """A decision in a claim's words stays a decision, and backs that claim."""
    claim = node_type(view.added(twin).kind) is NodeType.CLAIM
    return statement.kind is Kind.DECISION and claim and view.beliefs.status(twin) in RECALLED


def _can_reinforce(view: View, twin: int, voice: Authority) -> bool:
    return view.beliefs.status(twin) is not Status.REFUTED and expiry.may_revive(view, twin, voice)


def _can_fold(plan: LearnPlan, newer: int, older: int) -> bool:
    """A memory that has links of its own stays one."""
    beliefs = plan.view.beliefs
    own = (edge for edge in touching(beliefs.graph, newer) if edge not in plan.undone)
    if _adopts(plan.view, Candidate.stored(plan.view, newer), older):
        return False
    harmless = Relation.UNJUDGED, Relation.JUDGED, Relation.STAGED, Relation.FORMED_FROM
    apart = plan.view.index.memories.received[[newer, older]].any()
    return beliefs.status(older) in RECALLED and all(
        edge.relation in harmless or (apart and _outlasts_folding(edge, newer, older))
        for edge in own
    )


def _outlasts_folding(edge: Edge, newer: int, older: int) -> bool:
    """Two machines may have made the same correction, or said the same thing twice each."""
    if edge.relation is Relation.REINFORCES:
        return edge.target == newer
    corrects = edge.relation in (Relation.SUPERSEDES, Relation.OUTDATES)
    return corrects and edge.source == newer and edge.target != older


def _promote(plan: LearnPlan, twin: int, voice: Authority) -> None:
    """Said again, a trace is durable, and what had expired is back."""
    view = plan.view
    repeats = view.beliefs.state(twin).support + 1
    if voice.explicit or repeats >= view.settings.graduation_reinforcements:
        expiry.graduate(plan, twin)
    if voice.operator and voice.explicit:
        plan.undone += view.beliefs.graph.out(twin, Relation.PROPOSED)


def _confirm(plan: LearnPlan, new: Side, justified: bool) -> None:
    """Said again without premises, a memory no longer needs those that it had."""
    beliefs, twin = plan.view.beliefs, new.row
    if justified and not beliefs.graph.out(twin, Relation.DEPENDS_ON, Relation.OUTRIGHT):
        plan.mark(twin, Relation.OUTRIGHT)  # it stood without premises, and still does
    elif not justified and beliefs.derived.doubts(twin):
        was = plan.view.memory(twin)
        plan.notices.append(f"{was.id} was {was.status}, and is now confirmed. {was.reason}")
        revise.justify_again(plan, twin)
    elif not justified and new.voice.operator and all(justifications(beliefs.graph, twin)):
        plan.mark(twin, Relation.OUTRIGHT)  # so that no agent can bring it down by its premises


def _unmark(plan: LearnPlan, side: Side) -> None:
    """Said again since its correction, by one who may overrule that, a memory holds in full."""
    for edge in plan.view.beliefs.outdated(side.row):
        correction = Side.of(plan.view, edge.source)
        since = in_order(side, correction)[1] is side
        if since and side.voice.outranks(correction.voice, tells_of_change=False):
            plan.undone.append(edge)


def _revive(
    plan: LearnPlan, statement: Candidate, side: Side, judgements: Mapping[int, Judgement]
) -> None:
    """Say so if it was refuted before, here or in global memory."""
    view, projects = plan.view, plan.view.index.memories.project
    same = (row for row, judgement in judgements.items() if judgement.verdict is Verdict.SAME)
    seen = (row for row in same if projects[row] in (statement.project, GLOBAL))
    refuted = next((row for row in seen if view.beliefs.status(row) is Status.REFUTED), None)
    if refuted is None:
        return
    why = records.refutation(view, refuted, view.beliefs)
    plan.notices.append(f"This was refuted before, as {view.id(refuted)}. {why}")
    refuter = Authority.of_link(view, view.beliefs.graph.out(refuted, Relation.REFUTED)[-1])
    if side.voice.outranks(refuter, tells_of_change=False) or not in_scope(
        view, statement, refuted
    ):
        plan.note(refuted)
    else:
        plan.link(side.row, Relation.REVIVES, refuted)
        plan.note(refuted, Outcome.CONTESTED)


def _lie_dormant(
    plan: LearnPlan, statement: Candidate, judgements: Mapping[int, Judgement]
) -> None:
    """What is unsupported from the start replaces nothing. Restored, it will dispute."""
    for row, judgement in judgements.items():
        if judgement.verdict in (Verdict.SURE, Verdict.UNSURE) and in_scope(
            plan.view, statement, row
        ):
            plan.link(plan.row, Relation.CONTRADICTS, row, judgement.reason)


def _take_back(plan: LearnPlan, statement: Candidate) -> None:
    """After A, B and A again, what rested on the first A rests on the second."""
    view, beliefs = plan.view, plan.view.beliefs
    replaced = {edge.target for edge in plan.made if edge[:2] == (plan.row, Relation.SUPERSEDES)}
    if not replaced:
        return
    [twins] = view.index.holders([label("wording", wording(statement.content.text))])
    former = {row for row in twins.tolist() if int(beliefs.current(np.array([row]))[0]) in replaced}
    dependants = {e.source for row in former for e in beliefs.graph.into(row, Relation.DEPENDS_ON)}
    for dependant in sorted(dependants - {plan.row}):
        premises = [each for each in justifications(beliefs.graph, dependant) if former & {*each}][
            -1
        ]
        for premise in premises:
            plan.link(dependant, Relation.DEPENDS_ON, plan.row if premise in former else premise)
