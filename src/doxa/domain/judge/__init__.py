"""Decide whether two statements are the same claim, a conflict, or distinct.

Rules read what differs between the two. Where the stance model could change their verdict, they
leave it a trial. Nothing here runs a model.
"""

from doxa.domain.judge.rules import judge
from doxa.domain.judge.rulings import Finding, Pair, Ruling, Stances, Verdict

__all__ = ["Finding", "Pair", "Ruling", "Stances", "Verdict", "judge"]
