"""Whether the current fact comes first, when a change is only mentioned in passing in a chat."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import datasets, report
from benchmarks.histories import CASES, read_lines
from benchmarks.stores import Stores
from doxa import Doxa
from doxa.beliefs.judge_turns import judge_turns
from doxa.beliefs.rules.turn_claims import waiting_turns
from doxa.view.view import View

MEASURES = {
    "first": "Changes: the later turn is the first hit",
    "before": "Changes: the later turn is a hit, and comes before the earlier",
    "marked": "Changes: the earlier words are marked",
    "answer": "Changes: the text of `ask` comes from the later turn",
    "past": "Changes: a question about the past has the earlier turn first",
    "stands": "Look-alikes: the fact stands, unmarked",
}


def score(stores: Stores, data: Path) -> None:
    score_chats(stores)
    rows = [
        [name, *report.share(list(_later_first(stores, datasets.beam(data / name))))]
        for name in ("beam", "beam_user_turns")
    ]
    pooled = datasets.longmemeval(data / "longmemeval")
    rows.append(["longmemeval", *report.share(list(_later_first(stores, pooled)))])
    report.table("Updates: the later turn first", ["Data", "Count", "Share", "95% interval"], rows)


def score_chats(stores: Stores) -> None:
    found = defaultdict(list)
    for file in sorted((CASES / "talk").glob("*.jsonl")):
        lines = read_lines(file)
        turns = datasets.chat_turns(lines)
        with stores.fresh(judge_turns=len(turns)) as memory:
            ids = memory.ingest(turns).ids
            for name, outcome in (each for line in lines for each in _outcomes(memory, line, ids)):
                found[name].append(outcome)
    rows = [[title, *report.share(found[name])] for name, title in MEASURES.items()]
    report.table("Held-out chats", ["Turns", "Count", "Share", "95% interval"], rows)


def _outcomes(memory: Doxa, line: Any, ids: list[str]) -> Iterator[tuple[str, bool]]:
    if not (case := line.get("change") or line.get("lookalike")):
        return
    old, new = memory.get(ids[case["of"] - 1]), ids[line["n"] - 1]
    start = old.text.index(case["old"])
    marked = any(
        c.start < start + len(case["old"]) and start < c.start + len(c.text) for c in old.outdated
    )
    if "lookalike" in line:
        yield "stands", not marked
        return
    hits = [hit.id for hit in memory.recall(case["question"])]
    yield "first", hits[:1] == [new]
    yield "before", new in hits and old.id not in hits[: hits.index(new)]
    yield "marked", marked
    yield "answer", memory.ask(case["question"]).source == new
    yield "past", [hit.id for hit in memory.recall(case["past_question"])[:1]] == [old.id]


def _later_first(stores: Stores, cases: Iterator[datasets.Case]) -> Iterator[bool]:
    """Of the updates that name two turns or more, among the first ten hits.

    Only the turns that a question names are judged, each against the whole chat before it.
    Judging every turn of these chats would take hours.
    """
    for case in cases:
        order = {turn.ref: (turn.at, place) for place, turn in enumerate(case.turns)}
        updates = [
            asked
            for asked in case.questions
            if asked.kind.replace("-", "_") == "knowledge_update" and len(asked.evidence) > 1
        ]
        with stores.open(case) as memory:
            _judge(memory, {ref for asked in updates for ref in asked.evidence})
            for asked in updates:
                refs = (hit.ref for hit in memory.recall(asked.text, now=asked.now))
                first = next((ref for ref in refs if ref in asked.evidence), None)
                yield first == max(asked.evidence, key=order.__getitem__)


def _judge(memory: Doxa, refs: set[str]) -> None:
    def named(view: View) -> list[int]:
        return [row for row in waiting_turns(view) if view.memory(row).ref in refs]

    judge_turns(memory._context, memory._context.read(named))
