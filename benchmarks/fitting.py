"""Fit weights to signals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks.datasets import Question, uncut

Floats: TypeAlias = NDArray[np.float64]
Weights: TypeAlias = dict[str, float]

RANK_PENALTY = 1e-3  # pulls weights toward zero
ASK_PENALTY = 1e-3


@dataclass(frozen=True)
class Ranked:
    """One question's candidates: a row of signals for each, and which are evidence."""

    signals: Floats
    evidence: NDArray[np.int64]
    """0, or a number that all the candidates for one piece of evidence share."""
    weight: float
    fold: int
    pieces: int
    """How many there are, with those that are not among the candidates."""

    @classmethod
    def of(
        cls, signals: Floats, refs: Sequence[str | None], question: Question, weight: float
    ) -> "Ranked":
        numbers = {ref: number for number, ref in enumerate(sorted(question.evidence), 1)}
        evidence = np.array([numbers.get(uncut(r), 0) * (r not in question.idle) for r in refs])
        return cls(signals, evidence, weight, question.fold, len(numbers))


def fit_ranker(names: Sequence[str], examples: Sequence[Ranked]) -> Weights:
    """Minimise the cross-entropy of picking each piece of evidence over all that is not."""
    examples = [e for e in examples if e.evidence.any() and not e.evidence.all()]
    others = np.concatenate([e.signals[e.evidence == 0] for e in examples])
    other_of = np.repeat(np.arange(len(examples)), [(e.evidence == 0).sum() for e in examples])
    wanted = np.concatenate([e.signals[e.evidence > 0] for e in examples])
    pairs = [(n, piece) for n, e in enumerate(examples) for piece in e.evidence[e.evidence > 0]]
    pieces, piece_of = np.unique(pairs, axis=0, return_inverse=True)
    asked = pieces[:, 0]
    shares = (np.array([e.weight for e in examples]) / np.bincount(asked))[asked]
    shares /= shares.sum()

    def loss(weights: Floats) -> tuple[float, Floats]:
        rivals, rights = (np.exp(np.clip(each @ weights, -300, 300)) for each in (others, wanted))
        against, behind = np.bincount(other_of, rivals), np.bincount(piece_of, rights)
        margins = np.log(behind) - np.log(against)[asked]
        misses = shares * expit(-margins)
        pull = (np.bincount(asked, misses) / against)[other_of] * rivals
        push = (misses / behind)[piece_of] * rights
        return float(-shares @ log_expit(margins)), pull @ others - push @ wanted

    # Signals overlap. Along these axes they don't, and the search takes a tenth of the steps.
    spread = np.cov(others[::10].T) + 3 * RANK_PENALTY * np.eye(len(names))
    return _minimise(names, loss, RANK_PENALTY, np.linalg.inv(np.linalg.cholesky(spread)).T)


def fit_classifier(names: Sequence[str], signals: Floats, labels: Floats) -> Weights:
    """Logistic regression."""
    signs, shares = 2 * labels - 1, np.full(len(labels), 1 / len(labels))

    def loss(weights: Floats) -> tuple[float, Floats]:
        margins = signs * (signals @ weights)
        return -shares @ log_expit(margins), -(shares * signs * expit(-margins)) @ signals

    penalties = ASK_PENALTY * np.array([not name.endswith("bias") for name in names])
    return _minimise(names, loss, penalties, np.eye(len(names)))


def _minimise(
    names: Sequence[str],
    loss: Callable[[Floats], tuple[float, Floats]],
    penalty: float | Floats,
    axes: Floats,
) -> Weights:
    def penalised(place: Floats) -> tuple[float, Floats]:
        weights = axes @ place
        value, gradient = loss(weights)
        return value + float((penalty * weights) @ weights) / 2, (
            gradient + penalty * weights
        ) @ axes

    found = axes @ minimize(penalised, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return {name: round(float(weight), 3) for name, weight in zip(names, found, strict=True)}
