"""How much of what the gate keeps is worth keeping, and how much of that it misses.

The labels are model-labelled. Each answers, for one piece:
would a careful user want this remembered in a later session? They are keyed by a hash, as the
data's text may not be copied. The sample is the pieces with the lowest hashes in each stratum.
"""

import csv
import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from benchmarks import datasets, report
from doxa import Embedder, Settings, Turn
from doxa.formats.base import Hints
from doxa.formats.conversations.transcripts import CLAUDE_CODE, CODEX
from doxa.formats.files.sources import source_of
from doxa.sessions.gate_vectors import gate_vectors
from doxa.sessions.rules.gate.candidates import Source
from doxa.sessions.rules.gate.scoring import sift

LABELS = Path(__file__).with_name("cases") / "gate.tsv"
SCORED_CHATS = ("beam-1", "beam-2", "beam-3")
SAMPLE = 150  # pieces of each stratum
DRAWS = 20_000


class Stratum(NamedTuple):
    data: str
    source: Source
    kept: bool


class Count(NamedTuple):
    pieces: int
    labelled: int
    wanted: int


def strata(data: Path, embedder: Embedder) -> dict[Stratum, dict[str, str]]:
    """The distinct pieces of each stratum, by hash."""
    found: dict[Stratum, dict[str, str]] = defaultdict(dict)
    for name, turn in _turns(data):
        source: Source = "assistant" if turn.speaker == "assistant" else "person"
        for piece in sift(turn.text, source, partial(gate_vectors, embedder)):
            key = hashlib.sha256(f"{source}\n{piece.text}".encode()).hexdigest()[:16]
            found[Stratum(name, source, piece.score >= Settings().formation_min_score)][key] = (
                piece.text
            )
    return dict(sorted(found.items()))


def sample(pieces: Mapping[str, str]) -> list[str]:
    return sorted(pieces)[:SAMPLE]


def score(data: Path, embedder: Embedder) -> None:
    with LABELS.open(encoding="utf-8", newline="") as file:
        labels = {row["piece"]: int(row["wanted"]) for row in csv.DictReader(file, delimiter="\t")}
    counts, unlabelled = {}, 0
    for stratum, pieces in strata(data, embedder).items():
        known = [labels[key] for key in sample(pieces) if key in labels]
        unlabelled += len(sample(pieces)) - len(known)
        counts[stratum] = Count(len(pieces), len(known), sum(known))
    report.table(
        "The gate's sample (model-labelled)",
        ["data", "source", "verdict", "distinct pieces", "labelled", "wanted"],
        [[*at[:2], "kept" if at.kept else "dropped", *count] for at, count in counts.items()],
    )
    if unlabelled or not counts:
        print(f"\nNo figures: the gate or the data differ, and {unlabelled} pieces have no label.")
        return
    groups = {
        "all": list(counts),
        **{name: [at for at in counts if at.data == name] for name in ("BEAM", "transcripts")},
        "people only": [at for at in counts if at.source == "person"],
    }
    report.table(
        "The gate, weighted by sampling rate, with 95% intervals",
        ["pieces", "precision", "recall"],
        [[name, *_figures({at: counts[at] for at in group})] for name, group in groups.items()],
    )


def _turns(data: Path) -> Iterator[tuple[str, Turn]]:
    for case in datasets.beam(data / "beam"):
        if case.name in SCORED_CHATS:
            yield from (("BEAM", turn) for turn in case.turns)
    for folder, transcript in {"claude_code": CLAUDE_CODE, "codex": CODEX}.items():
        for file in sorted((data / "formats" / folder).glob("*.jsonl")):
            found = transcript.read(source_of(file), Hints())
            yield from (("transcripts", turn) for _, turn in found if isinstance(turn, Turn))


def _figures(counts: Mapping[Stratum, Count]) -> tuple[str, str]:
    kept = [count for stratum, count in counts.items() if stratum.kept]
    dropped = [count for stratum, count in counts.items() if not stratum.kept]
    found, missed = _wanted(kept), _wanted(dropped)
    precision = recall = "no data"
    if kept:
        share, labelled = found / sum(c.pieces for c in kept), sum(c.labelled for c in kept)
        wilson = binomtest(round(share * labelled), labelled).proportion_ci(method="wilson")
        precision = f"{share:.3f} ({wilson.low:.3f} to {wilson.high:.3f})"
    if found + missed:
        random = np.random.default_rng(0)
        hits, misses = _draws(kept, random), _draws(dropped, random)
        low, high = np.quantile(hits / np.maximum(1, hits + misses), [0.025, 0.975])
        recall = f"{found / (found + missed):.3f} ({low:.3f} to {high:.3f})"
    return precision, recall


def _wanted(counts: Sequence[Count]) -> float:
    return sum(count.pieces * count.wanted / count.labelled for count in counts)


def _draws(counts: Sequence[Count], random: np.random.Generator) -> np.ndarray:
    """Likely numbers of wanted pieces, with a Jeffreys prior on the part that was not labelled."""
    total = np.zeros(DRAWS)
    for pieces, labelled, wanted in counts:
        rates = random.beta(wanted + 0.5, labelled - wanted + 0.5, DRAWS)
        total += wanted + random.binomial(pieces - labelled, rates)
    return total
