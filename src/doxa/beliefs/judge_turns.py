"""Let a person's later turn outdate what they said before, with the trained judge."""

from collections.abc import Sequence
from functools import partial

from doxa.beliefs.rules import turn_claims
from doxa.beliefs.rules.judge.by_claim import is_likely
from doxa.beliefs.rules.judge.shortlist import Passage, counterparts, premise, prior
from doxa.beliefs.rules.judge.verdicts import CONTRADICTION, Pair
from doxa.beliefs.rules.turn_claims import EarlierClaim
from doxa.beliefs.stance_loop import weigh
from doxa.core.enums import RECALLED, Act, Relation
from doxa.core.errors import ModelError
from doxa.core.events import Event, MemoryRevised
from doxa.core.progress import Report, silent
from doxa.engine import embed
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.rules.link_changes import LinkChanges
from doxa.models.stance import is_absent, judges_claims
from doxa.text.claims import Claim
from doxa.view.table import Array
from doxa.view.view import View

FADING = 0.5  # closeness says less in talk than in notes, so a low place counts for less
WARY = 0.2  # times the odds, so that nine in ten look-alikes stand in the chats that calibrate
KEPT = 20_000  # vectors of claims, during one call


def judge_new_turns(context: Context, ids: Sequence[str]) -> list[str]:
    """Those of these that wait, unless they are too many for one call. Returns notices."""
    if not can_judge_turns(context):
        return []

    def due(view: View) -> list[int]:
        rows = {row for row in map(view.row, ids) if row is not None}
        return turn_claims.waiting_turns(view, sorted(rows))

    if len(rows := context.read(due)) > context.settings.judge_turns:
        return ["What these turns outdate is found by `doxa audit`, since they are many."]
    return judge_turns(context, rows)[1]


def can_judge_turns(context: Context) -> bool:
    is_trained = judges_claims(context.stance) and not is_absent(context.stance)
    return is_trained and bool(context.settings.judge_model_pairs)


def judge_turns(
    context: Context, rows: Sequence[int], report: Report = silent
) -> tuple[list[int], list[str]]:
    """In order. Returns the rows that were marked, and a notice if a model was missing."""
    marked, vectors, quiet = list[int](), dict[str, Array](), list[int]()
    for done, row in enumerate(rows, 1):
        try:
            outdated = _outdated_by(context, row, vectors)
        except ModelError as error:
            return marked, embed.degraded(f"The turns wait for `doxa audit`. {error}")
        quiet.append(row)
        if outdated or done == len(rows) or len(quiet) == 50:
            marked += context.write(partial(_record, context, quiet, outdated)).result or ()
            quiet = []
        report(done, len(rows))
    return list(dict.fromkeys(marked)), []


def _outdated_by(context: Context, row: int, vectors: dict[str, Array]) -> list[EarlierClaim]:
    if not (asked := shortlist(context, row, vectors)):
        return []
    chances = weigh(context.stance, list(asked.values()), turns=True)[:, CONTRADICTION]
    return [
        old
        for rank, (old, chance) in enumerate(zip(asked, chances, strict=True))
        if is_likely(chance, WARY * prior(rank) ** FADING, context.settings.outdated_chance)
    ]


def shortlist(context: Context, row: int, vectors: dict[str, Array]) -> dict[EarlierClaim, Pair]:
    """The earlier claims to read beside a turn, the likeliest first, as the model is shown them."""

    def alone(cut: Sequence[Claim]) -> list[Passage]:
        """A change in passing is lost in its turn's vector, so each claim gets one."""
        if len(vectors) > KEPT:
            vectors.clear()
        if new := list({each.text for each in cut} - vectors.keys()):
            vectors.update(zip(new, embed.units(context.embedder, new), strict=True))
        return [Passage([each], vectors[each.text]) for each in cut]

    if not (own := context.read(lambda view: turn_claims.own_claims(view, row))):
        return {}
    said, whole = alone(own), Passage(own, None)
    near, rare = context.read(lambda view: turn_claims.earlier_claims(view, row, said))
    scores = {
        old: turn_claims.promise(said, passage, rare)[0]
        for old, passage in zip(near, alone([each.claim for each in near]), strict=True)
    }
    # There is no floor: "Upgraded to Pro" lies far from "I'm on the Basic plan".
    count = turn_claims.WIDENED * context.settings.judge_claims
    text = " ".join(each.text for each in own)
    return {
        old: (premise(text, counterparts(whole, old.claim, rare)), old.claim.in_context)
        for old in sorted(near, key=lambda each: -scores[each])[:count]
    }


def _record(
    context: Context, rows: list[int], outdated: list[EarlierClaim], view: View
) -> Change[list[int]]:
    """All these have been read, and the last of them outdates those claims."""
    plan, graph = LinkChanges(view), view.beliefs.graph
    live = [row for row in context.in_reach(view, rows) if view.beliefs.status(row) in RECALLED]
    for row in (row for row in live if not graph.out(row, Relation.JUDGED)):
        plan.mark(row, Relation.JUDGED)
    for old in outdated if rows[-1] in live else ():
        turn_claims.outdate(plan, rows[-1], old)
    if not plan:
        return Change()
    event = MemoryRevised(view.id(live[-1]), Act.AUDIT, context.stamp(), *plan.links())
    marked = [edge.target for edge in plan.made if edge.relation is Relation.OUTDATES]
    return Change([Event(event)], result=marked)
