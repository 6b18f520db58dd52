"""Settle what has just arrived in a persona against what it held."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from doxa.beliefs.audit import judge_again
from doxa.beliefs.judge_turns import can_judge_turns, judge_turns
from doxa.beliefs.rules.turn_claims import waiting_turns
from doxa.core.enums import Act, Kind
from doxa.core.errors import StorageError
from doxa.core.events import Event, MemoryAdded, MemoryRevised
from doxa.core.progress import Report
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.rules.link_changes import LinkChanges
from doxa.sync.rules import late_copies, meeting
from doxa.sync.rules.incoming import memories_named
from doxa.sync.rules.reconcile import reconcile
from doxa.sync.transfer import BATCH
from doxa.view.view import View

JUDGED = 500  # memories of one persona in one sync: a few minutes' work for the model
ROUNDS = 200  # of mending. A forget follows a line of amendments by one step in each.


class Met(NamedTuple):
    to_judge: list[int]
    notices: list[str]


def meet(context: Context, after: int) -> Met:
    """For the events that were received after this position. Running it twice does no harm."""
    arrived = context.read(lambda v: [e for e in v.order.between(after, v.position) if e.received])
    if not arrived:
        return Met([], [])
    rows = context.read(partial(_touched, [place.position for place in arrived]))
    notices: list[str] = []
    for _ in range(ROUNDS):
        written = context.write(partial(_mend, context, sorted(rows)))
        notices += written.result
        if not written.positions:
            break
        rows |= context.read(partial(_touched, written.positions))
    else:
        raise StorageError("What has arrived is not settled yet. The next sync goes on.")
    apart = context.read(lambda view: meeting.learned_apart(view, arrived))
    for start in range(0, len(apart), BATCH):
        marks = partial(meeting.send_to_judge, rows=apart[start : start + BATCH])
        context.write(partial(_revision, context, marks))
    freed = context.read(lambda view: meeting.marked_for_judge(view, rows))
    return Met(sorted({*apart, *freed}), list(dict.fromkeys(notices)))


def judge(context: Context, rows: Sequence[int], report: Report) -> tuple[int, list[str]]:
    """Returns how many were judged, and notices. The rest are marked, and wait for an audit."""
    now, left = rows[:JUDGED], len(rows[JUDGED:])
    turns = context.read(lambda view: {r for r in now if view.added(r).kind is Kind.TURN})
    notices = judge_again(context, [row for row in now if row not in turns], report).notices
    if turns and can_judge_turns(context):
        due = sorted(turns.intersection(context.read(waiting_turns)))
        notices += judge_turns(context, due, report)[1]
    if left:
        notices.append(f"{left:,} more memories wait for the judge. `doxa audit` judges them now.")
    return len(now), notices


def _touched(positions: Sequence[int], view: View) -> set[int]:
    """The memories whose links or project these events changed, and new entries."""
    named = set[str]()
    for done in (view.event(position).structure for position in positions):
        if not isinstance(done, MemoryAdded) or done.links or done.kind is Kind.ENTRY:
            named |= memories_named(done)
    return {row for row in map(view.row, named) if row is not None}


def _mend(context: Context, rows: list[int], view: View) -> Change[list[str]]:
    """Forgets come first, so that nothing is set free that one of them takes."""
    stamp = context.stamp()
    if erased := late_copies.follow_erased_user(view, stamp):
        return Change(erased, result=[])
    events, notices = late_copies.follow_forgets(view, rows, stamp)
    events = events or list(_revision(context, partial(reconcile, rows=rows), view).events)
    return Change(events, result=notices)


def _revision(context: Context, planned: Callable[[View], LinkChanges], view: View) -> Change:
    links, undone = planned(view).links()
    subjects = [link.source for link in (*links, *undone)][:1]
    return Change(
        [Event(MemoryRevised(s, Act.SYNC, context.stamp(), links, undone)) for s in subjects]
    )
