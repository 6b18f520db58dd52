"""Eight writers share a store. Each is killed with SIGKILL inside a call, and replaced."""

import json
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import count
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from random import Random
from typing import Generic, TypeVar

from drills import Figures, promises, stories
from drills.machine import Machine
from drills.stories import Begun, Stories
from drills.writer import KINDS, Receipt, Writer

WRITERS = 8
FATAL = *KINDS, "note", "note", "chat", "note", "chat"  # a story has several calls to be killed in
ROUNDS, KILLS = 5, 48  # the store is checked after each round
STORIES = 10  # for each kill: far more than a writer lives through
PATIENCE = 300  # seconds with no death, after which the writers are taken to hang

Entry = TypeVar("Entry", Receipt, Begun)


def run(folder: Path, seed: int, short: bool) -> Figures:
    rounds, kills = (1, len(FATAL)) if short else (ROUNDS, KILLS)
    machine, lives, landed, resumed = Machine(folder), count(), Counter[str](), 0
    finisher = Writer(machine, folder, Random(seed))
    Stories(folder).prepare(Random(f"stories {seed}"), STORIES * rounds * kills)
    for _ in range(rounds):
        doomed = [next(lives) for _ in range(kills)]
        _round(folder, seed, list(doomed))
        landed.update(map(_fatal_kind, doomed))
        told, receipts = _logged(folder, Begun), _logged(folder, Receipt)
        receipts += stories.receipts(told)
        promises.check(machine, receipts, partial(Stories(folder).check, told=told))
        with machine.open() as memory:
            resumed += finisher.finish_imports(memory)
            finisher.learn(memory)
    with machine.open() as memory:
        memory.maintain()
        Stories(folder).check(memory, told)
        formed = stories.check_formed(memory)
    held = promises.check(machine, [*receipts, *finisher.receipts.values()])
    places = {kind: landed[kind] for kind in KINDS} | stories.cut_off(told)
    inside = {f"kills inside {place}": number for place, number in places.items()}
    finished = {"imports run again": resumed, "facts of chats that were cut off": formed}
    return {"kills": landed.total(), **inside, **finished, **held}


def _logged(folder: Path, kind: type[Entry]) -> list[Entry]:
    return [each for slot in range(WRITERS) for each in Log(folder, slot, kind).entries()]


def _round(folder: Path, seed: int, lives: list[int]) -> None:
    """It ends when the last has died, so no process tidies up after them."""
    living: dict[int, BaseProcess] = {}
    forking = multiprocessing.get_context("fork")
    try:
        while lives or living:
            for slot in [slot for slot in range(WRITERS) if slot not in living][: len(lives)]:
                living[slot] = forking.Process(target=_live, args=(folder, slot, seed, lives.pop()))
                living[slot].start()
            dead = wait([each.sentinel for each in living.values()], PATIENCE)
            assert dead, "The writers hang."
            for slot in [slot for slot, each in living.items() if each.sentinel in dead]:
                living[slot].join()
                assert living.pop(slot).exitcode == -signal.SIGKILL, "A writer's call failed."
    finally:
        for each in living.values():
            each.kill()
            each.join()


def _fatal_kind(life: int) -> str:
    return FATAL[life % len(FATAL)]


def _live(folder: Path, slot: int, seed: int, life: int) -> None:
    """Some work and one call of its fatal kind, over and over. Each measures out the next fuse."""
    machine, log, chance = Machine(folder), Log(folder, slot, Receipt), Random(f"{seed} {life}")
    writer = Writer(machine, folder, chance, log.entries(), log.add)
    teller = Stories(folder, Log(folder, slot, Begun).add)
    kind, fused = _fatal_kind(life), chance.choice([by_steps, by_time])

    def die() -> None:
        if between_calls.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGKILL)

    def call() -> None:
        between_calls.release()
        (teller.run if kind in stories.SHOWN else writer.do)(kind, memory)
        between_calls.acquire()

    between_calls, memory = threading.Lock(), machine.open()
    between_calls.acquire()
    fuse = threading.TIMEOUT_MAX
    while True:
        writer.work(memory, chance.randint(1, 3))
        writer.note(memory)
        fuse = chance.uniform(0, fused(call, die, fuse))


def by_time(call: Callable[[], None], die: Callable[[], None], seconds: float) -> float:
    """This one can strike inside SQLite or a sync. Returns how long the call took."""
    fuse, began = threading.Timer(seconds, die), time.monotonic()
    fuse.daemon = True
    fuse.start()
    call()
    fuse.cancel()
    return time.monotonic() - began


def by_steps(call: Callable[[], None], die: Callable[[], None], steps: float) -> float:
    """Most of a writer's time goes in waiting for locks, and most of its steps while it has one."""
    taken = count()

    def step(*event: object) -> None:
        if next(taken) >= steps:
            die()

    sys.setprofile(step)
    call()
    sys.setprofile(None)
    return next(taken)


class Log(Generic[Entry]):
    """What one writer after another has been told."""

    def __init__(self, folder: Path, slot: int, kind: type[Entry]) -> None:
        self._file = folder / f"writer{slot}-{kind.__name__}.log"
        self._kind: type[Entry] = kind
        self._file.touch()

    def add(self, entry: Entry) -> None:
        with self._file.open("a") as file:
            file.write(f"{json.dumps(entry)}\n")

    def entries(self) -> list[Entry]:
        return [self._kind(*json.loads(line)) for line in self._file.read_text().splitlines()]
