"""Time `ask` and the judging of a turn with the real models, and weigh a process that has all."""

import secrets
from pathlib import Path

import numpy as np

from benchmarks import datasets, report
from benchmarks.histories import CASES
from benchmarks.speed.warm import Figures, apart, peak_megabytes
from doxa import Doxa, load_embedder

JUDGED = 20  # of the last turns of each chat


def score(data: Path, scratch: Path) -> None:
    """In a new process, which holds none of the benchmark's caches."""
    with apart() as process:
        process.submit(_measure, data, scratch).result()


def _measure(data: Path, scratch: Path) -> None:
    chats = {
        "Short turns": next(datasets.short_chats(CASES / "talk")),
        "LoCoMo": next(datasets.locomo(data / "locomo")),
        "BEAM": next(datasets.beam(data / "beam")),
    }
    embedder, key, rows = load_embedder(), secrets.token_hex(32), []
    for name, case in chats.items():
        found = Figures()
        with Doxa(scratch / "ask", case.name, key=key, checkpoints=scratch / "marks") as memory:
            memory.ingest(case.turns[:-JUDGED])
            for turn in case.turns[-JUDGED:]:
                found.time(
                    "reply" if turn.speaker == "assistant" else "turn", memory.ingest, [turn]
                )
            memory.ask("What is the first question that the reader reads?")
            for question in case.questions[:40]:
                found.time("ask", memory.ask, question.text)
                found.time("E", embedder.embed, [question.text])
        medians = {each: float(np.median(times)) for each, times in found.times.items()}
        unit = medians["E"]
        rows.append(
            [name, *(f"{medians[e]:.0f} ms, {medians[e] / unit:.0f} E" for e in ("ask", "turn"))]
        )
    report.table("Medians", ["Chat", "`ask`", "Storing and judging a person's turn"], rows)
    print(f"Peak resident memory: {peak_megabytes():.0f} MB")
