"""Decide whether two statements are the same claim, a conflict, or distinct.

The stance model says which claims are outdated. Rules read what differs between two sentences:
they forbid merges, must agree before a memory is hidden, and stand in for a missing model.
Nothing here runs a model.
"""

from doxa.beliefs.rules.judge.by_claim import Hearing, Question, Request
from doxa.beliefs.rules.judge.sentence_rules import judge
from doxa.beliefs.rules.judge.verdicts import Finding, Pair, Ruling, Stances, Verdict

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
