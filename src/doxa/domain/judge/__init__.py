"""Decide whether two statements are the same claim, a conflict, or distinct.

The stance model says which claims are outdated. Rules read what differs between two sentences:
they forbid merges, must agree before a memory is hidden, and stand in for a missing model.
Nothing here runs a model.
"""

from doxa.domain.judge.by_claim import Hearing, Question, Request
from doxa.domain.judge.rules import judge
from doxa.domain.judge.rulings import Finding, Pair, Ruling, Stances, Verdict

__all__ = [
    "Finding",
    "Hearing",
    "Pair",
    "Question",
    "Request",
    "Ruling",
    "Stances",
    "Verdict",
    "judge",
]
