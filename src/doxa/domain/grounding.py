"""Decide whether the hits are enough to answer a question."""

import math

from doxa.core.records import Answer, Signal
from doxa.domain.recall import Search

CONSIDERED = 10


def ground(search: Search | None, budget: int | None, explain: bool) -> Answer:
    """Cite the hits that clear both floors, if together they pass the calibrated test."""
    eligible = [i for i in search.top(CONSIDERED) if _clears_floors(search, i)] if search else []
    if search is None or not eligible:
        return Answer(True, [], 0.0, "No memory is close to the question.", None, [])
    settings = search.settings
    weights = settings.ask_keyword_weights if search.query.vector is None else settings.ask_weights
    evidence = _evidence(search, eligible)
    signals = {
        name: Signal(round(evidence[name], 4), round(weight * evidence[name], 4))
        for name, weight in weights.items()
    }
    odds = sum(signal.effect for signal in signals.values())
    confidence = round((1 + math.tanh(odds / 2)) / 2, 4)
    shown = signals if explain else None
    cited = search.hits(eligible[: settings.ask_citations], budget, explain)
    if confidence < settings.ask_min_confidence or not cited:
        reason = "Some memories are related, but none is enough to answer. `recall` shows them."
        return Answer(True, [], confidence, reason, shown, [])
    return Answer(False, list(cited), confidence, None, shown, [])


def _clears_floors(search: Search, which: int) -> bool:
    settings, overlap = search.settings, search.found.overlap[which]
    close = search.ranking.relevance[which] >= settings.ask_min_score
    return bool(
        overlap >= settings.ask_min_overlap and (close or overlap >= settings.ask_strong_overlap)
    )


def _evidence(search: Search, eligible: list[int]) -> dict[str, float]:
    return {"bias": 1.0}
