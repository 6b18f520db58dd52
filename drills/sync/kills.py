"""Machines write, forget and sync through one location, and are killed inside their syncs."""

import multiprocessing
import os
import signal
from pathlib import Path
from random import Random
from unittest import mock

from fsspec import url_to_fs

from doxa import Doxa, import_keys
from drills import Figures, kills, promises
from drills.machine import Machine
from drills.sync.inspection import contents_in, fates
from drills.writer import Receipt, new_word, words_in

KEY = "cd" * 32
MACHINES = 3
ROUND = 30  # kills between two checks
SMALL = {  # so that a few memories take the paths of a large store
    "doxa.sync.rules.merging.FULL": 12_000,
    "doxa.sync.rules.merging.MOST_SMALL": 2,
    "doxa.sync.transfer.BATCH": 3,
}


def run(folder: Path, location: str, seed: int, count: int) -> Figures:
    machines, chance = [Machine(folder / str(n)) for n in range(MACHINES)], Random(seed)
    for machine in machines:
        import_keys(KEY, machine.key_file)
        with machine.open() as memory:
            memory.sync(location)
    log, forking = kills.Log(folder, 0, Receipt), multiprocessing.get_context("fork")
    for done in range(1, count + 1):
        life = forking.Process(target=_live, args=(chance.choice(machines), log, seed + done))
        life.start()
        life.join()
        assert life.exitcode == -signal.SIGKILL, "A sync failed."
        if done % ROUND == 0 or done == count:
            held = _check(machines, log.entries(), location, folder / f"copy-{done}")
    return {"kills inside sync": count, **held}


def _live(machine: Machine, log: kills.Log[Receipt], seed: int) -> None:
    """Each sync measures out the fuse of the next."""
    chance, fuse = Random(seed), 1e9
    fused = chance.choice([kills.by_steps, kills.by_steps, kills.by_time])
    for name, value in SMALL.items():
        mock.patch(name, value).start()
    with machine.open() as memory:

        def sync() -> None:
            assert not memory.sync().error

        while True:
            _work(memory, log, chance)
            took = fused(sync, lambda: os.kill(os.getpid(), signal.SIGKILL), fuse)
            fuse = chance.uniform(0, took)


def _work(memory: Doxa, log: kills.Log[Receipt], chance: Random) -> None:
    for word in [new_word(chance) for _ in range(chance.randint(1, 4))]:
        log.add(Receipt(word, "stored", memory.learn(f"Parcel {word}", project=word[:6]).id))
    if chance.random() < 0.5:
        chosen = chance.choice(memory.memories(20, all_projects=True).memories)
        memory.forget(chosen.id)
        log.add(Receipt(words_in(chosen.text)[0], "scrubbed", chosen.id))


def _check(machines: list[Machine], receipts: list[Receipt], location: str, copy: Path) -> Figures:
    for machine in machines * 3:
        with machine.open() as memory:
            synced = memory.sync()
    assert not synced.waiting, "A record waits for one that is lost."
    assert not synced.problems, f"A file was left broken: {synced.problems}"
    agreed = []
    for machine in machines:
        held = promises.check(machine, receipts)
        with machine.open() as memory:
            agreed.append(fates(memory))
    assert all(each == agreed[0] for each in agreed), "The machines disagree."
    system, root = url_to_fs(location)
    system.invalidate_cache()
    copy.mkdir()
    system.get(f"{root}/*", f"{copy}/")
    found, gone = contents_in(copy, KEY), {i for i, fate in agreed[0].items() if not fate.text}
    assert found == agreed[0].keys() - gone, (
        "The location does not hold just what is not forgotten."
    )
    assert not leaked_words(copy), "A planted word is in the location."
    return {**held, "files in the location": len(list(copy.iterdir()))}


def leaked_words(folder: Path) -> list[str]:
    """In the names and the bytes of all its files."""
    files = [file for file in folder.rglob("*") if file.is_file()]
    return [w for f in files for w in words_in(f.name + f.read_bytes().decode("latin-1"))]
