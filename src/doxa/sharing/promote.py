"""Copy a memory into another space, or lower its tier for one way out."""

from dataclasses import replace
from datetime import datetime

import msgspec

from doxa.beliefs.draft import Draft, Origin
from doxa.beliefs.learner import Learner
from doxa.core import checks
from doxa.core.enums import (
    ANONYMOUS,
    RECALLED,
    Classification,
    Ending,
    Kind,
    Outcome,
    Relation,
    Space,
    Status,
    Surface,
)
from doxa.core.errors import AccessError, InputError
from doxa.core.events import Content, Declassified, Event, PolicyEnded, new_id
from doxa.core.records.memory import Caller, Learned, Moment
from doxa.core.records.spaces import Declassification
from doxa.engine import policy_records
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.get_and_list import find
from doxa.engine.mask_secrets import masked
from doxa.engine.rules.space_policy import check_replication, lowerings
from doxa.view.policies import Filed
from doxa.view.view import View

_RECOGNITION = "fingerprint", "archived", "document", "place"
_ORIGIN = "speaker", "conversation", "ref", "branch", "commit", "fork", "anchors", "correlation"


def promote(context: Context, memory_id: str, to: str, reason: str | None) -> Learned:
    """The copy is judged where it arrives. Promoting again gives the same copy."""
    target, why = checks.word(to, Space), policy_records.reasoned(reason)

    def prepare(view: View) -> tuple[Draft, str | None] | Learned:
        access, row = context.access(view), _standing(view, memory_id, context.caller, "promoted")
        memory = view.memory(row)
        if memory.space is target:
            raise InputError(f"{memory.id} is in the {target} space already.")
        access.check_reading([target])
        if access.rights and Space.CRISIS in (memory.space, target):
            raise AccessError("Only the operator promotes into or out of the crisis space.")
        access.need_operator(
            "Promotion", (memory.space, target), afresh=not access.reaches(memory.project)
        )
        for edge in view.beliefs.graph.out(row, Relation.PROMOTED_TO):
            copy = view.memory(view.beliefs.original(edge.target))
            if copy.space is target and copy.status in RECALLED and view.sees(edge.target):
                told = [f"It was promoted already, as {copy.id}."]
                return Learned(
                    **vars(copy),
                    outcome=Outcome.REINFORCED,
                    related=[],
                    affected=[],
                    similar=[],
                    reinforcement=None,
                    notices=told,
                )
        anonymise = context.settings.spaces.of(target).anonymise
        return _copy(
            view, row, target, why.text if why else None, anonymise=anonymise
        ), memory.project

    prepared = context.read(prepare)
    if isinstance(prepared, Learned):
        return prepared
    [learned] = Learner(context.unguarded(), prepared[1], target).learn([prepared[0]])

    def within_sight(view: View) -> Learned:
        related, affected = (
            list(view.memories(view.row(each.id) or 0 for each in memories).values())
            for memories in (learned.related, learned.affected)
        )
        return replace(learned, related=related, affected=affected)

    return context.read(within_sight)


def declassify(
    context: Context,
    memory_id: str,
    surface: str,
    topic: str,
    expires: Moment | None,
    reason: str | None,
) -> Declassification:
    way, topic = checks.word(surface, Surface), checks.name(topic, "topic")
    until, why, fact_id = (
        policy_records.expiry(context, expires),
        policy_records.reasoned(reason),
        new_id(),
    )
    if way in (Surface.DATABASE, Surface.SYNC):
        place = "database" if way is Surface.DATABASE else "sync location"
        raise InputError(f"A {place} holds only encrypted data. Name export, publish or archive.")

    def decide(view: View) -> Change:
        row, stamp = (
            _standing(view, memory_id, context.caller, "declassified"),
            context.stamp_in(None),
        )
        added, access = view.added(row), context.access(view)
        check_replication(context.settings, added.space, way)
        chain = lowerings(view, row, way, topic, stamp.time)
        was = chain[-1].becomes if chain else added.classification
        if was is Classification.PUBLIC:
            raise InputError(f"For {way} on that topic, {added.id} is public already.")
        # Repeated, a remembered approval would take a personal memory all the way down.
        access.need_operator(
            "Declassification",
            [added.space],
            afresh=bool(chain)
            or added.space is Space.CRISIS
            or not access.reaches(view.memory(row).project),
        )
        becomes = list(Classification)[was.rank - 1]
        return Change(
            [Event(Declassified(fact_id, added.id, stamp, way, topic, was, becomes, until), why)]
        )

    context.write(decide)
    return context.read(lambda view: _described(view, _fact(view, fact_id), context.now()))


def declassifications(context: Context) -> list[Declassification]:
    now = context.now()
    return context.read(
        lambda view: [_described(view, f, now) for f in view.policies.all(Declassified)]
    )


def revoke(context: Context, fact_id: str) -> Declassification:
    def decide(view: View) -> Change:
        filed = _fact(view, fact_id)
        ended = PolicyEnded(filed.policy.id, Ending.REVOKED, context.stamp_in(None))
        return Change([] if filed.ending else [Event(ended)])

    context.write(decide)
    return context.read(lambda view: _described(view, _fact(view, fact_id), context.now()))


def anonymised(content: Content) -> Content:
    return msgspec.structs.replace(content, **dict.fromkeys(_ORIGIN))


def _standing(view: View, memory_id: str, caller: Caller, done: str) -> int:
    row = view.beliefs.original(find(view, memory_id, caller))
    memory = view.memory(find(view, view.id(row)))
    if memory.status not in RECALLED:
        raise InputError(f"{memory.id} is {memory.status}, so it cannot be {done}.")
    if memory.kind in (Kind.NOTE, Kind.CONSTITUTION):
        raise InputError(f"A {memory.kind} cannot be {done}. Learn what it says instead.")
    return row


def _copy(view: View, row: int, target: Space, reason: str | None, *, anonymise: bool) -> Draft:
    added, memory = view.added(row), view.memory(row)
    content = msgspec.structs.replace(
        view.content(row) or Content(""), **dict.fromkeys(_RECOGNITION)
    )
    content, notices = anonymised(content) if anonymise else content, list[str]()
    if target.classification is not Classification.PERSONAL and not content.artifact:
        content, notices = masked(content)  # its author may have opted out
    if view.beliefs.graph.out(row, Relation.DEPENDS_ON):
        notices.append("Its premises stay behind, so the copy stands without them.")
    if memory.status in (Status.CONTESTED, Status.DOUBTED):
        notices.append(f"{memory.id} is {memory.status}, and its copy does not show that.")
    author = Caller(ANONYMOUS if anonymise else memory.author, added.stamp.role)
    origin = Origin(author, None if anonymise else memory.session, memory.id, reason)
    tier = min(added.classification, target.classification, key=lambda tier: tier.rank)
    expires = None if added.captured else memory.expires
    return Draft(
        content,
        added.kind,
        memory.confidence,
        added.at,
        {},
        expires,
        notices,
        classification=tier,
        origin=origin,
    )


def _fact(view: View, fact_id: str) -> Filed[Declassified]:
    return policy_records.find(view, Declassified, fact_id, "declassification")


def _described(view: View, filed: Filed[Declassified], now: datetime) -> Declassification:
    fact = filed.policy
    return Declassification(
        id=fact.id,
        memory=fact.subject,
        surface=fact.surface,
        topic=fact.topic,
        was=fact.was,
        becomes=fact.becomes,
        mode="standing" if fact.expires else "once",
        expires=fact.expires,
        issuer=fact.stamp.author,
        reason=policy_records.words_at(view, filed.position),
        state=policy_records.state(filed, fact.expires, now),
    )
