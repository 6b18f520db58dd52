"""The ledger on PostgreSQL: appends, opening one of many personas, and a new machine's catch-up."""

import logging
import multiprocessing
import random
import statistics
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import cycle, islice
from multiprocessing.synchronize import Barrier
from pathlib import Path

from benchmarks import datasets
from benchmarks.cluster import Cluster, machine
from doxa import Embedder, Turn, load_embedder

SECONDS = 10
PERSONAS, EACH = 1000, 20
MEMORIES, SAMPLE = 100_000, 3000


def score(data: Path, cached: Embedder) -> None:
    turns = [turn for case in datasets.locomo(data / "locomo") for turn in case.turns]
    turns = [replace(turn, ref=None) for turn in turns]
    with Cluster() as server, tempfile.TemporaryDirectory() as scratch:
        print("\nWriters | Appends a second, one persona | A persona each")
        for writers in (1, 4, 16):
            rates = (_appends(server, Path(scratch), writers, apart) for apart in (False, True))
            print(writers, *(f"{rate:.0f}" for rate in rates), sep=" | ", flush=True)
        _opening(server, Path(scratch), turns, cached)
        _catching_up(server, Path(scratch), turns, cached)


def _appends(server: Cluster, scratch: Path, writers: int, apart: bool) -> float:
    url, home = server.database(), Path(tempfile.mkdtemp(dir=scratch), "home")
    with multiprocessing.Manager() as manager:
        start = manager.Barrier(writers)
        with ProcessPoolExecutor(writers, multiprocessing.get_context("spawn")) as pool:
            names = [f"p{number if apart else 0}" for number in range(writers)]
            counts = [pool.submit(_append, home, url, name, start) for name in names]  # type: ignore[arg-type]
            return sum(each.result() for each in counts) / SECONDS


def _append(home: Path, url: str, persona: str, start: Barrier) -> int:
    logging.getLogger("doxa").setLevel(logging.ERROR)
    with machine(home, url, persona=persona) as memory:
        memory.ingest([Turn("Ana", "Ready")])
        start.wait()
        end, count = time.monotonic() + SECONDS, 0
        while time.monotonic() < end:
            memory.ingest([Turn("Ana", f"Crate {count} was left at the north dock this morning")])
            count += time.monotonic() < end
    return count


def _opening(server: Cluster, scratch: Path, turns: Sequence[Turn], embedder: Embedder) -> None:
    url, said = server.database(), cycle(turns)
    with machine(scratch / "filler", url, embedder) as memory:
        for user in range(PERSONAS):
            memory.for_user(user).ingest(islice(said, EACH))
    chosen = random.Random(0).sample(range(PERSONAS), 200)
    print(f"\nOpening one of {PERSONAS:,} personas of {EACH} turns, to its first listing")
    for title in ("with no view on this machine", "with a saved view"):
        with machine(scratch / "opener", url, embedder) as memory:
            times = []
            for user in chosen:
                began = time.perf_counter()
                assert memory.for_user(user).memories(1).total == EACH
                times.append(1000 * (time.perf_counter() - began))
        p95 = statistics.quantiles(times, n=20)[-1]
        print(f"{title}: p50 {statistics.median(times):.1f} ms, p95 {p95:.1f} ms")
    _sizes(server, url, scratch / "filler", PERSONAS, "persona")


def _catching_up(server: Cluster, scratch: Path, turns: Sequence[Turn], cached: Embedder) -> None:
    url, said = server.database(), cycle(turns)
    with machine(scratch / "first", url, cached) as memory:
        for _ in range(MEMORIES // 1000):
            memory.ingest(islice(said, 1000))
    real, texts = load_embedder(), [f"{turn.speaker}: {turn.text}" for turn in turns[:SAMPLE]]
    real.embed(["ready"])
    began = time.perf_counter()
    real.embed(texts)
    embedding = (time.perf_counter() - began) / len(texts) * MEMORIES
    began = time.perf_counter()
    with machine(scratch / "second", url, real) as memory:
        assert memory.memories(1).total == MEMORIES
        caught_up = time.perf_counter() - began
        assert memory.reindex() == 0
    print(
        f"\nCatching up on {MEMORIES:,} memories: {caught_up:.1f} s. Embedding them, at the rate "
        f"of {len(texts):,}: {embedding:.0f} s, or {embedding / caught_up:.1f} times as long."
    )
    _sizes(server, url, scratch / "second", MEMORIES, "memory")


def _sizes(server: Cluster, url: str, home: Path, count: int, unit: str) -> None:
    query = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
    [(stored,)] = server.sql(f"{query} WHERE relkind = 'r' AND relname LIKE 'doxa%'", url)
    local = sum(file.stat().st_size for file in home.rglob("*") if file.is_file())
    print(f"Bytes a {unit}: {stored / count:,.0f} on the server, {local / count:,.0f} on a machine")
