"""A store that may be read and not written, in whole or in part, after a close or a crash."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from random import Random

from doxa import StorageError
from drills import Figures, disks, noting, promises
from drills.machine import Machine, in_child
from drills.writer import KINDS, Receipt, Writer

WRITES = {"learn", "import_file", "forget", "sleep"}
LOCKED = {
    "everything": ("machine", {*WRITES, "rotate"}),
    "the data folder": ("machine/home", WRITES),
    "the personas": ("machine/home/personas", WRITES),
    "the views": ("machine/home/personas/*/view", set()),
    "the checkpoints": ("machine/checkpoints", set()),
    "the keys": ("machine/keys", {"rotate"}),
}
"""Where each part lies, and the calls that cannot do without it."""
SHORT = "everything", "the personas", "the views"


def run(folder: Path, seed: int, short: bool) -> Figures:
    chance, refused = Random(seed), 0
    cases = list(product(LOCKED, (False, True)))
    cases = [case for case in cases if case[0] in SHORT] if short else cases
    for number, (part, crashed) in enumerate(cases):
        (sources := folder / str(number)).mkdir()
        machine, (pattern, needing) = Machine(sources / "machine"), LOCKED[part]
        writer = Writer(machine, sources, chance)
        with machine.open() as memory:
            writer.work(memory, 3 if short else 100)
        if crashed:
            writer.crash(3)
        [locked] = sources.glob(pattern)
        before = _contents(locked)
        with noting(f"With {part} read-only, after a {'crash' if crashed else 'close'}."):
            receipts, refusals = in_child(_try_everything, machine, writer, locked)
            assert _contents(locked) == before, "Its files changed."
            assert refusals == needing, f"The calls that were refused: {refusals}."
            promises.check(machine, receipts)
        refused += len(refusals)
    return {"cases": len(cases), "calls refused": refused}


def _try_everything(
    machine: Machine, writer: Writer, locked: Path
) -> tuple[list[Receipt], set[str]]:
    disks.obey_modes()
    refusals = set()
    with _locked(locked), machine.open() as memory:
        promises.check_replies(memory, writer.receipts.values())
        assert memory.verify().ok, "The ledger fails verify."
        for kind in sorted({*WRITES, "rotate"}, key=KINDS.index):
            try:
                writer.do(kind, memory)
            except StorageError:
                refusals.add(kind)
        promises.check_replies(memory, writer.receipts.values())
    return list(writer.receipts.values()), refusals


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    modes = {file: file.stat().st_mode for file in (folder, *folder.rglob("*"))}
    for file, mode in modes.items():
        file.chmod(mode & 0o555)
    try:
        assert not os.access(folder, os.W_OK), "Modes do not bind this process."
        yield
    finally:
        for file, mode in modes.items():
            file.chmod(mode)


def _contents(folder: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
