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


class Finding(NamedTuple):
    verdict: Verdict
    reason: Reason
    earlier: int = -1
    """The row of the memory that holds `claims`."""
    claims: tuple[Span, ...] = ()
    """What is outdated."""
    flat: bool = False
    """The two just disagree, and nothing tells of a change."""


NOTHING = Finding(Verdict.DISTINCT, Reason.STANCE)


class Trial(NamedTuple):
    """The finding holds if the model gives that label at least this chance, over those pairs."""

    pairs: tuple[Pair, ...]
    label: int
    least: float
    finding: Finding


@dataclass(frozen=True)
class Ruling:
    """The first trial that passes decides. With none to run, or no model, `meanwhile` does."""

    meanwhile: Finding = NOTHING
    trials: tuple[Trial, ...] = ()

    @property
    def pairs(self) -> set[Pair]:
        return {pair for trial in self.trials for pair in trial.pairs}

    @property
    def suspicion(self) -> Finding:
        """The gravest that it could find."""
        findings = (*(trial.finding for trial in self.trials), self.meanwhile)
        return max(findings, key=lambda finding: finding.verdict.value)

    def only(self, *verdicts: Verdict) -> "Ruling":
        """With every other verdict turned to distinct."""
        meanwhile = self.meanwhile if self.meanwhile.verdict in verdicts else NOTHING
        return Ruling(meanwhile, tuple(t for t in self.trials if t.finding.verdict in verdicts))

    def hedged(self) -> "Ruling":
        """With nothing merged and nothing replaced."""

        def hedge(finding: Finding) -> Finding:
            return finding._replace(verdict=UNSURE) if finding.verdict is SURE else finding

        conflicts = self.only(SURE, UNSURE)
        trials = (t._replace(finding=hedge(t.finding)) for t in conflicts.trials)
        return Ruling(hedge(conflicts.meanwhile), tuple(trials))

    def finding(self, stances: Stances) -> Finding:
        if not self.trials or not self.pairs <= stances.keys():
            return self.meanwhile
        for pairs, label, least, finding in self.trials:
            if sum(stances[pair][label] for pair in pairs) / len(pairs) >= least:
                return finding
        return NOTHING


DISTINCT = Ruling()


def ruled(verdict: Verdict, reason: Reason) -> Ruling:
    return Ruling(Finding(verdict, reason))
