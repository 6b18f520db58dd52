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


def score(stores: Stores, data: Path) -> None:
    folder, chance = data / "pairs", random.Random(0)
    sets = (
        pairs.sick(folder),
        pairs.breaking_nli(folder),
        pairs.requirements(folder, stores.embedder),
    )
    drawn = []
    for cases in sets:
        for label in ("conflict", "other"):
            alike = [pair for pair in cases if pair.label == label and pair.first != pair.second]
            drawn += chance.sample(alike, min(PER_SET, len(alike)))
    chance.shuffle(drawn)
    with stores.open(Case("public pairs", [])) as memory:
        _state_pairs(memory, drawn)
        _show("Experiments on public pairs", memory)
    with stores.open(Case("simulated swarm", [])) as memory:
        _simulate(memory, chance)
        _show("Experiments on a simulated swarm", memory)
        records = {each.author: each.record for each in memory.authors() if each.domain is None}
    truth = np.corrcoef(RELIABILITIES, [records[f"agent {r}"] for r in RELIABILITIES])[0, 1]
    report.table(
        "Track records, simulated",
        ["Agents", "Correlation with the true reliability"],
        [[len(RELIABILITIES), f"{truth:.3f}"]],
    )
    _time_scans()


def _state_pairs(memory: Doxa, drawn: Sequence[Pair]) -> None:
    """Each pair answers a question. Keys keep the judge out, so the links are the sets' labels."""
    ana, bo = memory.as_agent("first"), memory.as_agent("second")
    for number, pair in enumerate(drawn):
        where = str(number)
        question = memory.learn("Which holds?", kind="question", project=where).id
        first = ana.learn(pair.first, key="first", answers=question, project=where)
        bo.learn(pair.second, key="second", answers=question, project=where)
        if pair.label == "conflict":  # a later event, so that the link really comes afterwards
            bo.learn(pair.second, key="second", contradicts=first.id, project=where)


def _simulate(memory: Doxa, chance: random.Random) -> None:
    """Each agent is right as often as its reliability. Its confidence is that, with noise."""
    for number in range(QUESTIONS):
        where, size = str(number), chance.randrange(10, 90)
        asked = memory.learn(f"How large is pool {number}?", kind="question", project=where).id
        claims: dict[str, int] = {}
        for reliability in chance.sample(RELIABILITIES, PANEL):
            value = size if chance.random() < reliability else size + chance.choice((-2, -1, 1, 2))
            sureness = min(max(chance.gauss(reliability, 0.2), 0.05), 1)
            agent = memory.as_agent(f"agent {reliability}")
            # With a key each, those who agree keep their own claims. So links must be stated.
            rivals = [each for each, other in claims.items() if other != value]
            text = f"Pool {number} has {value} workers"
            options = {"key": str(reliability), "answers": asked, "project": where}
            claim = agent.learn(text, confidence=sureness, contradicts=rivals, **options)  # type: ignore[arg-type]
            claims[claim.id] = value
        if chance.random() < SETTLED:
            right = [each for each, value in claims.items() if value == size]
            text = f"Pool {number} has {size} workers"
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
            each.cases,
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
