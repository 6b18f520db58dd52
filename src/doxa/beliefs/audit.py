"""Judge what could not be judged when it was written."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from doxa.beliefs.judge_turns import can_judge_turns, judge_turns
from doxa.beliefs.rules import outcome, rivals
from doxa.beliefs.rules.candidate import Candidate
from doxa.beliefs.rules.compare import WINDOW, CompareOptions, compare
from doxa.beliefs.rules.judge import Comparison, Judgement
from doxa.beliefs.rules.turn_claims import waiting_turns
from doxa.beliefs.stance_loop import StanceLoop
from doxa.core.enums import CLAIMS, DECLARED, RECALLED, VERBATIM, Act, Kind, Reason, Relation
from doxa.core.events import Event, MemoryRevised
from doxa.core.progress import Report
from doxa.core.records.memory import Audited
from doxa.engine import embed
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.rules.filters import Selection, wanted
from doxa.models.stance import StanceModel, is_absent, judges_claims
from doxa.view.graph import touching
from doxa.view.index_entry import label
from doxa.view.view import View

TURNS = 500  # in one audit
SWEPT = 2000  # claims in one audit
_DECLARED = Relation.DEPENDS_ON, Relation.REFINES, Relation.SUPPORTS, Relation.ANSWERS


def audit(context: Context, everything: bool, report: Report) -> Audited:
    def due(view: View) -> list[int]:
        if not everything:
            return waiting(view, context.stance)
        kinds = tuple(kind for kind in Kind if kind not in VERBATIM)
        return [
            int(row)
            for row in np.flatnonzero(wanted(view, Selection(all_projects=True, kinds=kinds)))
        ]

    notices = embed.try_embed_all(context)
    alike, swept = context.read(lambda view: _sweep(view, everything))
    rows, position = context.read(lambda view: (due(view), view.position))
    if (notices or is_absent(context.stance)) and not everything:
        # With a model still missing, only what is new since the last such audit can change.
        seen = context.read(lambda view: _seen_without_models(view, embeds=not notices))
        rows = [row for row in rows if row not in seen]
        alike = {row: others for row, others in alike.items() if row not in seen}
    audited = judge_again(context, rows, report, alike)
    if notices or audited.notices:
        context.read(lambda view: view.tallies.set_ruled(position, embedded=not notices))
    if not audited.notices:
        context.read(lambda view: view.tallies.set_swept(swept))
    left = context.read(lambda view: _claims_from(view, swept))
    notices += audited.notices
    if can_judge_turns(context) and not notices:
        audited, notices = _with_turns(context, audited, everything, report)
    if left:
        notices.append(
            f"One audit searches {SWEPT:,} claims for hidden disagreement, which leaves "
            f"{len(left):,}. Audit again, or audit everything."
        )
    return replace(
        audited,
        waiting=len({*left, *context.read(lambda view: waiting(view, context.stance))}),
        notices=notices,
    )


def _with_turns(
    context: Context, audited: Audited, everything: bool, report: Report
) -> tuple[Audited, list[str]]:
    waiting = context.read(waiting_turns)
    rows = waiting if everything else waiting[:TURNS]
    marked, notices = judge_turns(context, rows, report)
    if left := len(waiting) - len(rows):
        notices.append(
            f"{left:,} turns still wait for the judge. Audit again, or audit everything."
        )
    changed = [*audited.changed, *context.read(lambda view: view.memories(marked)).values()]
    return replace(audited, judged=audited.judged + len(rows), changed=changed), notices


def _seen_without_models(view: View, *, embeds: bool) -> set[int]:
    """The rows that an audit has judged with no more than there is now, and not marked since."""
    position = view.tallies.ruled(embedded=embeds)
    marks = view.links(view.position).all(Relation.UNJUDGED)
    older = np.flatnonzero(view.index.memories.position <= position).tolist()
    return set(older) - {edge.source for edge in marks if edge.since > position}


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
    stance_loop, written = StanceLoop(context, sys.maxsize), list[range]()
    cases = [*((row, None) for row in rows), *(alike or {}).items()]
    ahead = np.array(rows, int)
    for done, (row, others) in enumerate(cases, 1):
        if others is None:
            written += _judge_in_full(context, stance_loop, row, ahead[ahead > row].tolist())
        else:
            options = CompareOptions(stance_loop.trained, required=others, start=None)
            written.append(_judge(context, stance_loop, row, options, last=False))
        report(done, len(cases))

    def sum_up(view: View) -> Audited:
        changed = {row for positions in written for row in view.changed_in(positions)}
        links = view.links(view.position)
        marks = (each for span in written for each in links.changed_in(span, Relation.OUTDATES))
        changed |= {edge.target for edge, _ in marks}
        changed |= {row for row in rows if view.beliefs.original(row) != row}
        nominated = sum(map(len, (alike or {}).values()))
        memories = [view.memory(row) for row in sorted(changed)]
        return Audited(len(rows), memories, len(unjudged(view)), stance_loop.notices, nominated)

    return context.read(sum_up)


def unjudged(view: View) -> list[int]:
    marked = {edge.source for edge in view.links(view.position).all(Relation.UNJUDGED)}
    return sorted(row for row in marked if _is_live(view, row))


def waiting(view: View, stance: StanceModel) -> list[int]:
    """The unjudged and, given the trained judge, the claims that were stored without it."""
    trained = judges_claims(stance) and not is_absent(stance)
    unseen = rivals.is_claim(view) & ~view.index.memories.judged & view.in_sight & trained
    seen = {edge.source for edge in view.links(view.position).all(Relation.JUDGED)}
    return sorted(set(np.flatnonzero(unseen).tolist()) - seen | set(unjudged(view)))


def _is_live(view: View, row: int) -> bool:
    return view.beliefs.original(row) == row and view.beliefs.status(row) in RECALLED


def _from_same_files(view: View, row: int) -> list[int]:
    """The memories that a file states beside this one, also as a repeat of another's words."""
    said = filter(None, map(view.content, view.beliefs.wordings(row)))
    files = [label("document", each.document) for each in said if each.document]
    rows = {int(each) for held in view.index.holders(files) for each in held}
    return list(rows | set(map(view.beliefs.original, rows)))


