"""Distil notes and turns into staged traces."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from doxa.beliefs import learn
from doxa.beliefs.draft import TraceSource, drafted
from doxa.beliefs.rules.outcome import is_spent
from doxa.core import checks
from doxa.core.enums import RECALLED, Kind, Phase, Role
from doxa.core.errors import ExtractionError
from doxa.core.events import Event, SessionChanged
from doxa.core.records.memory import Caller, Formed, Sifted, Statement, Turn
from doxa.core.records.sessions import Slept
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.rules.earlier_turns import own_text
from doxa.sessions import notes
from doxa.sessions.gate_vectors import gate_vectors
from doxa.text import secrets
from doxa.text.english import ASSISTANTS, ROLES
from doxa.text.speakers import attribute
from doxa.text.spelling import with_apostrophes
from doxa.view.index_entry import code, label, wording
from doxa.view.view import View

SOURCES = 100  # notes and turns that a step of upkeep distils at most

Extractor: TypeAlias = Callable[[Turn], Iterable[Statement | str] | None]
"""Given a turn or a note, it returns what is worth remembering, in place of the gate."""

MOST_PER_SOURCE = 20  # traces from one message, the best first
REJECTED_SHOWN = 50


def sleep(
    context: Context,
    session: str,
    memories: Iterable[Statement | str] | None,
    handover: str | None,
    extractor: Extractor | None,
) -> Slept:
    """What the agent hands in is stored first, and the session ends, whatever happens after."""
    row = context.read(lambda view: notes.own(view, context, session))
    within = replace(context, session=row.id)
    if handover is not None:
        checks.text(handover, "handover note")
    learned = learn.learn_many(within, _unsaid(within, memories), row.project, "personal")
    notices = [notice for each in learned for notice in each.notices]
    if handover is not None and not _was_last_word(context, row.id, handover):
        notices += notes.note(
            within, handover, row.id, broadcast=False, handover=True, mask=True
        ).notices
    notes.change(context, row.id, Phase.ENDED)
    formed = distil(context, row.id, extractor)
    notices = list(dict.fromkeys([*notices, *formed.notices]))
    return Slept(**vars(replace(formed, notices=notices)), session=row.id, learned=learned)


def distil(
    context: Context, session: str, extractor: Extractor | None, most: int | None = None
) -> Formed:
    """Form traces from what sleep has not read yet, in the name of the session's author."""

    def unread(view: View) -> tuple[Caller, list[int], int]:
        row, columns = notes.find(view, session), view.index.memories
        read = 0 if extractor else row.distilled  # the gate may have got there first
        mine = (columns.session == label("session", row.id)) & (columns.position > read)
        mine &= view.in_sight
        turns = (columns.kind == code(Kind.TURN)) & columns.captured
        rows = np.flatnonzero(mine & (turns | (columns.kind == code(Kind.NOTE))))[:most]
        upto = int(columns.position[rows].max(initial=0))
        upto = upto if upto > row.distilled else 0
        return Caller(row.author, Role(row.role)), rows.tolist(), upto

    author, rows, upto = context.read(unread)
    as_author = (
        context
        if author.name == context.caller.name
        else replace(context, caller=author).unguarded()
    )
    formed = form(replace(as_author, session=session), rows, extractor)
    if upto:
        done = Event(SessionChanged(session, Phase.DISTILLED, context.stamp(), upto=upto))
        context.write(lambda view: Change([done]))
    return formed


def form(context: Context, rows: Sequence[int], extractor: Extractor | None) -> Formed:
    """Run again on the same sources, it forms only what is missing."""
    formed = Formed([], 0, [], 0, [])
    for row in rows:
        source = context.read(lambda view, row=row: _source(view, row))  # type: ignore[misc]
        if source is None:
            continue
        sifted = list(_extract(extractor, source) if extractor else _sift(context, source))
        passed = [statement for statement, each in sifted if statement]
        results = learn.learn_traces(context, source, passed)
        kept = [each for statement, each in sifted if statement]
        for result, each in zip(results, kept, strict=True):
            if result:
                formed.staged.append(
                    replace(each, id=result.id, outcome=result.outcome, text=result.text)
                )
                formed.notices.extend(n for n in result.notices if n not in formed.notices)
        rejected = [each for statement, each in sifted if not statement]
        formed.rejected.extend(rejected[: REJECTED_SHOWN - len(formed.rejected)])
        known, dropped = formed.known + results.count(None), formed.dropped + len(rejected)
        formed = replace(formed, known=known, dropped=dropped)
    return formed


