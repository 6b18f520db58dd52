"""A case follows from its target, the run's seed and its number, so any one can be made again."""

import os
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from drills.fuzz.bundles import bundle
from drills.fuzz.mutations import mutate
from drills.fuzz.targets import SEEDS, TARGETS

MORE_SEEDS = "DRILL_SEEDS"  # names a folder of real files, for the importers
LARGEST_SEED = 30_000  # bytes: the rest is cut off


class Case(NamedTuple):
    target: str
    seed: int
    number: int

    def __str__(self) -> str:
        return f"{self.target} {self.seed} {self.number}"

    def write(self, folder: Path) -> tuple[Path, Random]:
        """The input, and the chance that decides the target's options."""
        random, kind = Random(str(tuple(self))), TARGETS[self.target].seeds
        own, more = _files(SEEDS / kind), os.environ.get(MORE_SEEDS)
        real = more and kind == "import" and random.random() < 0.2
        seed = random.choice(_files(Path(more)) if more and real else own)
        data = mutate(seed.read_bytes()[:LARGEST_SEED], random)
        if kind == "import" and random.random() < 0.1:
            data = bundle(seed.name, data, random)
        folder.mkdir(parents=True, exist_ok=True)
        (file := folder / seed.name).write_bytes(data)
        return file, random


@cache
def _files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.is_file())
