"""Read the sets of statement pairs, each in its own format."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from doxa import Embedder

MOST_ALIKE = 500  # of the neutral requirement pairs


@dataclass(frozen=True)
class Pair:
    label: str
    first: str
    second: str
    question: str | None = None


def cases(file: Path) -> list[Pair]:
    return [
        Pair(case["relation"], case["first"], case["second"], case.get("question"))
        for case in _lines(file)
    ]


def sick(folder: Path) -> list[Pair]:
    rows = (row for file in sorted(folder.glob("sick*.tsv")) for row in _rows(file, "\t"))
    return [
        _pair(row["entailment_judgment"] == "CONTRADICTION", row["sentence_A"], row["sentence_B"])
        for row in rows
    ]


def breaking_nli(folder: Path) -> list[Pair]:
    rows = (row for file in sorted(folder.glob("breaking_nli*.jsonl")) for row in _lines(file))
    return [
        _pair(row["gold_label"] == "contradiction", row["sentence1"], row["sentence2"])
        for row in rows
    ]


def requirements(folder: Path, embedder: Embedder) -> list[Pair]:
    """Every conflict, and the neutral pairs with the highest cosines."""
    rows = (row for file in sorted(folder.glob("requirements_*.csv")) for row in _rows(file, ","))
    pairs = [_pair(row["Class"] == "Conflict", row["Text1"], row["Text2"]) for row in rows]
    neutral = [pair for pair in pairs if pair.label == "other"]
    if not neutral:
        return pairs
    firsts, seconds = (
        embedder.embed([getattr(p, s) for p in neutral]) for s in ("first", "second")
    )
    closest = np.argsort(-(firsts * seconds).sum(axis=1), kind="stable")[:MOST_ALIKE]
    return [pair for pair in pairs if pair.label != "other"] + [neutral[i] for i in closest]


def consolidation(
    folder: Path, kind: str = "sh"
) -> Iterator[tuple[list[str], dict[str, list[str]]]]:
    """FactConsolidation's tasks, `sh` or `mh`: the facts in order, and each question's answers."""
    for file in sorted(folder.glob("*.json")):
        for task in json.loads(file.read_bytes()):
            if f"_{kind}_" in task["metadata"]["qa_pair_ids"][0]:
                facts = re.findall(r"^\d+\. (.*)", task["context"], re.MULTILINE)
                yield facts, dict(zip(task["questions"], task["answers"], strict=True))


def _pair(conflict: bool, first: str, second: str) -> Pair:
    return Pair("conflict" if conflict else "other", first, second)


def _lines(file: Path) -> list[Any]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]


def _rows(file: Path, delimiter: str) -> list[dict[str, str]]:
    with file.open(encoding="utf-8", errors="replace", newline="") as stream:
        return list(csv.DictReader(stream, delimiter=delimiter))
