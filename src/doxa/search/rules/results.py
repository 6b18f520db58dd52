"""One search, from query to hits."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from doxa.core.enums import Kind, Status
from doxa.core.records.memory import Hit, Hits, Memory
from doxa.core.settings import Settings
from doxa.engine.rules import excerpts
from doxa.engine.rules.filters import Selection, Visible, visible, wanted
from doxa.search.rules import candidates
from doxa.search.rules.corrections import Corrections
from doxa.search.rules.keyword_lookup import Lookup
from doxa.search.rules.query import Query
from doxa.search.rules.rank import SPREAD, Ranking, choose, inherit, points, rank
from doxa.search.rules.signals import Candidates, gather
from doxa.text.terms import term_id
from doxa.view.beliefs import Beliefs
from doxa.view.index_entry import among, code
from doxa.view.table import Array, best, distinct, within
from doxa.view.view import GLOBAL, View

WITHDRAWN = Status.REFUTED, Status.UNSUPPORTED
NAMED = 3  # withdrawn memories in an abstention's reason


@dataclass(frozen=True)
class Search:
    view: View
    beliefs: Beliefs
    query: Query
    settings: Settings
    found: Candidates
    ranking: Ranking
    visible: Visible
    wanted: Array
    """A mask of the memories that may be hits."""

    def lifted(self, name: str, added: Array) -> "Search":
        """With these points added to the candidates'."""
        found = replace(self.found, lifts=self.found.lifts | {name: added})
        ranking = rank(self.view, self.beliefs, found, self.query, self.settings)
        return replace(self, found=found, ranking=ranking)

    def raised(self, shares: Mapping[int, float]) -> "Search":
        """With each of these memories at no less than that share of the best relevance."""
        rows = np.array(list(shares))
        found = self.found
        new = rows[~within(rows, found.rows)]
        if len(new):
            beside = candidates.rivals(self.beliefs, self.wanted, new)
            found = found.including(self.view.index, np.append(new, beside))
        places, had = found.rows.searchsorted(rows), points(found, self.settings)
        added = np.zeros(len(had))
        added[places] = had.max() + SPREAD * np.log(list(shares.values())) - had[places]
        return replace(self, found=found).lifted("linked", np.maximum(added, 0))

    def top(self, limit: int) -> list[int]:
        """The chosen candidates, best first."""
        balance = self.settings.mmr_lambda
        return choose(self.view.index, self.found, self.ranking.scores, limit, balance)

    def arranged(self, chosen: list[int], limit: int) -> tuple["Search", list[int]]:
        """Each beside its rivals and after its corrections, which may add to the candidates."""
        rows = self.found.rows[self._beside_rivals(chosen, limit)].tolist()
        search = self
        if rows and (self.beliefs.table.outdated.any() or self.view.sight.withheld):
            rows = self._before_unmerged(self.corrections.arrange(rows, limit))[:limit]
            rows = self._past_first(rows) if self.query.asks_past else rows
            if not within(np.array(rows), self.found.rows).all():
                found = self.found.including(self.view.index, np.array(rows))
                ranking = rank(self.view, self.beliefs, found, self.query, self.settings)
                search = replace(self, found=found, ranking=ranking)
        return search, search.found.rows.searchsorted(rows).tolist()

    @property
    def corrections(self) -> Corrections:
        return Corrections(self.view, self.beliefs, self.wanted, self.query.terms)

    def _past_first(self, rows: list[int]) -> list[int]:
        """For a question about the past, the turn that the leader outdates. It stays marked."""
        is_turn = self.view.index.memories.kind[rows[0]] == code(Kind.TURN)
        older = [row for row in self.corrections.outdated_by(rows[0]) if row in rows and is_turn]
        return list(dict.fromkeys([*older[:1], *rows]))

    def _before_unmerged(self, rows: list[int]) -> list[int]:
        """Where a correction is not merged yet, what it would correct leads."""
        older = defaultdict[int, list[int]](list)
        for edge in self.view.sight.withheld:
            older[edge.source].append(edge.target)
        arranged: dict[int, None] = {}
        for row in rows:
            line = [row]
            for each in line:
                line += [other for other in older[each] if other not in line]
            arranged |= dict.fromkeys(each for each in reversed(line) if self.wanted[each])
        return list(arranged)

    def _beside_rivals(self, chosen: list[int], limit: int) -> list[int]:
        """Each with its rivals: a project's memory before a global one, the newer first."""
        rows, columns = self.found.rows, self.view.index.memories

        def precedence(which: int) -> tuple[bool, float, int]:
            wordings = self.beliefs.wordings(rows[which])
            latest = max(zip(columns.at[wordings], wordings, strict=True))
            return columns.project[rows[which]] != GLOBAL, *latest

        arranged: list[int] = []
        for which in chosen:
            group = [which, *self._rivals(which)]
            arranged += sorted(group, key=precedence, reverse=True) if group[1:] else group
        return list(dict.fromkeys(arranged))[:limit]

    def hits(self, chosen: list[int], budget: int | None, explain: bool) -> Hits:
        memories = self.view.memories(self.found.rows[chosen], self.beliefs)
        # A memory that comes first for another's sake takes that one's score.
        scores = np.maximum.accumulate(self.ranking.scores[chosen][::-1])[::-1]
        placed = zip(chosen, self.found.rows[chosen].tolist(), scores.tolist(), strict=True)
        kept = [each for each in placed if each[1] in memories]
        lengths = [len(memory.text) for memory in memories.values()]
        count, size = excerpts.allowance(lengths, self.settings.hit_size, budget)
        hits = Hits(omitted=len(kept) - count)
        for which, row, score in kept[:count]:
            memory = self._overridden(memories[row], which)
            passage = self.found.passages[which] - self.view.index.memories.first_passage[row]
            text = excerpts.excerpt(memory.text, passage, self.query.terms, size)
            hits.append(
                Hit(
                    **vars(memory if text == memory.text else replace(memory, text=text)),
                    score=round(score, 4),
                    truncated=text != memory.text,
                    signals=self.ranking.explain(which) if explain else None,
                )
            )
        return hits

    def _rivals(self, which: int) -> list[int]:
        """Those among the candidates, and so in this call's sight."""
        rivals = self.beliefs.rivals(int(self.found.rows[which]), narrower=True)
        return (
            [int(each) for each in np.flatnonzero(np.isin(self.found.rows, rivals))]
            if rivals
            else []
        )

    def _overridden(self, memory: Memory, which: int) -> Memory:
        """A global memory knows nothing of the project's that overrides it. Its hit does."""
        ids = [self.view.id(self.found.rows[rival]) for rival in self._rivals(which)]
        if not (narrower := [each for each in ids if each not in memory.rivals]):
            return memory
        reason = f"{memory.reason or ''} In its project, {', '.join(narrower)} overrides this."
        return replace(memory, rivals=[*memory.rivals, *narrower], reason=reason.strip())


