"""What a statement does to the beliefs that it meets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time

from doxa.core.words import RECALLED, Outcome, Reason, Relation, Status
from doxa.domain import revision
from doxa.domain.amendment import Amendment, same_scope
from doxa.domain.authority import Voice
from doxa.domain.judge import Finding, Verdict
from doxa.domain.rivals import Statement
from doxa.text.claims import read
from doxa.view import records
from doxa.view.graph import touching
from doxa.view.view import GLOBAL, View

_DECLARED = {
    Relation.SUPERSEDES: Finding(Verdict.SURE, Reason.STATED),
    Relation.CONTRADICTS: Finding(Verdict.UNSURE, Reason.STATED),
}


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

    def predates(self, earlier_written: "Side") -> bool:
        """Clocks may disagree, so times of writing never reverse the order of the ledger."""
        other = earlier_written
        whole_day = self.at.time() == time.min and self.at.date() == other.at.date()
        return (self.dated or other.dated) and self.at < other.at and not whole_day


@dataclass
class Formation(Amendment):
    row: int = 0
    """The memory that holds the claim: the new one, or the one that it reinforces."""
    outcome: Outcome = Outcome.ADDED
    related: list[int] = field(default_factory=list)

    def note(self, row: int, outcome: Outcome = Outcome.ADDED) -> None:
        """Tell the caller of a memory. Of several outcomes, the one that needs attention wins."""
        self.related += [] if row in self.related else [row]
        self.outcome = max(self.outcome, outcome, key=list(Outcome).index)


def form(
    view: View,
    statement: Statement,
    side: Side,
    stated: Mapping[Relation, Sequence[int]],
    findings: Mapping[int, Finding],
) -> Formation:
    """For a new statement. If it repeats a memory, its links become that memory's."""
    plan = Formation(view, row=statement.row)
    twins = [
        row
        for row, finding in findings.items()
        if finding.verdict is Verdict.SAME and _in_scope(view, statement, row)
    ]
    standing = [row for row in twins if view.beliefs.status(row) is not Status.REFUTED]
    if standing:
        twin = min(standing, key=lambda row: view.beliefs.status(row) not in RECALLED)
        _reinforce(plan, statement.row, twin, findings[twin].reason, Relation.DEPENDS_ON in stated)
        latest = max(side, Side.of(view, twin), key=lambda each: each.at)
        side = Side(twin, side.voice, latest.at, latest.dated, side.text)
    elif twins:
        _revive(plan, side, twins[0])
    conflicts = dict(findings)
    for relation, rows in stated.items():
        for row in rows:
            if relation in _DECLARED:
                conflicts[row] = _DECLARED[relation]
            else:
                plan.link(side.row, relation, row)
    _meet_all(plan, statement, side, conflicts)
    return plan


def rejudge(
    view: View, statement: Statement, findings: Mapping[int, Finding], *, final: bool
) -> Formation:
    """For a stored memory, which may be the older of a pair. `final` findings replace guesses."""
    plan, side = Formation(view, row=statement.row), Side.of(view, statement.row)
    for row in findings if final else ():
        guesses = plan.between(side.row, row, Relation.CONTRADICTS, Relation.SHADOWS)
        plan.undone += [edge for edge in guesses if edge.reason is Reason.GUESS]
    _meet_all(plan, statement, side, findings)
    for row, finding in findings.items():
        older, newer = sorted((row, side.row))
        twin = finding.verdict is Verdict.SAME and _in_scope(view, statement, row)
        if twin and not plan.made and _can_fold(plan, newer, older):
            plan.link(newer, Relation.REINFORCES, older, finding.reason)
            plan.note(row, Outcome.REINFORCED)
    return plan


def _in_scope(view: View, statement: Statement, row: int) -> bool:
    return same_scope(view, statement.project, statement.space, row)


def _can_fold(plan: Formation, newer: int, older: int) -> bool:
    """A memory that has links of its own stays one."""
    beliefs = plan.view.beliefs
    own = (edge for edge in touching(beliefs.graph, newer) if edge not in plan.undone)
    return beliefs.status(older) in RECALLED and all(e.relation is Relation.UNJUDGED for e in own)


def _reinforce(plan: Formation, new: int, twin: int, reason: Reason, justified: bool) -> None:
    beliefs = plan.view.beliefs
    plan.link(new, Relation.REINFORCES, twin, reason)
    plan.note(twin, Outcome.REINFORCED)
    plan.row = twin
    if justified and not beliefs.graph.out(twin, Relation.DEPENDS_ON, Relation.OUTRIGHT):
        plan.mark(twin, Relation.OUTRIGHT)  # it stood without premises, and still does
    elif not justified and beliefs.derived.doubts(twin):
        was = plan.view.memory(twin)
        plan.notices.append(f"{was.id} was {was.status}, and is now confirmed. {was.reason}")
        revision.justify_again(plan, twin)


def _revive(plan: Formation, side: Side, refuted: int) -> None:
    view = plan.view
    why = records.refutation(view, refuted, view.beliefs)
    plan.notices.append(f"This was refuted before, as {view.id(refuted)}. {why}")
    refuter = Voice.of_link(view, view.beliefs.graph.out(refuted, Relation.REFUTED)[-1])
    if side.voice.outranks(refuter, tells_of_change=False):
        plan.note(refuted)
    else:
        plan.link(side.row, Relation.REVIVES, refuted)
        plan.note(refuted, Outcome.CONTESTED)


def _meet_all(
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
    if not _in_scope(view, statement, row):
        _shadow(plan, statement, side.row, row, finding.reason)
        return
    live, pair = view.beliefs.status(row) in RECALLED, (side, Side.of(view, row))
    # A reinforcement speaks now, although the memory that it speaks for is old.
    older, newer = pair[::-1] if statement.row > row else pair
    decisive = finding.verdict is Verdict.SURE and (live or finding.reason is Reason.STATED)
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
