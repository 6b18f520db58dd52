"""Judge what could not be judged when it was written."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from doxa.core.events import Event, MemoryRevised
from doxa.core.progress import Report
from doxa.core.records import Audited
from doxa.core.words import RECALLED, VERBATIM, Act, Kind, Relation
from doxa.domain import formation, rivals
from doxa.domain.judge import Finding, Ruling
from doxa.domain.selection import Selection, wanted
from doxa.service import embedding
from doxa.service.change import Change
from doxa.service.context import Context
from doxa.service.judging import Court
from doxa.view.graph import touching
from doxa.view.view import View

SWEPT = 2000  # claims in one audit
_DECLARED = Relation.DEPENDS_ON, Relation.REFINES, Relation.SUPPORTS, Relation.ANSWERS


def audit(context: Context, everything: bool, report: Report) -> Audited:
    def due(view: View) -> list[int]:
        if not everything:
            return unjudged(view)
        kinds = tuple(kind for kind in Kind if kind not in VERBATIM)
        return [
            int(row)
            for row in np.flatnonzero(wanted(view, Selection(all_projects=True, kinds=kinds)))
        ]

    notices = embedding.try_embed_all(context)
    alike, swept = context.read(lambda view: _sweep(view, everything))
    audited = judge_again(context, context.read(due), report, alike)
    if not audited.notices:
        context.read(lambda view: view.tallies.set_swept(swept))
    left = context.read(lambda view: _claims_from(view, swept))
    notices += audited.notices
    if left:
        notices.append(
            f"One audit searches {SWEPT:,} claims for hidden disagreement, which leaves "
            f"{len(left):,}. Audit again, or audit everything."
        )
    return replace(audited, waiting=len({*left, *context.read(unjudged)}), notices=notices)


def _claims_from(view: View, start: int) -> list[int]:
    return [start + int(row) for row in np.flatnonzero(rivals.is_claim(view)[start:])]


def _sweep(view: View, everything: bool) -> tuple[dict[int, list[int]], int]:
    """Nominate by simhash, for the claims that no audit on this machine has looked at."""
    start = 0 if everything else view.tallies.swept()
    rows = _claims_from(view, start)[: None if everything else SWEPT]
    return rivals.lookalikes(view, rows, view.settings), rows[-1] + 1 if rows else start


def judge_again(
    context: Context,
    rows: Sequence[int],
    report: Report,
    alike: Mapping[int, list[int]] | None = None,
) -> Audited:
    """Each of `rows` against its nominees, and each of `alike` against its lookalikes."""
    court, written = Court(context, sys.maxsize), []
    cases = [*((row, None) for row in rows), *(alike or {}).items()]
    for done, (row, others) in enumerate(cases, 1):
        written.append(_judge(context, court, row, others))
        report(done, len(cases))

    def sum_up(view: View) -> Audited:
        changed = {row for positions in written for row in view.changed_in(positions)}
        changed |= {row for row in rows if view.beliefs.original(row) != row}
        nominated = sum(map(len, (alike or {}).values()))
        memories = [view.memory(row) for row in sorted(changed)]
        return Audited(len(rows), memories, len(unjudged(view)), court.notices, nominated)

    return context.read(sum_up)


def unjudged(view: View) -> list[int]:
    marked = {edge.source for edge in view.links(view.position).all(Relation.UNJUDGED)}
    return sorted(row for row in marked if _is_live(view, row))


def _is_live(view: View, row: int) -> bool:
    return view.beliefs.original(row) == row and view.beliefs.status(row) in RECALLED


def _judge(context: Context, court: Court, row: int, others: list[int] | None) -> range:
    def hear(view: View) -> dict[int, Ruling]:
        if not _is_live(view, row):
            return {}
        if others is not None:
            stored = {
                each: rivals.Statement.stored(view, each)
                for each in (row, *others)
                if _is_live(view, each)
            }
            newer = stored.pop(row)
            return {each: rivals.rule(stored[each], newer, context.settings) for each in stored}
        linked = touching(view.beliefs.graph, row, Relation.COMPATIBLE, *_DECLARED).values()
        return rivals.hearings(view, rivals.Statement.stored(view, row), linked, context.settings)

    def decide(view: View, findings: dict[int, Finding], provisional: bool) -> Change:
        if not (_is_live(view, row) and context.in_reach(view, [row])):
            return Change()
        statement = rivals.Statement.stored(view, row)
        plan = formation.rejudge(
            view, statement, findings, now=context.now(), final=not provisional
        )
        if others is None and not provisional and statement.vector is not None:
            plan.undone += view.beliefs.graph.out(row, Relation.UNJUDGED)
        event = MemoryRevised(view.id(row), Act.AUDIT, context.stamp(), *plan.links())
        return Change([Event(event)] if plan else [])

    return court.write(hear, decide)
