"""What the judge returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from doxa.core.enums import Reason
from doxa.text.claims import Span

ENTAILMENT, CONTRADICTION = 0, 1

Pair: TypeAlias = tuple[str, str]
Stances: TypeAlias = Mapping[Pair, tuple[float, float]]
"""For a premise and a hypothesis: the chances of entailment and of contradiction."""


class Verdict(Enum):
    DISTINCT = auto()
    SAME = auto()
    UNSURE = auto()
    """A conflict that is only likely, or only in part. Both are kept."""
    SURE = auto()


SAME, UNSURE, SURE = Verdict.SAME, Verdict.UNSURE, Verdict.SURE


class Judgement(NamedTuple):
    verdict: Verdict
    reason: Reason
    earlier: int = -1
    """The row of the memory that holds `claims`."""
    claims: tuple[Span, ...] = ()
    """What is outdated."""
    flat: bool = False
    """The two just disagree, and nothing tells of a change."""


NOTHING = Judgement(Verdict.DISTINCT, Reason.STANCE)


class ModelTest(NamedTuple):
    """The judgement holds if the model gives that label at least this chance, over those pairs."""

    pairs: tuple[Pair, ...]
    label: int
    least: float
    judgement: Judgement


@dataclass(frozen=True)
class RuleResult:
    """The first trial that passes decides. With none to run, or no model, `meanwhile` does."""

    meanwhile: Judgement = NOTHING
    trials: tuple[ModelTest, ...] = ()

    @property
    def pairs(self) -> set[Pair]:
        return {pair for trial in self.trials for pair in trial.pairs}

    @property
    def suspicion(self) -> Judgement:
        """The gravest that it could find."""
        judgements = (*(trial.judgement for trial in self.trials), self.meanwhile)
        return max(judgements, key=lambda judgement: judgement.verdict.value)

    def only(self, *verdicts: Verdict) -> "RuleResult":
        """With every other verdict turned to distinct."""
        meanwhile = self.meanwhile if self.meanwhile.verdict in verdicts else NOTHING
        return RuleResult(
            meanwhile, tuple(t for t in self.trials if t.judgement.verdict in verdicts)
        )

    def hedged(self) -> "RuleResult":
        """With nothing merged and nothing replaced."""

        def hedge(judgement: Judgement) -> Judgement:
            return judgement._replace(verdict=UNSURE) if judgement.verdict is SURE else judgement

        conflicts = self.only(SURE, UNSURE)
        trials = (t._replace(judgement=hedge(t.judgement)) for t in conflicts.trials)
        return RuleResult(hedge(conflicts.meanwhile), tuple(trials))

    def judgement(self, stances: Stances) -> Judgement:
        if not self.trials or not self.pairs <= stances.keys():
            return self.meanwhile
        for pairs, label, least, judgement in self.trials:
            if sum(stances[pair][label] for pair in pairs) / len(pairs) >= least:
                return judgement
        return NOTHING


DISTINCT = RuleResult()


def ruled(verdict: Verdict, reason: Reason) -> RuleResult:
    return RuleResult(Judgement(verdict, reason))
