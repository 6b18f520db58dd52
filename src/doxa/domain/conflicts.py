"""What becomes of two memories in conflict: one replaces, disputes or overrides the other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta

from doxa.core.words import RECALLED, Outcome, Reason, Relation
from doxa.domain.amendment import Amendment, same_scope
from doxa.domain.authority import Voice
from doxa.domain.judge import Finding, Verdict
from doxa.domain.rivals import Statement
from doxa.text.grammar import read
from doxa.view.view import GLOBAL, View


@dataclass(frozen=True)
class Side:
    """One party to a conflict."""

    row: int
    voice: Voice
    at: datetime
    """When it was last said to be true."""
    dated: bool
    """Whether `at` was given, and is not just the time of writing."""
    text: str

    @classmethod
    def of(cls, view: View, row: int) -> "Side":
        latest = max(view.beliefs.wordings(row), key=view.index.memories["at"].__getitem__)
        added, content = view.added(latest), view.content(row)
        dated = added.at != added.stamp.time
        return cls(row, Voice.of(view, row), added.at, dated, content.text if content else "")

    def is_ahead_of(self, now: datetime) -> bool:
        """It is not so yet. A time of writing that lies ahead shows only that a clock went back."""
        return self.dated and self.at > now + timedelta(days=1)

    def predates(self, earlier_written: "Side") -> bool:
        """Clocks may disagree, so times of writing never reverse the order of the ledger."""
        other = earlier_written
        whole_day = self.at.time() == time.min and self.at.date() == other.at.date()
        return (self.dated or other.dated) and self.at < other.at and not whole_day


@dataclass(kw_only=True)
class Formation(Amendment):
    now: datetime
    row: int
    """The memory that holds the claim: the new one, or the one that it reinforces."""
    outcome: Outcome = Outcome.ADDED
    related: list[int] = field(default_factory=list)

    def note(self, row: int, outcome: Outcome = Outcome.ADDED) -> None:
        """Tell the caller of a memory. Of several outcomes, the one that needs attention wins."""
        self.related += [] if row in self.related else [row]
        self.outcome = max(self.outcome, outcome, key=list(Outcome).index)


def in_scope(view: View, statement: Statement, row: int) -> bool:
    return same_scope(view, statement.project, statement.space, row)


def meet_all(
    plan: Formation, statement: Statement, side: Side, findings: Mapping[int, Finding]
) -> None:
    """The most recent rival comes first: a statement that it overtakes has no more to say."""
    at = plan.view.index.memories["at"]
    for row in sorted(
        findings, key=lambda row: (findings[row].reason is Reason.STATED, at[row], row)
    )[::-1]:
        _meet(plan, statement, side, row, findings[row])
        if any(edge[1:3] == (Relation.SUPERSEDES, side.row) for edge in plan.made):
            return


def _meet(plan: Formation, statement: Statement, side: Side, row: int, finding: Finding) -> None:
    """Act on a conflict between the statement and one stored memory."""
    view, declared = plan.view, finding.reason in (Reason.STATED, Reason.KEY)
    if finding.verdict not in (Verdict.SURE, Verdict.UNSURE) or row == side.row:
        return
    if not declared and plan.between(side.row, row, Relation.COMPATIBLE):
        return
    if not in_scope(view, statement, row):
        _shadow(plan, statement, side.row, row, finding.reason)
        return
    live, pair = view.beliefs.status(row) in RECALLED, (side, Side.of(view, row))
    # A reinforcement speaks now, although the memory that it speaks for is old.
    older, newer = pair[::-1] if statement.row > row else pair
    decisive = finding.verdict is Verdict.SURE and (live or finding.reason is Reason.STATED)
    decisive &= declared or not (older.is_ahead_of(plan.now) or newer.is_ahead_of(plan.now))
    if decisive and (winner := _winner(older, newer, finding.reason)):
        loser = older if winner is newer else newer
        _supersede(plan, winner, loser, finding.reason)
        plan.note(row, Outcome.SUPERSEDED if winner is side else Outcome.ADDED)
    elif not plan.between(side.row, row, Relation.CONTRADICTS):
        # With a memory that has fallen, the link lies dormant until that one is restored.
        plan.link(newer.row, Relation.CONTRADICTS, older.row, finding.reason)
        if live:
            plan.note(row, Outcome.CONTESTED)


def _winner(older: Side, newer: Side, reason: Reason) -> Side | None:
    """Of two in sure conflict, in the order of writing. None: they must stand as a dispute."""
    declared = reason in (Reason.STATED, Reason.KEY)
    corrects = newer.voice.outranks(
        older.voice, tells_of_change=declared or read(newer.text).changed
    )
    if reason is Reason.STATED or not newer.predates(older):
        return newer if corrects else None
    overtaken = older.voice.outranks(newer.voice, tells_of_change=read(older.text).changed)
    return older if corrects or overtaken else None


def _supersede(plan: Formation, winner: Side, loser: Side, reason: Reason) -> None:
    """A late report goes into its place in history, between the states before and after it."""
    view, successor = plan.view, winner.row
    if loser.row == len(view.index.memories):
        at = view.index.memories["at"]
        while True:
            earlier = [e.target for e in view.beliefs.graph.out(successor, Relation.SUPERSEDES)]
            between = [row for row in earlier if loser.at.timestamp() < at[row] < at[successor]]
            if not between:
                break
            successor = between[-1]
        for row in (row for row in earlier if at[row] <= loser.at.timestamp()):
            plan.link(loser.row, Relation.SUPERSEDES, row, reason)
        plan.notices.append(f"{view.id(winner.row)} is more recent, so this went into history.")
    plan.link(successor, Relation.SUPERSEDES, loser.row, reason)


def _shadow(plan: Formation, statement: Statement, own: int, row: int, reason: Reason) -> None:
    """The link is the narrower memory's. A global write is not told of any project's memories."""
    view = plan.view
    is_wider = statement.project == GLOBAL and view.index.memories["project"][row] != GLOBAL
    if plan.between(own, row, Relation.SHADOWS):
        return
    if is_wider:
        plan.link(row, Relation.SHADOWS, own, reason)
        return
    plan.link(own, Relation.SHADOWS, row, reason)
    if view.beliefs.status(row) in RECALLED:
        plan.note(row)
        plan.notices.append(f"Here it overrides {view.id(row)}, which still holds elsewhere.")
