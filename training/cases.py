"""Turn the cases into the pairs that the judge would put to the model."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from doxa import Embedder
from doxa.beliefs.rules.judge.shortlist import Passage, closeness, counterparts, premise, rarity
from doxa.text.claims import Claim, Span, claims, claims_by_passage, overlap
from doxa.text.passages import passages

CASES = Path(__file__).with_name("cases")
NEAREST = 8  # claims that each note of a history meets, as in a store
# The labels that would be right, of entailment, neutral and contradiction.
OUTDATED, SAME, OTHER, TRUE = (2,), (0,), (1,), (0, 1)


class Example(NamedTuple):
    new: str
    old: str
    labels: tuple[int, ...]
    rank: int = 0
    """In a history: its place on the shortlist, from 0."""
    notes: tuple[int, int] = (0, 0)
    """In a history: the numbers of the new note and the old one."""


def read(file: Path, embedder: Embedder, data: Path | None) -> list[Example]:
    """A file of any kind. Labels of real text need `data`, the folder that holds the text."""
    lines = _lines(file)
    if file.parent.name == "real":
        if data is None:
            return []
        lines = _with_text(lines, _lines(data / "real_notes" / file.name), file)
    if "relation" in lines[0]:
        return [example for line in lines for example in _short(line)]
    if "later" in lines[0]:
        return [example for line in lines for example in _group(line)]
    if "new" in lines[0]:
        return [example for line in lines for example in _edit(line)]
    return list(history(lines, embedder))


def history(lines: Sequence[Any], embedder: Embedder) -> Iterator[Example]:
    """Each note against the nearest claims that still hold, and all of each that it outdates."""
    notes = [_embedded(line["text"], embedder) for line in lines]
    fallen, held = set[tuple[int, Claim]](), Counter[str]()
    for count, (line, note) in enumerate(zip(lines, notes, strict=True)):
        words = frozenset[str]().union(*(passage.all_words for passage in note))
        rare = {word: rarity(held[word], count) for word in words}
        held.update(words)
        falling = {
            (entry["n"], claim)
            for entry in line.get("outdates", ())
            for claim in _quoted(lines[entry["n"] - 1]["text"], entry)
        }
        scored = [
            (score, (number, claim), new)
            for number, earlier in enumerate(notes[:count], 1)
            for old, new in product(earlier, note)
            for claim, score in zip(old.claims, closeness(new, old, rare), strict=True)
            if (number, claim) not in fallen and number not in line.get("unsure", ())
        ]
        nearest: dict[tuple[int, Claim], Passage] = {}
        for _, place, new in sorted(scored, key=lambda each: -each[0]):
            nearest.setdefault(place, new)
        touched = {number for number, _ in falling}
        for rank, ((number, claim), new) in enumerate(nearest.items()):
            if rank < NEAREST or number in touched:
                true = TRUE if number in line.get("repeats", ()) else OTHER
                labels = OUTDATED if (number, claim) in falling else true
                shown = premise(line["text"], counterparts(new, claim, rare))
                yield Example(shown, claim.in_context, labels, rank, (count + 1, number))
        fallen |= falling


def digest(line: Any) -> str:
    """Ties a label to the real text that it was given for."""
    return hashlib.sha256(line.get("text", line.get("old")).encode()).hexdigest()[:8]


def _short(case: Any) -> Iterator[Example]:
    labels = {"update": OUTDATED, "distinct": OTHER, "same": SAME}[case["relation"]]
    yield Example(case["second"], case["first"], labels)


def _group(group: Any) -> Iterator[Example]:
    cut = claims(" ".join(group["old"]))
    if [claim.text for claim in cut] != group["old"]:
        return
    for later in group["later"]:
        for which, claim in enumerate(cut):
            true = SAME if later.get("same") else TRUE if later["outdates"] else OTHER
            labels = OUTDATED if which in later["outdates"] else true
            yield Example(later["text"], claim.in_context, labels)


def _edit(edit: Any) -> Iterator[Example]:
    cut = claims(edit["old"])
    falling = {claim for span in edit["spans"] for claim in _covering(cut, span)}
    for claim in cut:
        labels = OUTDATED if claim in falling else SAME if edit.get("same") else TRUE
        yield Example(" ".join(edit["new"].split()), claim.in_context, labels)


def _quoted(text: str, entry: Any) -> list[Claim]:
    if "span" in entry:
        return _covering(claims(text), entry["span"])
    start = text.index(entry["quote"])
    return _covering(claims(text), (start, start + len(entry["quote"])))


def _covering(cut: Sequence[Claim], span: Span) -> list[Claim]:
    shared = {claim: overlap(claim.span, span) for claim in cut}
    return [claim for claim, size in shared.items() if size and 2 * size >= max(shared.values())]


def _embedded(text: str, embedder: Embedder) -> list[Passage]:
    parts = zip(claims_by_passage(text), embedder.embed(passages(text)), strict=True)
    return [Passage(cut, vector) for cut, vector in parts if cut]


def _with_text(labels: list[Any], texts: list[Any], file: Path) -> list[Any]:
    for label in labels:
        if digest(texts[label["n"] - 1]) != label["digest"]:
            raise SystemExit(f"Line {label['n']} of {file.name} is not the text that was labelled.")
    return [texts[label["n"] - 1] | label for label in labels]


def _lines(file: Path) -> list[Any]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
