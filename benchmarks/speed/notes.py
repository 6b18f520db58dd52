"""Time `learn` and `recall` with the real models, among ten thousand notes."""

from itertools import cycle

import numpy as np

from benchmarks import report
from benchmarks.datasets import Case
from benchmarks.histories import CASES, read_lines
from benchmarks.speed.warm import Figures
from benchmarks.stores import Stores
from doxa import load_embedder, load_stance

SIZE, TIMED = 10_000, 150
TRAINING = CASES.parent.parent / "training" / "cases"


def score(stores: Stores) -> None:
    case = Case("ten thousand notes", [])
    # The store is filled without the model, which would take an hour.
    with stores.open(case, judge_model_pairs=0, judge_nominees=1) as memory:
        memory.learn_many(_filler())
    notes = [
        note for file in sorted((CASES / "histories").glob("*.jsonl")) for note in read_lines(file)
    ]
    notes = notes[:: len(notes) // TIMED]
    questions = [entry["question"] for note in notes for entry in note.get("outdates", ())]
    embedder, found = load_embedder(), Figures()
    with stores.open(case, models=(embedder, load_stance())) as memory:
        memory.learn("This note is the first that the models read.")
        for note, question in zip(notes, cycle(questions)):
            found.time("learn", memory.learn, note["text"])
            memory.recall("The first search after a write is not warm.")
            found.time("recall", memory.recall, question)
            found.time("E", embedder.embed, [question])
    unit = np.median(found.times["E"])
    rows = [
        [name, *(f"{each:.1f} ms, {each / unit:.1f} E" for each in np.quantile(times, [0.5, 0.95]))]
        for name, times in found.times.items()
    ]
    report.table(f"Among {SIZE:,} notes, n={len(notes)}", ["Call", "Median", "p95"], rows)


def _filler() -> list[str]:
    """The longest texts of the training cases."""
    texts = set[str]()
    for line in (line for file in TRAINING.glob("*/*.jsonl") for line in read_lines(file)):
        texts |= {line.get(name, "") for name in ("text", "first", "second")}
        if "later" in line:
            texts |= {" ".join(line["old"]), *(later["text"] for later in line["later"])}
    return sorted(texts, key=lambda text: (-len(text), text))[:SIZE]
