"""Estimates with 95% intervals, for the experiments."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Z = 1.96


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def auc(positives: Sequence[float], negatives: Sequence[float]) -> Estimate:
    """The chance that a positive outscores a negative, with Hanley and McNeil's interval."""
    ordered, m, n = np.sort(negatives), len(positives), len(negatives)
    wins = ordered.searchsorted(positives, "left") + ordered.searchsorted(positives, "right")
    area = float(wins.sum() / (2 * m * n))
    a = min(max(area, 0.5 / min(m, n)), 1 - 0.5 / min(m, n))  # a perfect sample is no proof
    spread = a * (1 - a) + (m - 1) * (a / (2 - a) - a * a) + (n - 1) * (2 * a * a / (1 + a) - a * a)
    margin = Z * math.sqrt(spread / (m * n))
    return Estimate(area, max(area - margin, 0), min(area + margin, 1))


def correlation(xs: Sequence[float], ys: Sequence[float]) -> Estimate:
    """Pearson's, with Fisher's interval. What does not vary correlates with nothing."""
    r = float(np.corrcoef(xs, ys)[0, 1]) if np.ptp(xs) and np.ptp(ys) else 0.0
    centre, margin = math.atanh(min(max(r, -0.9999), 0.9999)), Z / math.sqrt(len(xs) - 3)
    return Estimate(r, math.tanh(centre - margin), math.tanh(centre + margin))


def share(values: Sequence[float]) -> Estimate:
    """A mean of values from 0 to 1, with Wilson's interval."""
    n, p = len(values), float(np.mean(values))
    centre = (p + Z * Z / (2 * n)) / (1 + Z * Z / n)
    margin = Z * math.sqrt(p * (1 - p) / n + Z * Z / (4 * n * n)) / (1 + Z * Z / n)
    return Estimate(p, max(centre - margin, 0), min(centre + margin, 1))