def _source(view: View, row: int) -> TraceSource | None:
    if is_spent(view, row):
        return None
    memory = view.memory(row)
    trusted = (memory.speaker or "").casefold() not in ASSISTANTS
    own = own_text(view, row) if trusted and memory.kind is Kind.TURN else memory.text
    return TraceSource(memory, trusted, own)


def _sift(context: Context, source: TraceSource) -> Iterator[tuple[Statement | None, Sifted]]:
    memory = source.memory
    voice: Literal["person", "assistant", "note"] = "person" if source.trusted else "assistant"
    speaker = (memory.speaker or "user").strip()
    if speaker.casefold() in ("system", "tool", "developer"):
        return
    from doxa.sessions.rules.gate.scoring import sift  # its patterns are slow to compile

    embed = partial(gate_vectors, context.embedder)
    if memory.kind is Kind.NOTE:
        voice = "note"
    own = with_apostrophes(source.own) if voice == "person" else source.own
    candidates = sift(own, voice, embed)
    scores = sorted((each.score for each in candidates), reverse=True)[MOST_PER_SOURCE - 1 :][:1]
    least, count = max([context.settings.formation_min_score, *scores]), 0
    name = f"the {speaker.lower()}" if speaker.casefold() in ROLES else speaker
    for each in candidates:
        text = attribute(each.text, memory.author if memory.kind is Kind.NOTE else name)
        passed = each.score >= least and (count := count + 1) <= MOST_PER_SOURCE
        statement = Statement(text, kind=each.kind, confidence=min(each.score, 0.7))
        yield (
            statement if passed else None,
            Sifted(each.text[:300], round(each.score, 2), list(each.reasons), memory.id),
        )


def _extract(extractor: Extractor, source: TraceSource) -> Iterator[tuple[Statement, Sifted]]:
    memory = source.memory
    turn = Turn(
        memory.speaker or memory.author, memory.text, memory.at, memory.conversation, memory.ref
    )
    try:
        given = checks.several(extractor(turn), "statements", checks.MAX_LINKS)
        statements = [
            Statement(each, confidence=0.7) if isinstance(each, str) else each for each in given
        ]
        for statement in statements:
            drafted(statement)
    except Exception as error:
        raise ExtractionError(
            f"The extractor failed on {memory.id} ({type(error).__name__}). The notes and turns "
            "are stored: run this again to finish."
        ) from error
    for statement in statements:
        assert isinstance(statement, Statement)
        yield statement, Sifted(statement.text, 1.0, ["chosen by the extractor"], memory.id)


def _unsaid(context: Context, memories: Iterable[Statement | str] | None) -> list[Any]:
    """Without what this session has stated already, which a rerun would count as a repeat."""
    given = checks.several(memories, "memories", checks.MAX_BATCH)

    def said(view: View, statement: object) -> bool:
        text = statement.text if isinstance(statement, Statement) else statement
        [rows] = view.index.holders([label("wording", wording(secrets.mask(checks.text(text))[0]))])
        columns = view.index.memories
        own = columns.session[rows] == label("session", context.session or "")
        stated = rows[own & ~columns.captured[rows]].tolist()
        return any(view.beliefs.status(row) in RECALLED for row in stated)

    return context.read(lambda view: [each for each in given if not said(view, each)])


def _was_last_word(context: Context, session: str, handover: str) -> bool:
    last = notes.read_notes(context, session, False, None).notes
    own = [note for note in last if note.session == session][-1:]
    return any(note.handover and note.text == secrets.mask(handover)[0] for note in own)
