"""What `recall` shows after two statements have been learned, one after the other."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import pairs, report
from benchmarks.pairs import Pair
from benchmarks.stores import Stores

CASES = Path(__file__).with_name("cases")
PER_PERSONA = 100  # pairs, each in a project of its own
FATES = ("merged", "hidden", "marked", "kept")


class Tried(NamedTuple):
    pair: Pair
    fate: str
    shown: bool
    """The reply to the second listed the first as similar."""
    new_leads: bool
    """For an update: the new fact is the first hit, and the old one is gone or marked."""


def score(stores: Stores, data: Path) -> None:
    written = {
        "beliefs": [p for file in sorted(data.glob("beliefs/*.jsonl")) for p in pairs.cases(file)],
        "Trained on": pairs.cases(CASES.parent.parent / "training/cases/short/statements.jsonl"),
        "Held out": pairs.cases(CASES / "held_out.jsonl"),
    }
    header = ["Data", "Label", "Pairs", "Merged", "Old hidden", "Old marked", "Both kept"]
    rows = []
    for name, cases in written.items():
        tried = list(_try(stores, cases))
        leads = sum(each.new_leads for each in tried)
        for label, fates in _tally(tried).items():
            shown = sum(each.shown for each in tried if each.pair.label == label)
            rows.append([name, label, *_counts(fates), shown, leads if label == "update" else ""])
    more = "Kept, and shown as similar", "New first, old not current"
    report.table("Updates, distinct facts and repeats", [*header, *more], rows)

    public = {
        "SICK": pairs.sick(data / "pairs"),
        "Breaking NLI": pairs.breaking_nli(data / "pairs"),
        "Requirements": pairs.requirements(data / "pairs", stores.embedder),
    }
    rows = []
    for name, cases in public.items():
        conflicts = [pair for pair in cases if pair.label == "conflict"]
        rows.append(
            [name, len(conflicts), sum(each.fate == "merged" for each in _try(stores, conflicts))]
        )
    report.table("Public contradictions", ["Data", "Pairs", "Merged"], rows)
    _consolidate(stores, data)


def _consolidate(stores: Stores, data: Path) -> None:
    right = []
    for facts, answers in pairs.consolidation(data / "factconsolidation"):
        with stores.fresh() as memory:
            memory.learn_many(facts)
            for question, accepted in answers.items():
                text = " ".join(hit.text for hit in memory.recall(question, 1)).casefold()
                right.append(any(answer.casefold() in text for answer in accepted))
    row = [len(right), report.mean(right), report.mean(right[1::2])]
    header = ["Questions", "The first hit holds the current answer", "In the held-out half"]
    report.table("FactConsolidation, single-hop", header, [row])


def _try(stores: Stores, cases: Sequence[Pair]) -> Iterator[Tried]:
    for start in range(0, len(cases), PER_PERSONA):
        with stores.fresh() as memory:
            for number, pair in enumerate(cases[start : start + PER_PERSONA]):
                project = str(number)
                old = memory.learn(pair.first, project=project)
                new = memory.learn(pair.second, project=project)
                hits = memory.recall(pair.question or pair.first, project=project)
                hit = next((hit for hit in hits if hit.id == old.id), None)
                marked = hit and (hit.outdated or hit.status != "active")
                fate = "marked" if marked else "kept" if hit else "hidden"
                fate = "merged" if new.outcome == "reinforced" else fate
                leads = pair.label == "update" and fate in ("hidden", "marked")
                yield Tried(pair, fate, bool(new.similar), leads and hits[0].id == new.id)


def _tally(tried: Sequence[Tried]) -> dict[str, Counter[str]]:
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    for each in tried:
        tally[each.pair.label][each.fate] += 1
    return tally


def _counts(fates: Counter[str]) -> list[int]:
    return [fates.total(), *(fates[fate] for fate in FATES)]
