"""Decide what a later memory does to an earlier one, from what becomes of each of its claims."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from doxa.beliefs.rules.judge.verdicts import (
    CONTRADICTION,
    NOTHING,
    SURE,
    UNSURE,
    Judgement,
    Pair,
    RuleResult,
    Stances,
)
from doxa.core.enums import Reason
from doxa.text.claims import Span

# The model's chances are those of any close claim, few of which are outdated. Where the rules
# suspect one, far less is enough: to bear them out, or to mark a claim that they are sure of.
AGREES, ALLOWS = 0.05, 0.002
FIRST = 100.0  # an urgency above any closeness


def is_likely(chance: float, prior: float, least: float) -> bool:
    """Whether the model's chance reaches `least`, once its odds are multiplied by `prior`."""
    return chance * prior * (1 - least) >= least * (1 - chance)


class ModelRequest(NamedTuple):
    """What the model must read to answer one question."""

    urgency: float
    pairs: frozenset[Pair]


@dataclass(frozen=True)
class ClaimCheck:
    """Whether one claim of the earlier memory still holds."""

    span: Span
    ruling: RuleResult
    """What the rules make of it, beside the most alike of the later claims."""
    pair: Pair | None
    """What the trained model reads. With any other model, the rules put their own trials."""
    closeness: float | None
    """None for a claim off the shortlist, which is read only if a neighbour turns out outdated."""
    flat: bool
    """The later claim just says otherwise, and tells of no change."""
    prior: float = 1.0
    """Multiplies the model's odds, which are those for the closest claim on a shortlist."""

    @property
    def pairs(self) -> frozenset[Pair]:
        return frozenset([self.pair] if self.pair else self.ruling.pairs)

    def judgement(self, stances: Stances, least: float, alone: bool) -> Judgement:
        """`alone`: each memory is this one claim. Inside a note, the rules are often wrong."""
        if self.pair is None or self.pair not in stances:
            found = self.ruling.judgement({} if self.pair else stances)
            return found if alone or found.verdict is SURE else NOTHING
        chance, suspicion = stances[self.pair][CONTRADICTION], self.ruling.suspicion
        likely = is_likely(chance, self.prior, least)
        if suspicion != NOTHING and (likely or (alone and chance >= AGREES)):
            return suspicion
        if alone and suspicion.verdict is SURE and chance >= ALLOWS:
            return suspicion._replace(verdict=UNSURE)
        return Judgement(UNSURE, Reason.STANCE) if likely else NOTHING


@dataclass(frozen=True)
class Comparison:
    """All that is asked about two memories."""

    whole: RuleResult
    """On keys, and on whether the two are the same. It comes before the claims."""
    earlier: int = -1
    """The row of the memory whose claims are in question."""
    questions: tuple[ClaimCheck, ...] = ()
    least: float = 1.0
    """The chance from which a claim is outdated."""
    complete: bool = False
    """Every claim is in question, or is said again word for word."""
    added: bool = False
    """The later memory has more claims, which could narrow what the rules take it to say."""
    alone: bool = False
    """Each is a single claim. Notes that differ in only one are often two fillings of a form."""

    def marking_only(self) -> "Comparison":
        """The same, but that it can neither replace nor dispute, unless by a key."""
        return replace(
            self, complete=False, questions=tuple(replace(q, flat=False) for q in self.questions)
        )

    def requests(self, stances: Stances) -> Iterator[ModelRequest]:
        """What the model has yet to read. Its answers may call for more."""
        if not self.whole.pairs <= stances.keys():
            yield ModelRequest(FIRST, frozenset(self.whole.pairs))
        elif self.whole.judgement(stances) != NOTHING:
            return
        stirred = bool(self._outdated(stances))
        for question in self.questions:
            due = question.closeness is not None or stirred
            if due and not question.pairs <= stances.keys():
                yield ModelRequest(question.closeness or 0.0, question.pairs)

    def judgement(self, stances: Stances) -> Judgement:
        if (whole := self.whole.judgement(stances)) != NOTHING:
            return whole
        if not (found := self._outdated(stances)):
            return NOTHING
        sure = [question for question, judgement in found if judgement.verdict is SURE]
        read = all(question.pair in stances for question in sure)
        replaced = self.complete and len(sure) == len(self.questions) and (read or not self.added)
        return Judgement(
            SURE if replaced else UNSURE,
            found[0][1].reason,
            self.earlier,
            tuple(sorted(question.span for question, _ in found)),
            all(question.flat for question, _ in found),
        )

    def _outdated(self, stances: Stances) -> list[tuple[ClaimCheck, Judgement]]:
        found = ((each, each.judgement(stances, self.least, self.alone)) for each in self.questions)
        return [(question, judgement) for question, judgement in found if judgement != NOTHING]
