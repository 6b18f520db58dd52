"""A memory as a caller sees it, with the reason for its status in words."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

import numpy as np
from msgspec import structs

from doxa.core.enums import RECALLED, VERBATIM, Reason, Relation, Role, Status
from doxa.core.events import Content, MemoryAdded
from doxa.core.records.memory import Memory, Outdated
from doxa.core.right_of_way import give_way
from doxa.text.subjects import lead
from doxa.view.beliefs import Beliefs
from doxa.view.graph import Edge
from doxa.view.index_entry import code

if TYPE_CHECKING:
    from doxa.view.view import View

NOTE_SHOWN = 300  # characters of a refutation's reason; `why` has all of it
RIVALS_NAMED = 5

BECAUSE = {
    Reason.STATED: "it was declared so",
    Reason.KEY: "they have the same key",
    Reason.IDENTICAL: "the text is the same",
    Reason.REWORDED: "it is the same claim in other words",
    Reason.NEGATION: "one negates the other",
    Reason.OPPOSITE: "they say opposite things",
    Reason.VALUE: "they give one thing different values",
    Reason.HOLDER: "they give one role different holders",
    Reason.CHANGE: "one tells of a change to the other",
    Reason.EDIT: "they state one requirement differently",
    Reason.STANCE: "the judge finds that one makes the other untrue",
    Reason.GUESS: "they seem to give one thing different values",
    Reason.APPEAL: "an agent disputes the operator's correction",
    Reason.AMENDED: "a claim of it was amended",
}


def memory(view: "View", row: int, beliefs: Beliefs, lost: Mapping[int, list[Outdated]]) -> Memory:
    """`lost` has the marks of the anchors that are gone from the caller's checkout, by row."""
    give_way()
    added, content = view.stored(row)
    # Another process may have forgotten it since the index was loaded.
    status = Status.FORGOTTEN if content is None else beliefs.status(row)
    content, original = _refiled(view, row, content or Content(""), beliefs), beliefs.original(row)
    heir = beliefs.current(np.array([row]))[0] if status is Status.SUPERSEDED else None
    rivals = [view.id(rival) for rival in beliefs.rivals(original) if view.sees(rival)]
    projects = view.index.memories.project if beliefs.projects is None else beliefs.projects
    return Memory(
        id=added.id,
        text=content.text,
        status=status,
        reason=_tombstone(view, row)
        if status is Status.FORGOTTEN
        else _reason(view, original, beliefs, status, rivals) or content.reason,
        successor=view.id(heir) if heir is not None and view.sees(heir) else None,
        rivals=rivals,
        reinforces=view.id(original) if original != row and view.sees(original) else None,
        kind=added.kind,
        key=content.key,
        project=view.name(projects[row]),
        space=added.space,
        classification=added.classification,
        author=added.stamp.author,
        confidence=confidence(view, row, added, beliefs),
        at=added.at,
        recorded_at=added.stamp.time,
        expires=added.expires if _mortal(row, added, beliefs) else None,
        session=added.stamp.session,
        tags=list(content.tags),
        attributes=content.attributes,
        heading=content.heading,
        speaker=content.speaker,
        conversation=content.conversation,
        ref=content.ref,
        branch=content.branch,
        commit=content.commit,
        outdated=_with_lost(_outdated(view, original, beliefs), lost.get(original))
        if content.text
        else [],
        subject=None if added.kind in VERBATIM else _subject(content),
        said_by=_said_by(view, row, added, beliefs),
        unmerged=bool(
            content.branch and view.checkout and view.checkout.is_unmerged(view, original)
        ),
    )


def _refiled(view: "View", row: int, content: Content, beliefs: Beliefs) -> Content:
    """A statement that has moved is shown with the heading and the file that it has now."""
    graph = beliefs.graph
    if not (content.document and beliefs.table.support[row] and graph.out(row, Relation.RETIRED)):
        return content
    said = [each for each in beliefs.wordings(row) if not graph.out(each, Relation.RETIRED)]
    latest = next((c for c in map(view.content, reversed(said)) if c and c.document), content)
    return structs.replace(content, heading=latest.heading, page=latest.page, ref=latest.ref)


def _subject(content: Content) -> str | None:
    heading = None if content.text.startswith(content.heading or "") else content.heading
    return lead(content, heading)


def _said_by(
    view: "View", row: int, added: MemoryAdded, beliefs: Beliefs
) -> Literal["operator", "agent", "import", "capture"]:
    columns, operator = view.index.memories, code(Role.OPERATOR)
    for each in beliefs.wordings(row):
        if columns.role.item(each) == operator and not (
            columns.captured[each] or columns.imported[each]
        ):
            return "operator"
    return "capture" if added.captured else "import" if columns.imported[row] else "agent"


def confidence(view: "View", row: int, added: MemoryAdded, beliefs: Beliefs) -> float:
    gained = view.settings.reinforce_confidence * int(beliefs.table.support[row])
    return min(round(added.confidence + gained, 12), 1.0)


