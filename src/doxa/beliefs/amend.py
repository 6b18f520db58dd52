"""The verbs `amend` and `correct`: replace part or all of a memory's text, and keep the rest."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from doxa.beliefs.draft import Amended, Draft
from doxa.beliefs.learner import Learner
from doxa.beliefs.rules.available_actions import offers
from doxa.core import checks
from doxa.core.enums import Relation, Status
from doxa.core.errors import InputError
from doxa.core.events import Content
from doxa.core.records.memory import Learned, Memory
from doxa.engine.context import Context
from doxa.engine.get_and_list import find
from doxa.engine.mask_secrets import masked
from doxa.engine.rules.link_changes import check_sight
from doxa.text.claims import Claim, Span, claims
from doxa.view.cascade import justifications
from doxa.view.graph import touching
from doxa.view.view import View

_CARRIED = Relation.REFINES, Relation.SUPPORTS, Relation.ANSWERS, Relation.FORMED_FROM


def amend(context: Context, memory_id: str, old: str, new: str, mask: bool) -> Learned:
    """The amended text is a new memory, which supersedes the old one."""
    old, new = checks.text(old, "old"), checks.optional(new, "new", checks.MAX_TEXT) or ""
    memory, draft = context.read(partial(_draft, context, memory_id, old, new, mask))
    [learned] = Learner(context, memory.project, memory.space).learn([draft])
    return learned


def correct(context: Context, memory_id: str, text: str) -> Learned:
    """The new text is judged like any other, and rests on the successors of fallen premises."""
    text = checks.text(text)

    def drafted(view: View) -> tuple[Memory, Draft]:
        row, memory = _revisable(context, view, memory_id, "correct")
        links = carried_links(view, row, keeps_claims=False)
        links.pop(Relation.FORMED_FROM, None)
        for relation in links.keys() & {Relation.DEPENDS_ON, Relation.REFINES}:
            heirs = view.beliefs.current(
                np.array([view.row(each) for each in links[relation]], int)
            )
            links[relation] = [view.id(e) for e in heirs if not view.beliefs.derived.fall(int(e))]
        links = {relation: ids for relation, ids in links.items() if ids}
        draft = _next_version(
            context, view, row, text, links | {Relation.SUPERSEDES: [memory.id]}, True
        )
        return memory, draft if memory.at != memory.recorded_at else replace(draft, at=None)

    memory, draft = context.read(drafted)
    [learned] = Learner(context, memory.project, memory.space).learn([draft])
    return learned


def _draft(
    context: Context, memory_id: str, old: str, new: str, mask: bool, view: View
) -> tuple[Memory, Draft]:
    row, memory = _revisable(context, view, memory_id, "amend")
    draft = _next_version(
        context, view, row, _replaced(memory, _locate(memory, old), new), {}, mask
    )
    kept = {claim.text for claim in claims(memory.text)}
    keeps_claims = any(claim.text in kept for claim in claims(draft.content.text))
    # With its key, it goes on competing with whatever else claims that key.
    links = carried_links(view, row, keeps_claims=keeps_claims or memory.key is not None)
    return memory, replace(draft, links=links, amended=changes(memory, draft.content))


def changes(memory: Memory, edited: Content) -> Amended:
    """What a new version of a memory says that the memory does not."""
    before = {claim.text for claim in claims(memory.text)}
    changed = [claim for claim in claims(edited.text) if claim.text not in before]
    return Amended(memory.id, _as_content(edited, changed, memory))


def _revisable(context: Context, view: View, memory_id: str, verb: str) -> tuple[int, Memory]:
    row = view.beliefs.original(find(view, memory_id, context.caller))
    memory = view.memory(row)
    if verb not in offers(memory):
        raise InputError(
            f"{memory.id} is {memory.status}, of the kind {memory.kind}, and only a current belief "
            f"can be {verb}ed. {memory.reason or 'Learn what is true instead.'}"
        )
    return row, memory


def _next_version(
    context: Context, view: View, row: int, text: str, links: dict[Relation, list[str]], mask: bool
) -> Draft:
    memory = view.memory(row)
    # It is no longer what a file or an archive said, so neither may take it for its own.
    unfiled = dict.fromkeys(("fingerprint", "document", "place", "archived"))
    content = structs.replace(view.content(row) or Content(""), text=text, **unfiled)
    if checkout := context.checkout_of(memory.project):  # it is learned here, whatever its origin
        anchors = checkout.carried_anchors(view, row, text)
        content = structs.replace(content, branch=None, commit=None, fork=None, anchors=anchors)
    content, notices = masked(content) if mask else (content, [])
    expires = None if memory.status is Status.STAGED else memory.expires
    kept = memory.kind, memory.confidence, memory.at, links, expires
    return Draft(content, *kept, notices, classification=memory.classification)


def _locate(memory: Memory, old: str) -> Span:
    """Line breaks are shown as spaces in many places, so white space matches any other."""
    pattern = re.compile(r"\s+".join(map(re.escape, old.split())))
    if not (first := pattern.search(memory.text)):
        raise InputError(
            f"{memory.id} does not hold {checks.shown(old)}. Give old exactly as it stands there."
        )
    if pattern.search(memory.text, first.start() + 1):
        raise InputError(
            f"{memory.id} holds {checks.shown(old)} more than once. Add the words around it."
        )
    return first.span()


def _replaced(memory: Memory, span: Span, new: str) -> str:
    before, after = memory.text[: span[0]], memory.text[span[1] :]
    if not new:  # a list item goes with its marker and its line
        lead = re.search(r"(?:^|\n)[ \t]*(?:[-*+•]|\d{1,3}[.)])?[ \t]*\Z", before[-40:])
        whole_line = lead and after[:1] in "\r\n"
        before = before.removesuffix(lead[0]) if lead and whole_line else before
        after = after.lstrip(" ") if before[-1:].isspace() else after
    text = (before + new.strip() + after).strip()
    if not text:
        raise InputError(f"Nothing of {memory.id} would be left. Refute it instead.")
    if text == memory.text.strip():
        raise InputError("old and new are the same, so there is nothing to amend.")
    return checks.text(text)


def _as_content(whole: Content, changed: list[Claim], before: Memory) -> Content | None:
    """Under the opening that gives their subject, unless that would say again what is outdated."""
    if not changed:
        return None
    first = changed[0]
    if any(" ".join(each.text.split()).startswith(first.context) for each in before.outdated):
        first = first._replace(context="")
    text, heading = " ".join(claim.text for claim in changed), first.under(whole.heading).context
    return Content(text, attributes=whole.attributes, heading=heading or None, page=whole.page)


def carried_links(view: View, row: int, *, keeps_claims: bool) -> dict[Relation, list[str]]:
    """Those of a memory's next version. A dispute goes on for as long as any old claim does."""
    beliefs, graph = view.beliefs, view.beliefs.graph
    whole = [
        each for each in justifications(graph, row) if not any(map(beliefs.derived.fall, each))
    ]
    rows = {relation: [edge.target for edge in graph.out(row, relation)] for relation in _CARRIED}
    rows[Relation.DEPENDS_ON] = [] if [] in whole else (whole or justifications(graph, row))[-1]
    if keeps_claims:
        rows[Relation.COMPATIBLE] = list(touching(graph, row, Relation.COMPATIBLE).values())
        rows[Relation.CONTRADICTS] = beliefs.rivals(row)
    return {
        relation: [view.id(each) for each in others if _may_link(view, row, each)]
        for relation, others in rows.items()
        if others
    }


def _may_link(view: View, row: int, other: int) -> bool:
    with suppress(InputError):
        check_sight(view, view.index.memories.project[row], view.added(row).space, other)
        return True
    return False
