"""Writers on three machines, while the database restarts and fails over."""

import logging
import multiprocessing
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from typing import Self

from benchmarks.cluster import Cluster, machine, program
from doxa import Turn, UnconfirmedError, UnreachableError
from drills import Figures, UnavailableError

HOMES = 3
PATIENCE = 60  # seconds for a writer to recover


def run(folder: Path, seed: int, short: bool) -> Figures:
    if not program("initdb"):
        raise UnavailableError("PostgreSQL's server is not installed.")
    writers, seconds, crashes = (1, 0.3, [True]) if short else (4, 4, [False, True] * 2 + [True])
    chance = Random(seed)

    def calm() -> None:
        time.sleep(seconds * chance.uniform(0.75, 1.25))

    with Cluster() as server, _Writers(folder / "restarts", server.database(), writers) as busy:
        for crash in crashes:
            calm()
            server.stop(crash=crash)
            server.start()
        calm()
        figures = busy.check("restarts")
    if short:
        return figures
    with Cluster() as primary, Cluster(primary) as standby:
        primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.sql("SELECT pg_reload_conf()")
        while primary.sql("SELECT sync_state FROM pg_stat_replication") != [("sync",)]:
            time.sleep(0.1)
        both = f":{primary.port},127.0.0.1:{standby.port}/"
        url = primary.database().replace(f":{primary.port}/", both)
        with _Writers(folder / "failover", url, writers) as busy:
            calm()
            primary.stop(crash=True)
            standby.promote()
            calm()
            return figures | busy.check("failover")


class _Writers:
    """`each` processes in every data folder, which are all writing once this is entered."""

    def __init__(self, folder: Path, url: str, each: int) -> None:
        folder.mkdir()
        self._folder, self._url = folder, url
        self._homes = [folder / f"home{number}" for number in range(HOMES)]
        self._pool = ProcessPoolExecutor(HOMES * each, multiprocessing.get_context("spawn"))
        self._work = [
            self._pool.submit(_write, home, n, url) for home in self._homes for n in range(each)
        ]

    def __enter__(self) -> Self:
        while len(list(self._folder.glob("*.ready"))) < len(self._work):
            for stopped in (each for each in self._work if each.done()):
                self.__exit__()
                stopped.result()
            time.sleep(0.1)
        return self

    def __exit__(self, *error: object) -> None:
        (self._folder / "stop").touch()
        self._pool.shutdown()

    def check(self, title: str) -> Figures:
        (self._folder / "finish").touch()
        fates = [each.result(PATIENCE) for each in self._work]
        states = [_state(home, self._url) for home in self._homes]
        rebuilt = _state(self._folder / "new", self._url)
        told = {text: fate for each in fates for text, fate in each.items()}
        held = Counter(text for _, text, _ in rebuilt[0] if text)
        faults = {
            "lost": sum(not held[text] for text in told if told[text] == "acknowledged"),
            "doubled": sum(count > 1 for count in held.values()),
            "stored though refused or forgotten": sum(
                held[text] for text in told if told[text] in ("refused", "forgotten")
            ),
            "views that differ": sum(state != rebuilt for state in states),
            "failed verifies": sum(root is None for _, root in (*states, rebuilt)),
        }
        assert not any(faults.values()), f"After the {title}: {faults}"
        return {f"{title}: {fate}": count for fate, count in Counter(told.values()).items()}


def _write(home: Path, number: int, url: str) -> dict[str, str]:
    """What this writer was told of each text. Turns with no ref are never merged."""
    logging.getLogger("doxa").setLevel(logging.ERROR)
    fates: dict[str, str] = {}
    with machine(home, url) as memory:
        while not (home.parent / "stop").exists():
            text, failed = f"{home.name} writer {number} write {len(fates)}", "refused"
            try:
                [stored] = memory.ingest([Turn("Ana", text)]).ids
                fates[text] = failed = "acknowledged"
                if len(fates) % 10 == 1:
                    memory.forget(stored)
                    fates[text] = "forgotten"
            except UnreachableError:
                fates[text] = failed
                time.sleep(0.2)
            except UnconfirmedError:
                fates[text] = "unconfirmed"
            (home.parent / f"{home.name}-{number}.ready").touch()
            if fates[text] == "acknowledged" and (home.parent / "finish").exists():
                break
    return fates


def _state(home: Path, url: str) -> tuple[list[tuple[str, str, str]], str | None]:
    with machine(home, url) as memory:
        total = memory.memories(1).total
        pages = (memory.memories(1000, start).memories for start in range(0, total, 1000))
        return [(m.id, m.text, repr(m)) for page in pages for m in page], memory.verify().root
