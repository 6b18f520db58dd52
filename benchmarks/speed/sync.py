"""Time sync through a folder, beside `wake`, as the store grows.

Sync copies vectors and never reads them, so hashed words of the real width stand in for them.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.speed.corpus import KEY, Corpus, opened
from benchmarks.stores import Floats
from doxa import Doxa, Embedder, load_stance
from drills.machine import WordEmbedder

SIZES = 10_000, 100_000
WARM, COLD = 15, 3  # repeats
NEW = 10  # memories


class _Counted(WordEmbedder):
    """Under the real embedder's name, so that the command line uses the same view."""

    def __init__(self, real: Embedder) -> None:
        self.id, self.width, self.texts = real.id, real.width, 0

    def embed(self, texts: Sequence[str]) -> Floats:
        self.texts += len(texts)
        return super().embed(texts)


class _Times:
    def __init__(self) -> None:
        self.taken: dict[str, list[tuple[float, float]]] = defaultdict(list)

    @contextmanager
    def of(self, name: str) -> Iterator[None]:
        began = self._clocks()
        yield
        wall, cpu = self._clocks() - began
        self.taken[name].append((wall, cpu))

    def cell(self, name: str) -> str:
        wall, cpu = np.median(self.taken[name], axis=0) * 1000
        return f"{wall:,.1f} ({cpu:,.1f})" if wall < 100 else f"{wall:,.0f} ({cpu:,.0f})"

    def _clocks(self) -> Floats:
        children = os.times().children_user + os.times().children_system
        return np.array([time.perf_counter(), time.process_time() + children])


def score(data: Path, real: Embedder, sizes: Sequence[int] = SIZES) -> None:
    found = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            corpus = Corpus(data, _Counted(real), Path(scratch) / "built")
            found.append(_measure(corpus, real, size, Path(scratch)))
    rows = [[name, *(each[name] for each in found)] for name in found[0]]
    header = ["Median in ms, with the CPU's time", *(f"{size:,}" for size in sizes)]
    report.table("Sync through a folder", header, rows)


def _measure(corpus: Corpus, real: Embedder, size: int, scratch: Path) -> dict[str, str]:
    times, location, embedder = _Times(), scratch / "location", _Counted(real)
    seeds, no_judge = iter(range(10**6)), load_stance("none")  # nothing here is learned apart

    def add(memory: Doxa) -> None:
        memory.ingest(corpus.fresh(NEW, next(seeds)))

    with (
        opened(corpus.store(size, scratch), _Counted(real), no_judge, auto_sync=False) as first,
        opened(scratch / "second", embedder, no_judge, auto_sync=False) as second,
    ):
        with times.of("The first sync"):
            first.sync(location)
        with times.of("A new machine joins"):
            second.sync(location)
        assert second.memories(all_projects=True).total == first.memories(all_projects=True).total
        second.reindex()
        embedded, files = embedder.texts, list(location.iterdir())
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        for _ in range(WARM):
            with times.of("`wake`"):
                first.wake()
            first.sleep()
            add(first)
            with times.of("Sending ten"):
                first.sync()
            with times.of("Receiving ten"):
                second.sync()
            with times.of("Nothing new"):
                assert not second.sync().received
        for _ in range(COLD):
            _command(first.home, "wake", times, "`doxa wake`")
            add(first)
            _command(first.home, "sync", times, "`doxa sync`, sending ten")
            _command(second.home, "sync", times, "`doxa sync`, receiving ten")
            _command(second.home, "sync", times, "`doxa sync`, nothing new")
    return {name: times.cell(name) for name in times.taken} | {
        "Texts that the new machine embedded": f"{embedded:,}",
        "Files, and MB": f"{len(files)}, {megabytes:.0f}",
    }


def _command(home: Path, command: str, times: _Times, name: str) -> None:
    (config := home / "config.toml").write_text("auto_sync = false\n")
    places = {"HOME": home, "KEY": KEY, "CHECKPOINTS": home / "checkpoints", "CONFIG": config}
    environment = os.environ | {f"DOXA_{what}": str(place) for what, place in places.items()}
    with times.of(name):
        subprocess.run(
            [sys.executable, "-m", "doxa", command],
            env=environment | {"DOXA_DATABASE_URL": ""},
            cwd=home,
            check=True,
            capture_output=True,
        )
