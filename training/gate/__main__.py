"""Train the gate's heads from the cases, and write them into the package.

It first fits on three quarters of the cases and scores the rest, for each quarter in turn. Make
choices by those figures, and never by the benchmarks' cases.
"""

import argparse
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import report
from doxa import load_embedder
from doxa.sessions.rules.gate import features, heads
from doxa.sessions.rules.gate.heads import Heads
from training.gate import cases, fitting
from training.gate.cases import NOTHING, Piece, Prompt
from training.gate.fitting import Vectors

SEED = 1  # it deals the cases into folds
FOLDS = 4

Verdict = tuple[str, bool, bool, bool]
"""The set, the label, and the verdicts with the vector and without."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 run.py train-gate", description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="the folder that holds real_notes")
    data = parser.parse_args().data
    if data is None:
        print("No data folder was given, so the labelled real text is left out.")
    pieces, prompts, embedder = cases.pieces(data), cases.prompts(data), load_embedder()
    print(f"{len(pieces)} pieces and {len(prompts)} prompts", flush=True)
    texts = sorted({piece.text for piece in pieces} | {prompt.text for prompt in prompts})
    vectors = dict(zip(texts, embedder.embed(texts), strict=True))
    _report(list(_cross_validated(pieces, prompts, vectors)))
    heads.save(fitting.fit(pieces, prompts, vectors, embedder.id))
    print(f"\nWrote {heads.FILE}")


def _cross_validated(
    pieces: Sequence[Piece], prompts: Sequence[Prompt], vectors: Vectors
) -> Iterator[Verdict]:
    for fold in range(FOLDS):
        trained = fitting.fit(
            [piece for piece in pieces if _fold(piece.group) != fold],
            [prompt for prompt in prompts if _fold(prompt.text) != fold],
            vectors,
            embedder="",
        )
        yield from (_on_piece(trained, p, vectors) for p in pieces if _fold(p.group) == fold)
        yield from (_on_prompt(trained, p, vectors) for p in prompts if _fold(p.text) == fold)


def _fold(group: str) -> int:
    return zlib.crc32(f"{SEED} {group}".encode()) % FOLDS


def _on_piece(trained: Heads, piece: Piece, vectors: Vectors) -> Verdict:
    seen = features.of_piece(piece.candidate, piece.source, trained.common_words)
    vector = heads.by_voice(vectors[piece.text], piece.source)
    name = piece.origin if piece.origin in fitting.BORROWED else f"written, {piece.source}"
    return (
        f"lasts: {name}",
        piece.label != NOTHING,
        bool(heads.logits(trained.lasting, seen, vector) >= 0),
        bool(heads.logits(trained.lasting_by_words, seen) >= 0),
    )


def _on_prompt(trained: Heads, prompt: Prompt, vectors: Vectors) -> Verdict:
    seen = features.of_prompt(prompt.text, trained.chatter_words)
    return (
        f"is a task: {'prompts' if prompt.origin == 'prompts' else 'written'}",
        prompt.is_task,
        bool(heads.logits(trained.task, seen, vectors[prompt.text]) >= 0),
        bool(heads.logits(trained.task_by_words, seen) >= 0),
    )


def _report(verdicts: Sequence[Verdict]) -> None:
    passed: dict[tuple[str, bool], list[list[bool]]] = defaultdict(list)
    for name, label, *both in verdicts:
        passed[name, label].append(both)
    report.table(
        "The share that passes, of cases that were held back",
        ["cases", "should pass", "count", "with the vector", "by words alone"],
        [
            [*key, len(rows), *(report.mean(column) for column in zip(*rows, strict=True))]
            for key, rows in sorted(passed.items())
        ],
    )


if __name__ == "__main__":
    main()