def look_up(
    view: View, query: Query, selection: Selection, limit: int, settings: Settings
) -> Lookup:
    """Filters apply first, so what they keep is never crowded out."""
    depth = max(settings.candidates, limit)
    return Lookup(view.index, visible(view, selection), wanted(view, selection), query, depth)


def ranked(
    view: View, lookup: Lookup, query: Query, selection: Selection, settings: Settings
) -> Search | None:
    """None if nothing matches."""
    if (found := gather(lookup, query, settings)) is None:
        return None
    seen = lookup.visible
    if Status.SUPERSEDED not in selection.statuses:
        found = inherit(found, seen.beliefs, settings)
    ranking = rank(view, seen.beliefs, found, query, settings)
    return Search(view, seen.beliefs, query, settings, found, ranking, seen, lookup.wanted)


def expired_matches(view: View, query: Query, selection: Selection) -> int:
    """How many expired memories hold half of the query's words, or more."""
    statuses = view.index.memories.status
    some = view.index.cached("expired", lambda: bool((statuses == code(Status.EXPIRED)).any()))
    if selection.include_expired or not query.terms or not (some or view.sight.lapsed):
        return 0
    hidden = wanted(view, replace(selection, include_expired=True)) & ~wanted(view, selection)
    return len(_holding_half(view, query, hidden))


def withdrawn_matches(view: View, query: Query, selection: Selection) -> dict[int, Status]:
    """The refuted and unsupported memories that do, the closest first, at the selection's time."""
    beliefs = visible(view, selection).beliefs
    if not (query.terms and among(beliefs.table.status, WITHDRAWN).any()) or selection.statuses:
        return {}
    rows = _holding_half(view, query, wanted(view, replace(selection, statuses=WITHDRAWN)))
    return {row: beliefs.status(row) for row in rows[:NAMED]}


def _holding_half(view: View, query: Query, mask: Array) -> list[int]:
    holders = view.index.holders([term_id(term) for term in query.terms])
    held = np.bincount(np.concatenate([distinct(rows) for rows in holders]), minlength=len(mask))
    rows = np.flatnonzero(mask & (held >= len(query.terms) / 2))
    return list(rows[best(held[rows], len(rows))].tolist())
