"""`Doxa.overview`: look into memory, now or as it was, and leave no mark on it."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from typing import Unpack

from doxa.beliefs.rules.available_actions import offers
from doxa.beliefs.rules.inbox import Tray, Trays
from doxa.beliefs.versions import version
from doxa.contention import questions
from doxa.core import checks
from doxa.core.enums import Capability, Role, Status
from doxa.core.errors import NotFoundError
from doxa.core.records.contention import Contended, TrackRecord
from doxa.core.records.memory import Hit, Hits, Memory, Moment
from doxa.core.records.overview import (
    Case,
    Census,
    Connection,
    Inbox,
    Neighbour,
    Scratchpad,
    SessionPage,
    SessionSummary,
    Web,
)
from doxa.core.records.sessions import Woken
from doxa.engine import get_and_list
from doxa.engine.get_and_list import Filters
from doxa.engine.guards import Verbs, needs
from doxa.engine.rules import note_visibility
from doxa.engine.rules.filters import Selection, visible
from doxa.overview.rules import link_graph
from doxa.overview.rules.completions import completions
from doxa.overview.rules.counts import census
from doxa.search.recall import recall
from doxa.sessions import wake
from doxa.sessions.notes import describe, find, is_in_sight
from doxa.view.index_entry import code
from doxa.view.sessions import SessionRow
from doxa.view.table import Array
from doxa.view.view import View

LABEL = 240  # characters of a neighbour's text


class Overview(Verbs):
    """`Doxa.overview`: read-only views of memory, now or as it was.

    No method here appends an event, starts a session or counts as the use of a trace.
    """

    @needs(Capability.READ)
    def search(
        self, query: str, limit: int = 10, *, prefix: bool = False, **filters: Unpack[Filters]
    ) -> Hits:
        """Return what `recall` would find, with each hit's signals.

        With `prefix`, a last word that no memory holds is taken as the start of a word.
        """
        context, query = self._context, checks.text(query, "query", checks.MAX_QUERY)
        selection = get_and_list.select(filters)

        def search_for(text: str) -> Hits:
            return recall(
                context, text, filters, limit, None, None, True, counted=False, rerank=None
            )

        start, words = context.read(
            lambda v: completions(v, selection, query) if prefix else ("", [])
        )
        if not words:
            return search_for(query)
        searches = [search_for(start + word) for word in words]
        hits = _best_of(searches, limit)
        hits.notices.append(f"The last word was read as {' or '.join(words)}.")
        return hits

    @needs(Capability.READ)
    def web(self, memory_id: str, *, believed_at: Moment | None = None, limit: int = 500) -> Web:
        """Return a memory with all that it is linked to, and each chain of links to its end."""
        selection, caller = self._select(None, True, believed_at), self._context.caller
        limit = checks.count(limit, "limit", most=checks.MAX_HITS)

        def look(view: View) -> Web:
            centre = get_and_list.find(view, memory_id, caller)
            beliefs = visible(view, selection).beliefs
            if beliefs.known is not None and not beliefs.known[centre]:
                raise NotFoundError(f"Memory {view.id(centre)} had not been stored by then.")
            reached, omitted = link_graph.around(
                beliefs.graph,
                centre,
                lambda row: not note_visibility.is_hidden(view, row, caller),
                limit,
            )
            rows = [centre, *(each.row for each in reached)]
            read = {row: view.memory(row, beliefs) for row in rows}
            neighbours = [
                _neighbour(read[each.row], each.role, read[each.via].id) for each in reached
            ]
            links = [
                Connection(read[edge.source].id, edge.relation, read[edge.target].id)
                for edge in link_graph.links_among(beliefs.graph, rows)
            ]
            if selection.believed_at:
                return Web(read[centre], [], neighbours, links, omitted)
            current = version(view, [centre])
            return Web(read[centre], offers(read[centre]), neighbours, links, omitted, current)

        return self._context.read(look)

    @needs(Capability.READ)
    def inbox(
        self,
        tray: str = "disputes",
        project: str | None = None,
        *,
        all_projects: bool = False,
        believed_at: Moment | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> Inbox:
        """Return a page of what waits for a decision: disputes, doubted, staged or quarantine."""
        chosen, part = checks.word(tray, Tray), get_and_list.page(limit, offset)
        selection = self._select(project, all_projects, believed_at)

        def look(view: View) -> Inbox:
            trays = Trays(view, selection, self._context.caller)
            cases = trays.cases(chosen, part)
            if not selection.believed_at:
                cases = [_with_version(view, case) for case in cases]
            return Inbox(cases, trays.counts())

        return self._context.read(look)

    @needs(Capability.READ)
    def census(
        self,
        project: str | None = None,
        *,
        all_projects: bool = False,
        believed_at: Moment | None = None,
    ) -> Census:
        """Count the memories by status, space and author, and over time."""
        selection, now = self._select(project, all_projects, believed_at), self._context.now()
        until = min(selection.believed_at or now, now)
        return self._context.read(lambda view: census(view, selection, until))

    @needs(Capability.READ)
    def questions(
        self,
        project: str | None = None,
        *,
        all_projects: bool = False,
        believed_at: Moment | None = None,
        limit: int = 20,
    ) -> list[Contended]:
        """Return what `contention` gives, or gave at `believed_at`."""
        selection = self._select(project, all_projects, believed_at)
        return questions.contention(self._context, selection, None, limit)

    @needs(Capability.READ)
    def authors(self, *, believed_at: Moment | None = None) -> list[TrackRecord]:
        """Return what `authors` gives, or gave at `believed_at`."""
        return questions.authors(self._context, self._select(None, True, believed_at).believed_at)

    @needs(Capability.READ)
    def projects(self) -> list[str]:
        """Name every project that has a session, or a memory of any status but forgotten."""

        def look(view: View) -> list[str]:
            columns = view.index.memories
            held = view.in_sight & (columns.status != code(Status.FORGOTTEN))
            names = set(map(view.name, set(columns.project[held].tolist())))
            sessions = view.sessions.listed(None, True, -1)
            names |= {row.project for row in sessions if is_in_sight(view, row)}
            return sorted(filter(None, names))

        return self._context.read(look)

    @needs(Capability.READ)
    def position(self) -> int | None:
        """Return how many events the ledger has, to tell if it changed. An agent is not told."""
        return self._context.read(lambda view: None if view.sight.agent else view.position)

    @needs(Capability.READ)
    def sessions(
        self,
        project: str | None = None,
        *,
        all_projects: bool = False,
        believed_at: Moment | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> SessionPage:
        """List sessions, the last started first."""
        selection = self._select(project, all_projects, believed_at)
        part = get_and_list.page(limit, offset)

        def look(view: View) -> SessionPage:
            end = _end(view, selection)
            listed = view.sessions.listed(selection.project, selection.all_projects, -1)
            rows = [r for r in listed if r.started <= end and is_in_sight(view, r)]
            rows.sort(key=lambda row: -row.started)
            return SessionPage([self._summary(view, row, end) for row in rows[part]], len(rows))

        return self._context.read(look)

    @needs(Capability.READ)
    def notes(
        self, session: str, *, believed_at: Moment | None = None, limit: int = 50, offset: int = 0
    ) -> Scratchpad:
        """List one session's notes. Of another's, an agent reads only broadcasts and handovers."""
        selection, part = self._select(None, True, believed_at), get_and_list.page(limit, offset)

        def look(view: View) -> Scratchpad:
            row, end = find(view, session), _end(view, selection)
            if row.started > end:
                raise NotFoundError(f"Session {row.id} had not started by then.")
            written = self._written(view, row, end)[::-1][part]
            return Scratchpad(
                self._summary(view, row, end), [note_visibility.as_note(view, n) for n in written]
            )

        return self._context.read(look)

    @needs(Capability.READ)
    def wake(
        self, project: str | None = None, *, after: str | None = None, budget: int | None = None
    ) -> Woken:
        """Preview the briefing of `wake`: the caller's, or the one `after` a session."""
        return wake.preview(self._context, project, after, budget)

    def _select(
        self, project: str | None, all_projects: bool, believed_at: Moment | None
    ) -> Selection:
        context = self._context
        filters = Filters(project=project, all_projects=all_projects, believed_at=believed_at)
        selection = get_and_list.select(filters)
        context.read(lambda view: get_and_list.check_place(context, view, selection))
        return selection

    def _written(self, view: View, row: SessionRow, end: int) -> Array:
        caller = self._context.caller
        rows = note_visibility.written_in(
            view, row, None if caller.role is Role.OPERATOR else caller.name
        )
        early: Array = rows[view.index.memories.position[rows] <= end]
        return early

    def _summary(self, view: View, row: SessionRow, end: int) -> SessionSummary:
        return SessionSummary(
            **vars(describe(view, row, self._context.caller)),
            last_at=datetime.fromtimestamp(row.last_time, UTC),
            notes=len(self._written(view, row, end)),
        )


def _end(view: View, selection: Selection) -> int:
    return view.position_at(selection.believed_at) if selection.believed_at else view.position


def _neighbour(it: Memory, role: str, via: str) -> Neighbour:
    text = it.text if len(it.text) <= LABEL else it.text[: LABEL - 1] + "…"
    return Neighbour(it.id, text, it.status, it.kind, role, via, it.heading, it.attributes)


def _with_version(view: View, case: Case) -> Case:
    rows = [get_and_list.find(view, memory.id) for memory in case.memories]
    return replace(case, version=version(view, rows))


def _best_of(searches: list[Hits], limit: int) -> Hits:
    """Merge several searches, keeping each memory's best score."""
    best: dict[str, Hit] = {}
    for hit in sorted(chain(*searches), key=lambda hit: -hit.score):
        best.setdefault(hit.id, hit)
    merged = Hits(list(best.values())[:limit], notices=searches[0].notices)
    merged.expired = searches[0].expired
    return merged
