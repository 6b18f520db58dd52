"""What the reranker reads, and how its verdicts change the order."""

from collections.abc import Mapping

import numpy as np

from doxa.search.rules.results import Search
from doxa.text.cues import Cue
from doxa.text.passages import searched
from doxa.view.index_entry import searched_in
from doxa.view.sittings import NOBODY
from doxa.view.table import best

QUESTION_SIZE = 120  # characters from the end of the question that a turn answers


def shortlist(search: Search) -> dict[int, str]:
    """The leading candidates, each as the model should read it."""
    leaders = best(search.ranking.relevance, search.settings.rerank_depth).tolist()
    return {which: text for which in leaders if (text := _reading(search, which))}


def rerank(search: Search, verdicts: Mapping[str, float]) -> Search:
    """Reorder the shortlist. The best score stays what it was, and nothing passes from outside.

    A memory that arrived while the model was reading counts as a middling one.
    """
    texts = shortlist(search)
    known = [verdicts[text] for text in texts.values() if text in verdicts]
    if not known:
        return search
    middling = float(np.median(known))
    odds = np.array([verdicts.get(text, middling) for text in texts.values()])
    points = np.zeros(len(search.found.rows))
    points[list(texts)] = search.settings.rerank_weights["verdict"] * (odds - odds.min())
    return search.lifted("reranked", points)


def _reading(search: Search, which: int) -> str:
    """Its best passage with its speaker, after the question that it answers, if any."""
    view, row = search.view, int(search.found.rows[which])
    if (content := view.content(row)) is None:
        return ""
    place = search.found.passages[which] - view.index.memories.first_passage[row]
    text = searched_in(content)[place]
    question = None if place else question_before(search, row)
    return f"{question}\n{text}" if question else str(text)


def question_before(search: Search, row: int) -> str | None:
    """The end of the turn before it or before its run, with its speaker, if that asks."""
    view, links = search.view, search.view.index.sittings.links
    asking = (
        before
        for before in links.before[[row, links.run[row]]].tolist()
        if before not in (NOBODY, row)
        and search.visible.memories[before]
        and view.index.memories.cues[before] & Cue.QUESTION.value
    )
    if (question := next(map(view.content, asking), None)) is None:
        return None
    ending = question.text
    if len(ending) > QUESTION_SIZE:
        ending = ending[-QUESTION_SIZE:].split(" ", 1)[-1]
    return str(searched(ending, question.speaker)[-1])