def _judge_in_full(
    context: Context, stance_loop: StanceLoop, row: int, ahead: list[int]
) -> list[range]:
    """A part at a time, if it is long. The rows `ahead` will meet it when their turn comes."""
    count = context.read(lambda view: int(view.index.memories.passages[row]))
    return [
        _judge(
            context,
            stance_loop,
            row,
            CompareOptions(stance_loop.trained, ahead, start=start),
            start + WINDOW >= count,
        )
        for start in range(0, count, WINDOW)
    ]


def _judge(
    context: Context, stance_loop: StanceLoop, row: int, options: CompareOptions, last: bool
) -> range:
    whole = last and options.start == 0  # only then is all in view that a link could rest on

    def compare_with_rivals(view: View) -> dict[int, Comparison]:
        if not _is_live(view, row):
            return {}
        graph = view.beliefs.graph
        settled = touching(graph, row, Relation.COMPATIBLE, *_DECLARED).values()
        linked = touching(graph, row, *outcome.REVISABLE).values() if whole else ()
        passed, required = [*options.passed_over, *settled], [*options.required, *linked]
        statement = Candidate.stored(view, row)
        passed += _from_same_files(view, row)  # a file is never judged against itself
        return compare(view, statement, replace(options, passed_over=passed, required=required))

    def decide(view: View, judgements: dict[int, Judgement], provisional: bool) -> Change:
        if not (_is_live(view, row) and context.in_reach(view, [row])):
            return Change()
        statement, graph = Candidate.stored(view, row), view.beliefs.graph
        reasons = set(Reason) - DECLARED if stance_loop.trained else {Reason.GUESS}
        overruled = reasons if whole and not provisional else ()
        plan = outcome.rejudge(view, statement, judgements, now=context.now(), overruled=overruled)
        if last and not (provisional or stance_loop.notices):
            if statement.vectors is not None:
                plan.undone += graph.out(row, Relation.UNJUDGED)
            seen = view.added(row).judged or graph.out(row, Relation.JUDGED)
            if stance_loop.trained and statement.kind in CLAIMS and not seen:
                plan.mark(row, Relation.JUDGED)
        event = MemoryRevised(view.id(row), Act.AUDIT, context.stamp(), *plan.links())
        return Change([Event(event)] if plan else [])

    return stance_loop.write(compare_with_rivals, decide).positions
