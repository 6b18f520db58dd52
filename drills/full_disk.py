"""The disk fills up, to a random few pages, under a store that is open, closed or crashed."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from random import Random

from doxa import Doxa, StorageError
from drills import Figures, disks, noting, promises
from drills.machine import MOMENTS, Machine, in_child
from drills.writer import EVERYDAY, KINDS, Writer

CALLS = 12  # each time that it is full
PAGE = 4096


def run(folder: Path, seed: int, short: bool) -> Figures:
    return in_child(_run, folder, seed, short)


def _run(folder: Path, seed: int, short: bool) -> Figures:
    machine, chance, calls = Machine(folder / "disk"), Random(seed), Counter[str]()
    writer, fillings = Writer(machine, folder, chance), 6 if short else 60
    machine.folder.mkdir()
    disks.mount_small_disk(machine.folder, 32)
    with machine.open() as memory:
        writer.work(memory, 10)
    for filling, moment in enumerate(islice(cycle(MOMENTS), fillings), 1):
        pages = chance.randrange(chance.choice([40, 400])) if filling % 2 else 0
        with noting(f"The disk had {pages} pages free, and the store was {moment}."):
            with writer.opened(moment) as memory:
                with _filled(machine.folder, pages * PAGE):
                    assert memory.verify().ok, "The ledger fails verify."
                    for kind in chance.choices(KINDS + EVERYDAY, k=CALLS):
                        calls[_attempt(writer, kind, memory)] += 1
                        _check_reading(writer, memory)
                writer.finish_imports(memory)
                writer.learn(memory)
            if filling % 10 == 0:
                promises.check(machine, writer.receipts.values())
    assert calls["refused"], "The disk was never full."
    held = promises.check(machine, writer.receipts.values())
    return {"fillings": fillings, **{f"calls {fate}": n for fate, n in calls.items()}, **held}


def _attempt(writer: Writer, kind: str, memory: Doxa) -> str:
    try:
        writer.do(kind, memory)
    except StorageError as error:
        told = str(error)
    else:
        return "done"
    assert "free space" in told, f"{kind} does not say what is wrong: {told}"
    return "refused"


def _check_reading(writer: Writer, memory: Doxa) -> None:
    """Only the newest, which is where a view that cannot be saved would be behind."""
    listed = repr(memory.memories(50))
    for word, fate, memory_id in list(writer.receipts.values())[-5:]:
        if fate == "stored":
            assert word in (memory.get(memory_id).text if memory_id else listed), f"{word} is lost."
        elif fate != "forgetting":
            assert word not in listed, f"{word} was {fate}, and is there."


@contextmanager
def _filled(disk: Path, room: int) -> Iterator[None]:
    with (disk / "ballast").open("wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(disk).free - room)
    yield
    (disk / "ballast").unlink()