def dispute(view: "View", edge: Edge, other: int, beliefs: Beliefs) -> str:
    if edge.relation is Relation.OBJECTED:
        return _declared(view, edge, "Disputed")
    if edge.relation is Relation.REVIVES:
        return f"It repeats {view.mention(other)}. {refutation(view, other, beliefs)}"
    return f"It conflicts with {view.mention(other)}: {BECAUSE[edge.reason]}."


def refutation(view: "View", row: int, beliefs: Beliefs) -> str:
    if not view.sees(row):
        return "That was refuted."
    return _declared(view, beliefs.graph.out(row, Relation.REFUTED)[-1], "Refuted")


def _with_lost(corrected: list[Outdated], lost: list[Outdated] | None) -> list[Outdated]:
    """A claim that has a correction needs no word of its lost anchors."""
    if not lost:
        return corrected
    others = [
        each
        for each in lost
        if all(not c.start <= each.start < c.start + len(c.text) for c in corrected)
    ]
    return sorted([*corrected, *others], key=lambda each: each.start)


def _outdated(view: "View", row: int, beliefs: Beliefs) -> list[Outdated]:
    """Each claim once, with its latest correction."""
    if not (edges := beliefs.outdated(row)):
        return []
    latest = {edge.claim: edge for edge in edges if edge.claim}
    text, found = (view.content(row) or Content("")).text, []
    for (start, end), edge in sorted(latest.items()):
        by = beliefs.correction(edge)
        gone = view.beliefs.status(by) is Status.FORGOTTEN
        named = "a memory that was forgotten" if gone else view.mention(by)
        by_id = view.id(by) if view.sees(by) and not gone else None
        reason = f"Outdated by {named}: {BECAUSE[edge.reason]}."
        found.append(Outdated(text[start:end], by_id, reason, start))
    return [each for each in found if each.text]


def _reason(
    view: "View", row: int, beliefs: Beliefs, status: Status, rivals: list[str]
) -> str | None:
    match status:
        case Status.ACTIVE:
            return (
                f"In its project, it overrides {', '.join(rivals[-RIVALS_NAMED:])}."
                if rivals
                else None
            )
        case Status.REFUTED:
            return refutation(view, row, beliefs)
        case Status.SUPERSEDED:
            edge = beliefs.graph.into(row, Relation.SUPERSEDES)[-1]
            return f"Superseded by {view.mention(edge.source)}: {BECAUSE[edge.reason]}."
        case Status.CONTESTED:
            edges = list(beliefs.derived.disputes(row).items())[-RIVALS_NAMED:]
            return " ".join(dispute(view, edge, other, beliefs) for edge, other in edges)
        case Status.DOUBTED if not beliefs.derived.doubts(row):
            formed = beliefs.derived.fallen_traces(row)[-1]
            return f"It gave rise to {view.mention(formed)}, which {_fate(view, formed, beliefs)}."
        case Status.STAGED if beliefs.graph.out(row, Relation.PROPOSED):
            return "It is a proposal, until the operator adopts it."
        case Status.DOUBTED | Status.UNSUPPORTED:
            fallen = beliefs.derived.doubts(row)
            # Of its fallen premises, one that was shown false says the most.
            premise = min(fallen, key=lambda premise: bool(beliefs.table.grounded[premise]))
            return f"It rests on {view.mention(premise)}, which {_fate(view, premise, beliefs)}."
        case Status.EXPIRED if beliefs.graph.out(row, Relation.RETIRED):
            return "The file that it came from no longer says it."
        case Status.QUARANTINED:
            return "It came with no classification, and waits for the operator to accept it."
    return None


def _tombstone(view: "View", row: int) -> str | None:
    for edge in view.beliefs.graph.out(row, Relation.FORGOTTEN)[:1]:
        approvers = getattr(view.event(edge.since).structure, "approved_by", ())
        approval = f", with the approval of {', '.join(approvers)}," if approvers else ""
        return _declared(view, edge, f"Forgotten{approval}")
    return None


def _mortal(row: int, added: MemoryAdded, beliefs: Beliefs) -> bool:
    if added.captured:
        return bool(beliefs.table.staged[row])
    return added.expires is not None and not beliefs.graph.out(row, Relation.KEPT)


def _fate(view: "View", row: int, beliefs: Beliefs) -> str:
    status = beliefs.status(row)
    if status is Status.SUPERSEDED:
        return f"was superseded by {view.mention(beliefs.table['heir'][row])}"
    if status in RECALLED and (edges := beliefs.outdated(row)):
        return f"was outdated, at least in part, by {view.mention(edges[-1].source)}"
    return "has lost its support" if status is Status.UNSUPPORTED else f"was {status}"


def _declared(view: "View", edge: Edge, act: str) -> str:
    event = view.event(edge.since)
    stamp, note = event.structure.stamp, event.content.text if event.content else ""
    note = note if len(note) <= NOTE_SHOWN else note[: NOTE_SHOWN - 1] + "…"
    return f"{act} by {stamp.author} on {stamp.time:%Y-%m-%d}" + (f": {note}" if note else ".")
