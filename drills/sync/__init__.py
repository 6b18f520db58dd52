"""Three machines sync through a folder: with random verbs and bad deliveries, and under kills."""

from collections import Counter
from pathlib import Path

from drills import Figures, noting
from drills.sync import kills, world

HISTORIES, STEPS = 30, 160


def run(folder: Path, seed: int, short: bool) -> Figures:
    done, histories = Counter[str](), 1 if short else HISTORIES
    for number in range(histories):
        with noting(f"history {seed + number}"):
            done += world.run(folder / f"history-{number}", seed + number, STEPS // (1 + 3 * short))
    killed = kills.run(folder / "kills", str(folder / "location"), seed, 6 if short else 90)
    return {"histories": histories, **dict(sorted(done.items())), **killed}
