"""Time the import of a large table against the embedder's own rate, with the real models."""

import time
from pathlib import Path

from benchmarks import report
from doxa import Doxa, load_embedder

ROWS = 10_000
MONTHS = "March", "June", "September", "December"
NOTES = "The contract ends in {}", "Asked for a call about the invoice of {}", "Renews in {}"


def score(scratch: Path) -> None:
    rows = [(f"Firm {n}", NOTES[n % 3].format(MONTHS[n % 4])) for n in range(ROWS)]
    file, embedder = scratch / "customers.csv", load_embedder()
    file.write_text("customer,note\n" + "".join(f"{firm},{note}\n" for firm, note in rows))
    embedder.embed(["warm"])
    with Doxa(scratch / "table", key_file=scratch / "key", checkpoints=scratch / "seen") as memory:
        began = time.perf_counter()
        memory.import_files(file)
        importing = time.perf_counter() - began
        current = memory.memories(status="active").total
        texts = [f"{each.subject}: {each.text}" for each in memory.memories(ROWS).memories]
    began = time.perf_counter()
    embedder.embed(texts)
    embedding = time.perf_counter() - began
    figures = [current, f"{importing:.1f}", f"{embedding:.1f}", f"{embedding / importing:.0%}"]
    header = ["Current", "Import, s", "Embedding alone, s", "Share of the embedder's rate"]
    report.table(f"A table of {ROWS:,} rows", header, [figures])
