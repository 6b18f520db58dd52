"""What `recall` shows after a whole history of notes has been learned into one store."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import report
from benchmarks.stores import Stores
from doxa import Doxa, Memory, Settings, Status

CASES = Path(__file__).with_name("cases")
THRESHOLDS = 0.1, 0.15, 0.4, 0.6
REAL_SEEN = 250  # the real notes that training has seen, from the first
MEASURES = {
    "corrected": "Outdated: marked or gone, and the correction comes before it",
    "first": "Outdated: the same, and the correction is the very first hit",
    "claim": "Outdated: the very claim is marked or gone",
    "marked": "True notes: marked",
    "hidden": "True notes: hidden or merged",
    "lost": "Partly outdated: the true part is not among ten hits",
    "disputed": "All notes: in dispute",
}


class Mark(NamedTuple):
    """By the numbers of the notes."""

    old: int
    new: int
    claim: str


def score(stores: Stores, data: Path) -> None:
    files = sorted((CASES / "histories").glob("*.jsonl"))
    found = measure(stores, files)
    rows = [[title, *report.share(found[name])] for name, title in MEASURES.items()]
    report.table("Held-out histories", ["Notes", "Count", "Share", "95% interval"], rows)
    rows = []
    for chance in sorted({*THRESHOLDS, Settings().outdated_chance}):
        found = measure(stores, files, outdated_chance=chance)
        rows.append(
            [f"{chance}", *(report.share(found[name])[1] for name in ("corrected", "marked"))]
        )
    report.table("By threshold", ["outdated_chance", "Caught", "True notes marked"], rows)
    _real_notes(stores, data / "real_notes" / "one_project.jsonl")


def measure(stores: Stores, files: Iterable[Path], **settings: Any) -> dict[str, list[bool]]:
    found = defaultdict(list)
    for file in files:
        notes = read_lines(file)
        with stores.fresh(**settings) as memory:
            learned = [memory.learn(note["text"]) for note in notes]
            ids = [each.reinforcement or each.id for each in learned]
            for name, outcome in _outcomes(memory, notes, ids):
                found[name].append(outcome)
    return found


def real_marks(stores: Stores, file: Path, chance: float) -> tuple[list[Mark], int, int]:
    """What the unseen notes do to one another, and how many disputes there are in how many."""
    texts = [note["text"] for note in read_lines(file)]
    with stores.fresh(outdated_chance=chance) as memory:
        learned = [memory.learn(text) for text in texts]
        numbers = {each.reinforcement or each.id: n for n, each in enumerate(learned, 1)}
        marks = []
        for own, number in list(numbers.items())[REAL_SEEN:]:
            account = memory.why(own)
            if not (note := account.memory).reinforces:
                marks += [Mark(number, numbers[c.by], c.text) for c in note.outdated if c.by]
                marks += [Mark(number, numbers[s.id], note.text) for s in account.successors[:1]]
        parties = ([numbers[each.id] for each in d.memories] for d in memory.disputes())
        disputes = sum(max(each) > REAL_SEEN for each in parties)
    return marks, disputes, len(texts) - REAL_SEEN


def read_lines(file: Path) -> list[Any]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def _real_notes(stores: Stores, file: Path) -> None:
    """Only the marks at the default threshold are labelled, so no lower one is tried."""
    labelled, default, rows = read_lines(CASES / "real_marks.jsonl"), Settings().outdated_chance, []
    labels = {(each["old"], each["new"]): each["right"] for each in labelled}
    for chance in (default, *(each for each in THRESHOLDS if each > default)):
        marks, disputes, count = real_marks(stores, file, chance)
        pairs = {mark[:2] for mark in marks}
        right = [labels[pair] for pair in pairs if pair in labels]
        marked = f"{len({mark.old for mark in marks})} of {count}"
        rows.append([chance, marked, disputes, len(pairs), *report.share(right)])
    header = [
        "outdated_chance",
        "Notes marked",
        "Disputes",
        "Marks",
        "Right",
        "Share",
        "95% interval",
    ]
    report.table("Real notes that no training saw", header, rows)


def _outcomes(memory: Doxa, notes: Sequence[Any], ids: list[str]) -> Iterator[tuple[str, bool]]:
    stored = [memory.get(each) for each in ids]
    updates: dict[tuple[int, int], list[Any]] = defaultdict(list)
    for note in notes:
        for entry in note.get("outdates", ()):
            updates[entry["n"], note["n"]].append(entry)
    for (number, by), entries in updates.items():
        old = stored[number - 1]
        corrections = {_standing(stored[each - 1]) for each in _line(by, updates)}
        hits = [hit.id for hit in memory.recall(entries[0]["question"])]
        ahead = hits[: hits.index(_standing(old))] if _standing(old) in hits else hits
        corrected = _is_flagged(old) and not corrections.isdisjoint(ahead)
        yield "corrected", corrected
        yield "first", corrected and hits[0] in corrections
        yield "claim", old.status is Status.SUPERSEDED or any(_covers(old, e) for e in entries)
    rests = {n: e["rest"] for (n, _), entries in updates.items() for e in entries if e.get("rest")}
    for number, question in rests.items():
        yield "lost", _standing(stored[number - 1]) not in (h.id for h in memory.recall(question))
    unclear = {n for n, _ in updates} | {n for note in notes for n in note.get("unsure", ())}
    for note, each in zip(notes, stored, strict=True):
        yield "disputed", each.status is Status.CONTESTED
        if note["n"] not in unclear:
            repeated = {_standing(stored[n - 1]) for n in note.get("repeats", ())}
            merged = each.reinforces is not None and each.reinforces not in repeated
            yield "marked", bool(each.outdated) or each.status is Status.CONTESTED
            yield "hidden", merged or each.status is Status.SUPERSEDED


def _line(number: int, updates: Iterable[tuple[int, int]]) -> set[int]:
    """A correction, and whatever corrected that in turn."""
    line = {number}
    for old, new in updates:
        line |= {new} if old in line else set()
    return line


def _standing(memory: Memory) -> str:
    return memory.reinforces or memory.id


def _is_flagged(memory: Memory) -> bool:
    return bool(memory.outdated) or memory.status in (Status.SUPERSEDED, Status.CONTESTED)


def _covers(memory: Memory, entry: Any) -> bool:
    start = memory.text.find(entry["quote"])
    end = start + len(entry["quote"])
    return any(c.start < end and start < c.start + len(c.text) for c in memory.outdated)
