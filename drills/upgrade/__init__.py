"""Bring over what the first release wrote, and be killed on the way. Nothing may differ for it.

A short run takes the first two ways from `tests/frozen/format-1`, and so needs no git history.
"""

import json
import multiprocessing
import os
import shutil
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.cluster import Cluster, program
from doxa import Doxa, Settings, migrate, restore_backup
from drills import Figures, UnavailableError, kills, noting
from drills.machine import Machine, WordEmbedder, in_child
from drills.sync.inspection import fates
from drills.sync.world import UnevenJudge
from drills.upgrade import release
from drills.upgrade.contents import USER, check_loaded, check_retrieved, check_whole, clock

WAYS = "data folder", "database", "backup", "archive", "export", "move to PostgreSQL"
KILLS = 12  # for each way
RETRIEVAL = '{"archivist"'  # starts the observation that records each attempt at one

Fuse = Callable[[Callable[[], None], Callable[[], None], float], float]
FUSES: list[Fuse] = [kills.by_steps, kills.by_time]


def run(folder: Path, seed: int, short: bool) -> Figures:
    if not program("initdb"):
        raise UnavailableError("PostgreSQL's server is not installed.")
    written = release.ROOT / "tests/frozen/format-1" if short else release.write(folder / "release")
    chance, places, figures = Random(seed), (folder / str(n) for n in count()), Figures()
    with Cluster() as server:
        for way in WAYS[:2] if short else WAYS:
            with noting(f"The way was: {way}."):
                trials = (_Trial(way, written, place, server) for place in places)
                figures |= _drill(trials, chance, 1 if short else KILLS)
    return figures


def _drill(trials: Iterator["_Trial"], chance: Random, wanted: int) -> Figures:
    (whole := next(trials)).arrive()
    whole.check_arrived()
    fuses = FUSES[:wanted]
    lengths = {}
    for fused, calm in zip(fuses, trials, strict=False):
        lengths[fused] = in_child(fused, calm.upgrade, _die, threading.TIMEOUT_MAX)
    expected, killed = calm.state(), 0
    while killed < wanted:
        trial, fused = next(trials), chance.choice(fuses)
        # A second kill strikes while the first one's leavings are being cleared up.
        for share in (1, 0.3)[: min(chance.randint(1, 2), wanted - killed)]:
            killed += _is_killed(fused, trial.upgrade, chance.uniform(0, lengths[fused] * share))
        trial.upgrade()
        found = trial.state()
        assert found == expected, f"A kill left {found - expected} for {expected - found}."
        shutil.rmtree(trial.machine.folder)
    marked = sum(number for (*_, claims), number in expected.items() if claims)
    counts = {"kills": killed, "memories": expected.total(), "marked by the audit": marked}
    return {f"{whole.way}: {name}": number for name, number in counts.items()}


def _die() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def _is_killed(fused: Fuse, work: Callable[[], None], fuse: float) -> bool:
    life = multiprocessing.get_context("fork").Process(target=fused, args=(work, _die, fuse))
    life.start()
    life.join()
    assert life.exitcode in (0, -signal.SIGKILL), "An upgrade failed."
    return bool(life.exitcode)


class _Trial:
    """A machine that has the old key, and one of the things that the release wrote."""

    def __init__(self, way: str, written: Path, folder: Path, server: Cluster) -> None:
        self.way, self.machine, self._written = way, Machine(folder), written
        self._url = server.database() if way in ("database", "move to PostgreSQL") else ""
        self._places: dict[str, Any] = {
            "key_file": self.machine.key_file,
            "checkpoints": self.machine.checkpoints,
        }
        self.machine.key_file.parent.mkdir(parents=True)
        shutil.copy(written / "keyring", self.machine.key_file)
        if way == "database":
            server.sql((written / "postgres.sql").read_text(), self._url)
        elif way in ("data folder", "move to PostgreSQL"):
            shutil.copytree(written / "home", self.machine.home)

    def arrive(self) -> None:
        """What a user does first, and does again if it was cut off."""
        home = self.machine.home
        if self.way == "backup":
            restore_backup(self._written / "backup", home, **self._places)
        elif self.way == "move to PostgreSQL" and not self._has_moved():
            migrate("postgres", home, database_url=self._url, **self._places)
        with self._open() as memory:
            if self.way == "export":
                assert not memory.import_files(self._written / "export.jsonl").problems
            elif self.way == "archive":
                if not memory.archives.archivists():
                    memory.archives.add("attic", self._written / "archive")
                assert not memory.archives.retrieve("attic").problem

    def upgrade(self) -> None:
        """Upkeep rebuilds each persona's view, and puts its claims before the trained judge."""
        self.arrive()
        with self._open() as memory:
            memory.maintain()

    def check_arrived(self) -> None:
        with self._open() as memory:
            if self.way == "export":
                check_loaded(memory, self._written)
            elif self.way == "archive":
                check_retrieved(memory, self._written)
            else:
                check_whole(memory, self._written)

    def state(self) -> Counter[tuple[object, ...]]:
        """Without ids, since some are made on the way."""
        held = Counter[tuple[object, ...]]()
        with self._open() as memory:
            for persona in (memory, memory.for_user(USER)):
                assert persona.verify().ok, "A ledger fails verify."
                assert not persona.audit().judged, "Claims still wait for the judge."
                for each in fates(persona).values():
                    if self.way == "archive" and each.text.startswith(RETRIEVAL):
                        continue
                    claims = tuple(sorted(text for text, _ in each.outdated))
                    held[each.text, each.status, each.project, each.has_vectors, claims] += 1
        return held

    def _has_moved(self) -> bool:
        return "database" in json.loads((self.machine.home / "store.json").read_bytes())

    def _open(self) -> Doxa:
        return Doxa(
            self.machine.home,
            **self._places,
            database_url=self._url,
            settings=Settings(reader="none", reranker="none"),
            embedder=WordEmbedder(),
            stance=UnevenJudge(0),
            clock=clock,
        )
