"""The memoric experiments, on public pairs and on a simulated swarm."""

import random
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks import pairs, report
from benchmarks.datasets import Case
from benchmarks.pairs import Pair
from benchmarks.stores import Stores
from doxa import Doxa, MemoricCode, MemoricCodes

PER_SET = 100  # pairs of each label, from each set
RELIABILITIES = (0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.9, 0.95)
QUESTIONS, PANEL, SETTLED = 200, 4, 0.6
WORDINGS = (
    "Pool {} has {} workers",
    "The worker count of pool {} is {}",
    "Pool {} runs {} workers",
    "In pool {} there are {} workers",
    "The size of pool {} is {} workers",
    "Pool {} is made up of {} workers",
)


def score(stores: Stores, data: Path) -> None:
    folder, chance = data / "pairs", random.Random(0)
    sets = (
        pairs.sick(folder),
        pairs.breaking_nli(folder),
        pairs.requirements(folder, stores.embedder),
    )
    drawn = []
    for cases in sets:
        sides = [
            [pair for pair in cases if pair.label == label and pair.first != pair.second]
            for label in ("conflict", "other")
        ]
        count = min(PER_SET, *map(len, sides))  # alike, or a set's style would tell the label
        drawn += [pair for side in sides for pair in chance.sample(side, count)]
    chance.shuffle(drawn)
    with stores.open(Case("public pairs", [])) as memory:
        _state_pairs(memory, drawn)
        _show("Experiments on public pairs", memory)
    rows = []
    for name, calibrated in (("random", False), ("calibrated", True)):
        with stores.open(Case(f"simulated swarm {name}", [])) as memory:
            _simulate(memory, random.Random(0), calibrated=calibrated)
            _show(f"Experiments on a simulated swarm, with {name} confidence", memory)
            records = {each.author: each.record for each in memory.authors() if not each.domain}
        truth = np.corrcoef(RELIABILITIES, [records[f"agent {r}"] for r in RELIABILITIES])[0, 1]
        rows.append([name, len(RELIABILITIES), f"{truth:.3f}"])
    header = ["Confidence", "Agents", "Correlation with the true reliability"]
    report.table("Track records, simulated", header, rows)
    _time_scans()


def _state_pairs(memory: Doxa, drawn: Sequence[Pair]) -> None:
    """Each pair answers a question. Keys keep the judge out, so the links are the sets' labels."""
    ana, bo = memory.as_agent("first"), memory.as_agent("second")
    for number, pair in enumerate(drawn):
        where = str(number)
        question = memory.learn("Which holds?", kind="question", project=where).id
        first = ana.learn(pair.first, key="first", answers=question, project=where)
        # A repeat that made the link later would raise the confidence, and show scatter the label.
        rivals = [first.id] if pair.label == "conflict" else []
        bo.learn(pair.second, key="second", answers=question, contradicts=rivals, project=where)


def _simulate(memory: Doxa, chance: random.Random, *, calibrated: bool) -> None:
    """Each agent is right as often as its reliability.

    A `calibrated` one's confidence is that, with noise, which puts the truth into its codes.
    No two texts of one question are worded alike, or any hash would see who agrees.
    """
    for number in range(QUESTIONS):
        where, size = str(number), chance.randrange(10, 90)
        asked = memory.learn(f"How large is pool {number}?", kind="question", project=where).id
        claims: dict[str, int] = {}
        wordings = chance.sample(WORDINGS, PANEL + 1)
        for reliability in chance.sample(RELIABILITIES, PANEL):
            value = size if chance.random() < reliability else size + chance.choice((-2, -1, 1, 2))
            unrelated = chance.choice(RELIABILITIES)
            centre = reliability if calibrated else unrelated
            sureness = min(max(chance.gauss(centre, 0.2), 0.05), 1)
            agent = memory.as_agent(f"agent {reliability}")
            # With a key each, those who agree keep their own claims. So links must be stated.
            rivals = [each for each, other in claims.items() if other != value]
            text = wordings.pop().format(number, value)
            options = {"key": str(reliability), "answers": asked, "project": where}
            claim = agent.learn(text, confidence=sureness, contradicts=rivals, **options)  # type: ignore[arg-type]
            claims[claim.id] = value
        if chance.random() < SETTLED:
            right = [each for each, value in claims.items() if value == size]
            text = wordings.pop().format(number, size)
            memory.learn(
                text, kind="decision", key="decided", answers=asked, supports=right, project=where
            )
            for wrong in (each for each in claims if each not in right):
                memory.refute(wrong)


def _show(title: str, memory: Doxa) -> None:
    rows = [
        [
            each.name,
            each.measure,
            each.sample,
            each.figure,
            each.verdict,
        ]
        for each in memory.memoric.experiments()
    ]
    report.table(title, ["Experiment", "Measure", "Cases", "Figure", "Verdict"], rows)


def _time_scans() -> None:
    rows, probe = [], MemoricCode.encode("A probe")
    for count in (100_000, 1_000_000):
        data = np.random.default_rng(0).integers(0, 256, (count, 12), np.uint8)
        data[:, 6] &= 0x3F
        codes, seconds = MemoricCodes(data.tobytes()), []
        for _ in range(5):
            started = time.perf_counter()
            codes.epistemic_distances(probe)
            seconds.append(time.perf_counter() - started)
        rows.append([count, f"{1000 * np.median(seconds):.1f}"])
    report.table("Scanning codes", ["Codes", "Epistemic distances, ms"], rows)
