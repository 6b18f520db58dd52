"""What each signal is worth: leave it out, fit again, and score the folds that the fit left out.

The candidates are ordered by their points alone, without freshness, trust or variety.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import log_expit, logsumexp

from benchmarks import recall, report
from benchmarks.datasets import FOLDS
from benchmarks.fitting import Floats, Ranked, fit_ranker
from benchmarks.recall import CUT, SIGNALS
from benchmarks.stores import Stores

NO_LOCOMO = "LoCoMo, from the fit"
GROUPS = {
    "all of meaning": ("meaning",),
    "all of keywords": ("keywords", "coverage"),
    "the turns around": (
        "run_",
        "new_",
        "nearby_",
        "wide_",
        "previous_",
        "question_",
        "next_",
        "earlier_",
    ),
    "the sitting": ("sitting_",),
    "people": ("speaker", "about_self", "assistant"),
    "time": ("period", "tells_when"),
    "substance": ("brief", "asks", "has_time", "opens_sitting"),
}


def score(stores: Stores, sets: recall.Sets, more: recall.Sets) -> None:
    named = [
        (name, example)
        for name, cases in {**sets, **more}.items()
        for example in recall.examples(stores, cases)
    ]
    origins, examples = np.array([name for name, _ in named]), [each for _, each in named]
    shares, losses = _held_out(examples, SIGNALS, range(len(examples)))
    whole = (report.mean(shares[origins == name].tolist()) for name in sets)
    rows = [["nothing", *whole, f"{losses.mean():.3f}"]]
    groups: dict[str, list[str]] = {NO_LOCOMO: []}
    groups |= {
        label: [name for name in SIGNALS if any(part in name for part in parts)]
        for label, parts in GROUPS.items()
    }
    singles = {f"`{name}`": [name] for name in SIGNALS}
    for label, left_out in (groups | singles).items():
        taught = ~np.char.startswith(origins, "LoCoMo") | (label != NO_LOCOMO)
        names = [name for name in SIGNALS if name not in left_out]
        fewer, worse = _held_out(examples, names, np.flatnonzero(taught))
        changes = (f"{(fewer - shares)[origins == name].mean():+.3f}" for name in sets)
        rows.append([label, *changes, report.mean((worse - losses).tolist(), interval=True)])
    report.table(f"Recall@{CUT} and loss, and their change", ["Left out", *sets, "Loss"], rows)


def _held_out(
    examples: Sequence[Ranked], names: Sequence[str], taught: Iterable[int]
) -> tuple[Floats, Floats]:
    """Each question's recall, and the fit's loss on it, which is the finer measure."""
    columns = [SIGNALS.index(name) for name in names]
    examples = [replace(each, signals=each.signals[:, columns]) for each in examples]
    seen = [examples[number] for number in taught]
    fits = [
        list(fit_ranker(names, [each for each in seen if each.fold != fold]).values())
        for fold in range(FOLDS)
    ]
    shares, losses = np.zeros((2, len(examples)))
    for number, each in enumerate(examples):
        points, evidence = each.signals @ fits[each.fold], each.evidence
        first = evidence[np.argsort(-points, kind="stable")[:CUT]]
        shares[number] = len(set(first) - {0}) / each.pieces
        if evidence.any() and not evidence.all():
            behind = np.array([logsumexp(points[evidence == n]) for n in set(evidence) - {0}])
            losses[number] = -log_expit(behind - logsumexp(points[evidence == 0])).mean()
    return shares, losses
