"""A view is deleted, truncated or bit-flipped: when closed, after a crash, or while in use."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from random import Random

from doxa.core.sqlite import PAGE_SIZE
from drills import Figures, noting, promises
from drills.machine import MOMENTS, Machine
from drills.writer import Writer


def _delete(file: Path, chance: Random) -> None:
    file.unlink()


def _truncate(file: Path, chance: Random) -> None:
    size = chance.randrange(file.stat().st_size)
    with file.open("r+b") as stream:
        stream.truncate(chance.choice([size, size // PAGE_SIZE * PAGE_SIZE, size % 200]))


def _flip(file: Path, chance: Random) -> None:
    """One flip in three is in the header, which is not encrypted."""
    with file.open("r+b") as stream:
        for _ in range(chance.choice([1, 1, 20])):
            stream.seek(place := chance.randrange(chance.choice([32, *[file.stat().st_size] * 2])))
            [byte] = stream.read(1)
            stream.seek(place)
            stream.write(bytes([byte ^ 1 << chance.randrange(8)]))


HARMS: dict[str, Callable[[Path, Random], None]] = {
    "deleted": _delete,
    "truncated": _truncate,
    "bit-flipped": _flip,
}


def run(folder: Path, seed: int, short: bool) -> Figures:
    chance, stores, trials = Random(seed), 1 if short else 20, list(product(HARMS, MOMENTS))
    # Another process does the harm, since closing a file would give up this one's locks on it.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as vandal:
        for number in range(stores):
            machine = Machine(folder / str(number))
            writer = Writer(machine, folder, chance)
            with machine.open() as memory:
                writer.work(memory, 10 if short else 40)
            for harm, moment in chance.sample(trials, len(trials)):
                with noting(f"The view was {harm} when {moment}, in store {number}."):
                    with writer.opened(moment) as memory:
                        file = chance.choice(_in_reach(machine))
                        vandal.submit(HARMS[harm], file, Random(chance.random())).result()
                        promises.check_replies(memory, writer.receipts.values())
                        writer.work(memory, 3)
                    with machine.open() as memory:
                        promises.check_replies(memory, writer.receipts.values())
            promises.check(machine, writer.receipts.values())
    return {f"views {harm}": stores * len(MOMENTS) for harm in HARMS}


def _in_reach(machine: Machine) -> list[Path]:
    """Not the log's index: that is shared memory, and cutting it crashes whoever has it mapped."""
    return [f for f in machine.view_files() if f.stat().st_size and f.suffix != ".db-shm"]
