"""The verb `amend`: replace one claim of a memory, and keep the rest."""

import re
from contextlib import suppress
from functools import partial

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


def _draft(
    context: Context, memory_id: str, old: str, new: str, mask: bool, view: View
) -> tuple[Memory, Draft]:
    row = view.beliefs.original(find(view, memory_id, context.caller))
    memory, content = view.memory(row), view.content(row)
    if content is None or "amend" not in offers(memory):
        raise InputError(
            f"{memory.id} is {memory.status}, of the kind {memory.kind}, and only a current belief "
            f"can be amended. {memory.reason or 'Learn what is true instead.'}"
        )
    text = _replaced(memory, _locate(memory, old), new)
    # It is no longer what a file or an archive said, so neither may take it for its own.
    unfiled = dict.fromkeys(("fingerprint", "document", "place", "archived"))
    content = structs.replace(content, text=text, **unfiled)
    content, notices = masked(content) if mask else (content, [])
    before, cut = {claim.text for claim in claims(memory.text)}, claims(content.text)
    changed = [claim for claim in cut if claim.text not in before]
    draft = Draft(
        content,
        memory.kind,
        memory.confidence,
        memory.at,
        _links(view, row, keeps_claims=len(changed) < len(cut)),
        None if memory.status is Status.STAGED else memory.expires,
        notices,
        classification=memory.classification,
        amended=Amended(memory.id, _as_content(content, changed, memory)),
    )
    return memory, draft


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
    return Content(text, attributes=whole.attributes, heading=heading or None)


def _links(view: View, row: int, *, keeps_claims: bool) -> dict[Relation, list[str]]:
    """A dispute names no claim, so it goes on for as long as any of the old claims does."""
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
