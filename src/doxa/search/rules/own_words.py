"""For a question about oneself, let a turn answer in place of the fact that only rewords it."""

import numpy as np

from doxa.core.enums import Relation, Status
from doxa.search.rules.results import Search
from doxa.text.terms import terms
from doxa.view.table import best

LEADERS = 20  # candidates that are looked at
SUNK = 60.0  # points, which leave a fact far behind every other candidate


def in_own_words(search: Search) -> Search:
    """The reader and the decision to abstain are fitted on "I drive", not on "The user drives"."""
    if not search.query.about_self:
        return search
    relevance, shares, facts = search.ranking.relevance, dict[int, float](), []
    for which in best(relevance, LEADERS).tolist():
        if (turn := _reworded(search, row := int(search.found.rows[which]))) is not None:
            shares.setdefault(turn, relevance[which] / relevance.max())
            facts.append(row)
    if not facts:
        return search
    search = search.raised(shares)
    return search.lifted("reworded", -SUNK * np.isin(search.found.rows, facts))


def _reworded(search: Search, row: int) -> int | None:
    """Its turn, if the fact has no other words, and nothing has been said against it."""
    view, beliefs = search.view, search.beliefs
    if view.index.memories.conversation[row] or beliefs.table.outdated[row]:
        return None
    if beliefs.status(row) not in (Status.ACTIVE, Status.STAGED):
        return None
    for edge in beliefs.graph.out(row, Relation.FORMED_FROM):
        if search.wanted[edge.target] and view.index.memories.conversation[edge.target]:
            fact, turn = view.content(row), view.content(edge.target)
            if fact and turn and set(terms(fact.text)) <= {"user", *terms(turn.text)}:
                return edge.target
    return None
