"""python3 run.py drill: writers on three machines, while the database restarts and fails over."""

import logging
import multiprocessing
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.cluster import Cluster, machine
from doxa import Turn, UnconfirmedError, UnreachableError

HOMES, WRITERS = 3, 4
CALM = 4  # seconds of writing around each fault


def main() -> None:
    with Cluster() as server:
        passed = drill("Restarts", server.database(), lambda: _restarts(server))
    with Cluster() as primary, Cluster(primary) as standby:
        primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.sql("SELECT pg_reload_conf()")
        while primary.sql("SELECT sync_state FROM pg_stat_replication") != [("sync",)]:
            time.sleep(0.1)
        both = f":{primary.port},127.0.0.1:{standby.port}/"
        url = primary.database().replace(f":{primary.port}/", both)
        passed &= drill("Failover", url, lambda: _failover(primary, standby))
    sys.exit(not passed)


def drill(title: str, url: str, disturb: Callable[[], None]) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        homes, signals = [Path(scratch, f"home{n}") for n in range(HOMES)], Path(scratch)
        with ProcessPoolExecutor(HOMES * WRITERS, multiprocessing.get_context("spawn")) as pool:
            writers = [pool.submit(_write, h, n, url) for h in homes for n in range(WRITERS)]
            try:
                while len(list(signals.glob("*.ready"))) < len(writers):
                    for stopped in (each for each in writers if each.done()):
                        stopped.result()
                    time.sleep(0.1)
                disturb()
                time.sleep(CALM)
            finally:
                (signals / "stop").touch()
        fates = [each.result() for each in writers]
        states = [_state(home, url) for home in homes]
        rebuilt = _state(Path(scratch, "new"), url)
    told = {text: fate for each in fates for text, fate in each.items()}
    held = Counter(text for _, text, _ in rebuilt[0] if text)
    faults = {
        "lost": sum(not held[text] for text in told if told[text] == "acknowledged"),
        "doubled": sum(count > 1 for count in held.values()),
        "stored though refused or forgotten": sum(
            held[text] for text in told if told[text] in ("refused", "forgotten")
        ),
        "writers that never recovered": sum([*each.values()][-1] == "refused" for each in fates),
        "views that differ": sum(state != rebuilt for state in states),
        "failed verifies": sum(root is None for _, root in (*states, rebuilt)),
    }
    for counts in (Counter(told.values()), faults):
        print(f"{title}: {', '.join(f'{count:,} {what}' for what, count in counts.items())}")
    return not any(faults.values())


def _restarts(server: Cluster) -> None:
    for crash in (False, True, False, True, True):
        time.sleep(CALM)
        server.stop(crash=crash)
        server.start()


def _failover(primary: Cluster, standby: Cluster) -> None:
    time.sleep(CALM)
    primary.stop(crash=True)
    standby.promote()


def _write(home: Path, number: int, url: str) -> dict[str, str]:
    """What this writer was told of each text. Turns with no ref are never merged."""
    logging.getLogger("doxa").setLevel(logging.ERROR)
    fates: dict[str, str] = {}
    with machine(home, url) as memory:
        (home.parent / f"{home.name}-{number}.ready").touch()
        while not (home.parent / "stop").exists():
            text, failed = f"{home.name} writer {number} write {len(fates)}", "refused"
            try:
                [stored] = memory.ingest([Turn("Ana", text)]).ids
                fates[text] = failed = "acknowledged"
                if len(fates) % 10 == 0:
                    memory.forget(stored)
                    fates[text] = "forgotten"
            except UnreachableError:
                fates[text] = failed
                time.sleep(0.2)
            except UnconfirmedError:
                fates[text] = "unconfirmed"
    return fates


def _state(home: Path, url: str) -> tuple[list[tuple[str, str, str]], str | None]:
    with machine(home, url) as memory:
        total = memory.memories(1).total
        pages = (memory.memories(1000, start).memories for start in range(0, total, 1000))
        return [(m.id, m.text, repr(m)) for page in pages for m in page], memory.verify().root


if __name__ == "__main__":
    main()
