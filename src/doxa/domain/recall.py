"""One search, from query to hits."""

from dataclasses import dataclass, replace

from doxa.core.records import Hit, Hits
from doxa.core.settings import Settings
from doxa.domain import excerpts
from doxa.domain.query import Query
from doxa.domain.ranking import Ranking, choose, rank
from doxa.domain.selection import Selection, visible, wanted
from doxa.domain.signals import Candidates, gather
from doxa.view.view import View


@dataclass(frozen=True)
class Search:
    view: View
    query: Query
    settings: Settings
    found: Candidates
    ranking: Ranking

    def top(self, limit: int) -> list[int]:
        """The chosen candidates, best first."""
        balance = self.settings.mmr_lambda
        return choose(self.view.index, self.found, self.ranking.scores, limit, balance)

    def hits(self, chosen: list[int], budget: int | None, explain: bool) -> Hits:
        memories = self.view.memories(self.found.rows[chosen])
        kept = [(which, row) for which in chosen if (row := self.found.rows[which]) in memories]
        lengths = [len(memory.text) for memory in memories.values()]
        count, size = excerpts.allowance(lengths, self.settings.hit_size, budget)
        hits = Hits(omitted=len(kept) - count)
        for which, row in kept[:count]:
            memory = memories[row]
            passage = self.found.passages[which] - self.view.index.memories["first_passage"][row]
            text = excerpts.excerpt(memory.text, passage, self.query.terms, size)
            hits.append(
                Hit(
                    **vars(replace(memory, text=text)),
                    score=round(float(self.ranking.scores[which]), 4),
                    truncated=text != memory.text,
                    signals=self.ranking.explain(which) if explain else None,
                )
            )
        return hits


def search(
    view: View, query: Query, selection: Selection, limit: int, settings: Settings
) -> Search | None:
    """None if nothing matches. Filters apply first, so what they keep is never crowded out."""
    mask = wanted(view, selection)
    if not mask.any():
        return None
    depth = max(settings.candidates, limit)
    found = gather(view.index, visible(view, selection), mask, query, depth, settings)
    if found is None:
        return None
    return Search(view, query, settings, found, rank(view.index, found, query, settings))
