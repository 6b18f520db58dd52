"""Run every timing, and print the tables."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks import datasets, pairs, report
from benchmarks.speed import cold, peers, plot, warm
from benchmarks.speed.corpus import Corpus, opened
from doxa import Embedder, Settings
from doxa.core import paths

SIZES = 10_000, 100_000, 1_000_000
MIDDLE = 100_000  # for new processes and for recall among others. No peer is given more.
BULK = 2000  # turns


def score(data: Path, embedder: Embedder, root: Path, sizes: Sequence[int] = SIZES) -> None:
    cache, model = root / ".cache" / "speed", paths.models() / embedder.id
    corpus, found = Corpus(data, embedder, cache), {}
    facts = [fact for case in datasets.facts() for fact in case.facts.values()]
    cases = (pair for file in sorted(data.glob("beliefs/*.jsonl")) for pair in pairs.cases(file))
    facts += (text for pair in cases for text in (pair.first, pair.second))
    rivals: dict[str, dict[int, float]] = {peer: {} for peer in peers.PEERS}
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            home = corpus.store(size, Path(scratch))
            if size == MIDDLE:
                _among_others(corpus, embedder, home)
            with warm.apart() as process:
                given = corpus.queries, facts, corpus.fresh(warm.SINGLY + BULK, size)
                found[size] = process.submit(warm.measure, home, *given).result()
            if size == MIDDLE:
                _new_processes(home, model)
        for peer in peers.PEERS if size <= MIDDLE else ():
            timed = peers.times(peer, corpus.for_peers(size), cache, model)
            rivals[peer][size] = float(np.median(timed.milliseconds))
            own = np.median(found[size].times["recall"][: len(timed.milliseconds)])
            print(
                f"{peer} at {size:,}: p50 {rivals[peer][size]:.1f} ms, n={len(timed.milliseconds)},"
                f" {rivals[peer][size] / own:.1f} times Doxa's. {timed.setup}"
            )
    _tabulate(found)

    def line(name: str, share: float) -> dict[int, float]:
        return {size: float(np.quantile(each.times[name], share)) for size, each in found.items()}

    lines = {"Doxa p50": line("recall", 0.5), "Doxa p95": line("recall", 0.95)}
    lines |= {f"{peer} p50": times for peer, times in rivals.items() if times}
    (root / "docs" / "project" / "speed.svg").write_text(
        plot.svg(lines | {"embedding alone": line("E", 0.5)})
    )


def _tabulate(found: dict[int, warm.Figures]) -> None:
    def cell(figures: warm.Figures, name: str, share: float = 0.5) -> str:
        if not (times := figures.times.get(name)):
            return "no data"
        time = np.quantile(times, share)
        return f"{time:.1f} ms, {time / np.median(figures.times['E']):.1f} E (n={len(times)})"

    names = "E", "recall", "after a write", "filtered", *warm.WRITES
    rows = [
        [name, *(cell(each, name) for each in found.values())]
        for name in (*names, "wake", "forget", "a page of 50", "the inbox", "the census")
    ]
    rows.insert(2, ["recall p95", *(cell(each, "recall", 0.95) for each in found.values())])
    rows.append(["bulk import", *(f"{each.bulk:.0%}" for each in found.values())])
    rows.append(["resident", *(f"{each.resident:,.0f} MB" for each in found.values())])
    report.table("Speed", ["Memories", *(f"{size:,}" for size in found)], rows)


def _new_processes(home: Path, model: Path) -> None:
    rows = [
        [name, f"{own:.2f} s", f"{least:.2f} s", f"{own / least:.2f}"]
        for name, (own, least) in cold.measure(home, model).items()
    ]
    report.table("New processes", ["Case", "Doxa", "Yardstick", "Ratio"], rows)


def _among_others(corpus: Corpus, embedder: Embedder, home: Path) -> None:
    shares = []
    for shortlist in (Settings().vector_shortlist, 10**9):
        with opened(home, embedder, vector_shortlist=shortlist) as memory:
            found = (
                (asked.evidence, {hit.ref for hit in memory.recall(asked.text, now=asked.now)})
                for asked in corpus.questions
            )
            shares.append(np.array([len(wanted & refs) / len(wanted) for wanted, refs in found]))
    cells = [report.mean(list(each), interval=True) for each in (*shares, shares[0] - shares[1])]
    title = f"LoCoMo's recall@10 among {MIDDLE:,} memories"
    report.table(title, ["As shipped", "Exact search", "Difference"], [cells])
