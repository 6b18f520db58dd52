"""The life of a trace: staged, then durable if it proves useful, or else expired."""

from datetime import datetime, timedelta

import numpy as np

from doxa.core.enums import RECALLED, Kind, Relation, Space, Status
from doxa.core.settings import Settings
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.link_changes import LinkChanges
from doxa.view.index_entry import among, code
from doxa.view.view import View


def lifetime(kind: Kind, settings: Settings) -> timedelta:
    """Evidence is cheap to come by again, and a rule is not."""
    brief = kind in (Kind.EVIDENCE, Kind.TURN)
    return timedelta(days=settings.evidence_ttl_days if brief else settings.trace_ttl_days)


def graduate(plan: LinkChanges, row: int) -> None:
    plan.undone += plan.view.beliefs.graph.out(row, Relation.STAGED, Relation.EXPIRED)


def may_revive(view: View, row: int, voice: Authority) -> bool:
    """What the operator took out of the constitution, only the operator puts back."""
    dropped = view.beliefs.status(row) is Status.EXPIRED and view.added(row).kind is Kind.AXIOM
    return not dropped or (voice.operator and voice.explicit)


def keep(plan: LinkChanges, row: int) -> None:
    """Make it durable, whatever expiry it was given."""
    graduate(plan, row)
    view = plan.view
    if view.index.memories.expires[view.beliefs.wordings(row)].any() and not view.beliefs.graph.out(
        row, Relation.KEPT
    ):
        plan.mark(row, Relation.KEPT)


def lapsed(view: View, now: datetime, *, traces: bool = True) -> list[int]:
    """The memories whose time is up. Without `traces`, only those that were given an expiry."""
    columns, beliefs, time = view.index.memories, view.beliefs, now.timestamp()
    if not (traces or given_expiries(view)):
        return []
    mortal = ~columns.captured | (columns.staged & traces)
    past = (columns.expires != 0) & (columns.expires <= time) & mortal
    past &= among(columns.status, RECALLED)
    rows = dict.fromkeys(map(beliefs.original, np.flatnonzero(past).tolist()))
    return [row for row in rows if _may_lapse(view, row, time)]


def given_expiries(view: View) -> bool:
    """Whether any memory was given one by its author."""
    columns = view.index.memories
    return view.index.cached(
        "mortal", lambda: bool(((columns.expires != 0) & ~columns.captured).any())
    )


def _may_lapse(view: View, row: int, time: float) -> bool:
    beliefs, columns = view.beliefs, view.index.memories
    if beliefs.status(row) not in RECALLED or columns.space[row] == code(Space.CRISIS):
        return False
    stated = [each for each in beliefs.wordings(row) if not columns.captured[each]]
    if any(not 0 != columns.expires[each] <= time for each in stated):
        return False
    dependants = (edge.source for edge in beliefs.graph.into(row, Relation.DEPENDS_ON))
    needed = any(beliefs.status(each) in RECALLED for each in dependants)
    return not needed and not beliefs.graph.out(row, Relation.KEPT)
