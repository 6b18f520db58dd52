"""Run every timing, and print the tables."""

import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from benchmarks import datasets, pairs, report
from benchmarks.speed import cold, peers, plot, warm
from benchmarks.speed.corpus import Corpus, opened
from doxa import Embedder, Settings
from doxa.core import paths

SIZES = 10_000, 100_000, 1_000_000
MIDDLE = 100_000  # for new processes and for recall among others
BULK = 2000  # turns
EXACT = 10**9  # a shortlist that holds every passage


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
            recalls = _against_exact(corpus.queries, embedder, home)
            if size == MIDDLE:
                _among_others(corpus, embedder, home)
            with warm.apart() as process:
                given = corpus.queries, facts, corpus.fresh(warm.SINGLY + BULK, size)
                found[size] = process.submit(warm.measure, home, *given).result()
            if size == MIDDLE:
                _new_processes(home, model)
        searches = [peers.Timed(found[size].times["recall"], "Doxa", recalls)]
        for peer in (peer for peer, most in peers.PEERS.items() if size <= most):
            timed = peers.times(peer, corpus.for_peers(size), cache, model)
            rivals[peer][size] = min(float(np.median(each.milliseconds)) for each in timed)
            searches += timed
        _compare(size, searches)
    _tabulate(found)

    def line(name: str, share: float) -> dict[int, float]:
        return {size: float(np.quantile(each.times[name], share)) for size, each in found.items()}

    lines = {"Doxa p50": line("recall", 0.5), "Doxa p95": line("recall", 0.95)}
    lines |= {f"{peer} p50": times for peer, times in rivals.items() if times}
    (root / "docs" / "project" / "speed.svg").write_text(
        plot.svg(lines | {"embedding alone": line("E", 0.5)})
    )


def _against_exact(queries: list[str], embedder: Embedder, home: Path) -> list[float]:
    """For each query, the share of exact search's ten hits that `recall` returns as shipped."""
    now, found = datetime.now(UTC), []
    for shortlist in (Settings().vector_shortlist, EXACT):
        with opened(home, embedder, vector_shortlist=shortlist) as memory:
            found.append([{hit.id for hit in memory.recall(query, now=now)} for query in queries])
    return [len(hits & exact) / len(exact) for hits, exact in zip(*found, strict=True) if exact]


def _compare(size: int, searches: list[peers.Timed]) -> None:
    """The first search is Doxa's. A peer that ran out of time is compared on the queries it ran."""
    rows = []
    for each in searches:
        time, count = np.median(each.milliseconds), len(each.milliseconds)
        ratio = time / np.median(searches[0].milliseconds[:count])
        recall = f"{report.mean(each.recalls, interval=True)} (n={len(each.recalls)})"
        recall = recall if each.recalls else "not measured"
        rows.append([each.setup, f"{time:.1f} ms (n={count})", f"{ratio:.2f}", recall])
    header = "Search", "p50", "Times Doxa's", "Recall@10 against its own exact search"
    report.table(f"One search among {size:,} memories", header, rows)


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
    for shortlist in (Settings().vector_shortlist, EXACT):
        with opened(home, embedder, vector_shortlist=shortlist) as memory:
            found = (
                (asked.evidence, {hit.ref for hit in memory.recall(asked.text, now=asked.now)})
                for asked in corpus.questions
            )
            shares.append(np.array([len(wanted & refs) / len(wanted) for wanted, refs in found]))
    cells = [report.mean(list(each), interval=True) for each in (*shares, shares[0] - shares[1])]
    title = f"LoCoMo's recall@10 among {MIDDLE:,} memories"
    report.table(title, ["As shipped", "Exact search", "Difference"], [cells])
