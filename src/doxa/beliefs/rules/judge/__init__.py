"""Decide whether two statements are the same claim, a conflict, or distinct.

The stance model says which claims are outdated. Rules read what differs between two sentences:
they forbid merges, must agree before a memory is hidden, and stand in for a missing model.
Nothing here runs a model.
"""

from doxa.beliefs.rules.judge.by_claim import ClaimCheck, Comparison, ModelRequest
from doxa.beliefs.rules.judge.sentence_rules import judge
from doxa.beliefs.rules.judge.verdicts import Judgement, Pair, RuleResult, Stances, Verdict

__all__ = [
    "ClaimCheck",
    "Comparison",
    "Judgement",
    "ModelRequest",
    "Pair",
    "RuleResult",
    "Stances",
    "Verdict",
    "judge",
]
