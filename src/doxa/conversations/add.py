"""The verb `add`: store chat messages once, and have facts formed from them."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from doxa.beliefs.judge_turns import judge_new_turns
from doxa.conversations import form_facts
from doxa.conversations.rules.messages import MAX_MESSAGES, turn_of
from doxa.conversations.rules.resent import fingerprint, stored_rows
from doxa.conversations.unread import BACKLOG, waiting
from doxa.core import checks
from doxa.core.enums import Kind, Relation, Space, Status
from doxa.core.errors import InputError
from doxa.core.events import Content, Event, Link, MemoryAdded, new_id
from doxa.core.records.conversations import Added
from doxa.core.records.memory import Moment, Sifted
from doxa.engine import embed
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.sessions.ingest import TurnDraft, draft
from doxa.view.view import View

MAX_TOTAL = 10 * checks.MAX_TEXT  # characters that one call keeps, in one transaction


def add(
    context: Context,
    messages: object,
    conversation: str | None,
    project: str | None,
    space: str,
    at: Moment | None,
    *,
    form: bool,
    wait: bool,
    mask: bool,
) -> Added:
    """Every message is checked before any is stored. Without `wait`, no model is run."""
    scope = checks.project(project), checks.word(space, Space)
    when = None if at is None else checks.moment(at, "at")
    drafts = _drafts(messages, checks.optional(conversation, "conversation"), mask)
    context.read(lambda view: context.access(view).check_writing(scope[1], scope[0]))
    contents = [
        replace(each.content, fingerprint=fingerprint(each.content)) for each in drafts if each
    ]
    stored = _store(context, contents, *scope, when, form=form, embeds=wait)
    notices = [notice for each in drafts if each for notice in each.notices] if stored.added else []
    facts = list[Sifted]()
    if wait and form:
        facts, told = form_facts.form_waiting(context, BACKLOG, also=stored.ids)
        notices += told
    elif wait:
        notices += judge_new_turns(context, stored.ids)
    in_order = iter(stored.ids)
    return Added(
        [next(in_order) if each else "" for each in drafts],
        *(stored.added, stored.known, stored.forgotten),
        facts,
        len(context.read(lambda view: waiting(view, context))),
        list(dict.fromkeys([*stored.notices, *notices])),
    )


def _drafts(messages: object, conversation: str | None, mask: bool) -> list[TurnDraft | None]:
    """One for each message, masked. None where nothing is kept."""
    if isinstance(messages, str):
        messages = {"role": "user", "content": messages}
    if isinstance(messages, dict) or hasattr(messages, "role"):
        messages = [messages]
    if not isinstance(messages, Iterable):
        raise InputError(f"The messages must be a list, not {checks.shown(messages)}.")
    turns, total = [], 0
    for number, message in enumerate(checks.several(messages, "messages", MAX_MESSAGES), 1):
        try:
            turns.append(turn := turn_of(message, conversation))
        except InputError as error:
            raise InputError(f"Message {number}: {error} No message was stored.") from None
        if (total := total + len(turn.text if turn else "")) > MAX_TOTAL:
            raise InputError(
                f"The messages hold more than {MAX_TOTAL:,} characters, which is the limit. "
                "Send fewer at once."
            )
    return [draft(turn, mask) if turn else None for turn in turns]


def _store(
    context: Context,
    contents: list[Content],
    project: str | None,
    space: Space,
    at: datetime | None,
    *,
    form: bool,
    embeds: bool,
) -> Added:
    """One write stores the new turns, and marks those of the user as still to be read."""
    if not contents:
        return Added([], 0, 0, 0, [], 0, [])

    def known(view: View) -> dict[int, int]:
        return stored_rows(view, contents, project, space, at or context.now())

    new = sorted(set(range(len(contents))) - set(context.read(known))) if embeds else []
    packed, notices = embed.embed_new(context.embedder, [contents[place] for place in new])
    vectors = dict(zip(new, packed, strict=False))

    def decide(view: View) -> Change[Added]:
        rows, stamp = known(view), context.stamp()  # again: another process may have stored them
        ids, events, with_events = [], list[Event](), dict[int, bytes]()
        for place, content in enumerate(contents):
            ids.append(turn_id := view.id(rows[place]) if place in rows else new_id())
            if place in rows:
                continue
            unread = form and content.speaker == "user"
            links = (Link(turn_id, Relation.UNFORMED, turn_id),) if unread else ()
            scope = space, space.classification, project
            added = MemoryAdded(turn_id, Kind.TURN, *scope, 1.0, at or stamp.time, stamp, links)
            with_events |= {len(events): vectors[place]} if place in vectors else {}
            events.append(Event(added, content))
        gone = sum(view.beliefs.status(row) is Status.FORGOTTEN for row in rows.values())
        told = ["Messages that had been forgotten were skipped."] if gone else []
        result = Added(ids, len(events), len(rows) - gone, gone, [], 0, [*notices, *told])
        return Change(events, with_events, result=result)

    return context.write(decide).result
