"""What becomes of two memories in conflict: one replaces, outdates, disputes or overrides."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from doxa.beliefs.rules.candidate import Candidate, StatedAt, in_order
from doxa.beliefs.rules.judge import Judgement, Verdict
from doxa.core.enums import DECLARED, RECALLED, Outcome, Reason, Relation
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.link_changes import LinkChanges, same_scope
from doxa.view.view import GLOBAL, View


@dataclass(frozen=True)
class Side:
    """One party to a conflict."""

    row: int
    voice: Authority
    said: StatedAt

    @classmethod
    def of(cls, view: View, row: int) -> "Side":
        return cls(row, Authority.of(view, row), StatedAt.of(view, row))


@dataclass(kw_only=True)
class LearnPlan(LinkChanges):
    now: datetime
    row: int
    """The memory that holds the claim: the new one, or the one that it reinforces."""
    outcome: Outcome = Outcome.ADDED
    related: list[int] = field(default_factory=list)

    def note(self, row: int, outcome: Outcome = Outcome.ADDED) -> None:
        """Tell the caller of a memory. Of several outcomes, the one that needs attention wins."""
        self.related += [] if row in self.related else [row]
        self.outcome = max(self.outcome, outcome, key=list(Outcome).index)


def in_scope(view: View, statement: Candidate, row: int) -> bool:
    return same_scope(view, statement.project, statement.space, row)


def meet_all(
    plan: LearnPlan, statement: Candidate, side: Side, judgements: Mapping[int, Judgement]
) -> None:
    """The most recent rival comes first: a statement that it overtakes has no more to say."""
    at = plan.view.index.memories.at
    for row in sorted(
        judgements,
        key=lambda row: (judgements[row].reason in (Reason.STATED, Reason.AMENDED), at[row], row),
    )[::-1]:
        _meet(plan, statement, side, row, judgements[row])
        if any(edge[1:3] == (Relation.SUPERSEDES, side.row) for edge in plan.made):
            return


def _meet(
    plan: LearnPlan, statement: Candidate, side: Side, row: int, judgement: Judgement
) -> None:
    """Act on a conflict between the statement and one stored memory."""
    view, declared = plan.view, judgement.reason in DECLARED
    if judgement.verdict not in (Verdict.SURE, Verdict.UNSURE) or row == side.row:
        return
    if not declared and plan.between(side.row, row, Relation.COMPATIBLE):
        return
    if not in_scope(view, statement, row):
        _shadow(plan, statement, side.row, row, judgement.reason)
        return
    live, other = view.beliefs.status(row) in RECALLED, Side.of(view, row)
    asked_for = declared and judgement.reason is not Reason.KEY
    earlier, later = (other, side) if asked_for else in_order(side, other)
    pending = not declared and any(each.said.is_ahead_of(plan.now) for each in (side, other))
    corrects = (live or asked_for) and not pending and _corrects(earlier, later, judgement)
    if corrects and judgement.verdict is Verdict.SURE:
        _supersede(plan, later, earlier, judgement.reason)
        plan.note(row, Outcome.SUPERSEDED if later is side else Outcome.ADDED)
    elif corrects and not declared:
        # A repeat's own wording is not the text that would be marked.
        for claim in judgement.claims if judgement.earlier == earlier.row else ():
            if all(e.claim != claim for e in plan.between(side.row, row, Relation.OUTDATES)):
                plan.link(later.row, Relation.OUTDATES, earlier.row, judgement.reason, claim)
            plan.note(row, Outcome.OUTDATED if later is side else Outcome.ADDED)
    elif not plan.between(side.row, row, Relation.CONTRADICTS):
        # With a memory that has fallen, the link lies dormant until that one is restored.
        older, newer = sorted((side, other), key=lambda each: each.said.written)
        plan.link(newer.row, Relation.CONTRADICTS, older.row, judgement.reason)
        if live:
            plan.note(row, Outcome.CONTESTED)


def _corrects(earlier: Side, later: Side, judgement: Judgement) -> bool:
    """Whether the later prevails. Whoever files a late report accepts what has followed it."""
    late_report = earlier.said.written > later.said.written
    voices = [(later, earlier), *([(earlier, later)] if late_report else [])]
    return any(a.voice.outranks(b.voice, tells_of_change=not judgement.flat) for a, b in voices)


def _supersede(plan: LearnPlan, winner: Side, loser: Side, reason: Reason) -> None:
    """A late report goes into its place in history, between the states before and after it."""
    view, successor = plan.view, winner.row
    if loser.row == len(view.index.memories):
        at = view.index.memories.at
        while True:
            earlier = [e.target for e in view.beliefs.graph.out(successor, Relation.SUPERSEDES)]
            between = [
                row for row in earlier if loser.said.at.timestamp() < at[row] < at[successor]
            ]
            if not between:
                break
            successor = between[-1]
        for row in (row for row in earlier if at[row] <= loser.said.at.timestamp()):
            plan.link(loser.row, Relation.SUPERSEDES, row, reason)
        plan.notices.append(f"{view.id(winner.row)} is more recent, so this went into history.")
    plan.link(successor, Relation.SUPERSEDES, loser.row, reason)


def _shadow(plan: LearnPlan, statement: Candidate, own: int, row: int, reason: Reason) -> None:
    """The link is the narrower memory's. A global write is not told of any project's memories."""
    view = plan.view
    is_wider = statement.project == GLOBAL and view.index.memories.project[row] != GLOBAL
    if plan.between(own, row, Relation.SHADOWS):
        return
    if is_wider:
        plan.link(row, Relation.SHADOWS, own, reason)
        return
    plan.link(own, Relation.SHADOWS, row, reason)
    if view.beliefs.status(row) in RECALLED:
        plan.note(row)
        plan.notices.append(f"Here it overrides {view.id(row)}, which still holds elsewhere.")
