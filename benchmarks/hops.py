"""FactConsolidation: is a current fact that holds the answer among the first ten hits?"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks import pairs, report
from benchmarks.datasets import Case
from benchmarks.recall import CUT
from benchmarks.stores import Stores
from doxa import Doxa, Hit

KINDS = {"Multi-hop": "mh", "Single-hop": "sh"}
WAYS = {"Without hops": {"hops": 0}, "Doxa": {}}


def score(stores: Stores, data: Path) -> None:
    rows = []
    for name, kind in KINDS.items():
        right: dict[str, list[bool]] = defaultdict(list)
        tasks = pairs.consolidation(data / "factconsolidation", kind)
        for number, (facts, answers) in enumerate(tasks):
            case = Case(f"{name} {number}", [])
            with stores.open(case) as memory:
                memory.learn_many(facts)
            for way, settings in WAYS.items():
                with stores.open(case, keywords_only=False, models=None, **settings) as memory:
                    right[way] += (_found(memory, facts, *asked) for asked in answers.items())
        shares = (*(right[way] for way in WAYS), right["Doxa"][1::2])
        rows.append([name, len(right["Doxa"]), *(report.mean(s, interval=True) for s in shares)])
    header = ["Data", "Questions", *WAYS, "In the held-out half"]
    report.table(f"FactConsolidation: the current answer is in the first {CUT}", header, rows)


def _found(memory: Doxa, facts: Sequence[str], question: str, accepted: Sequence[str]) -> bool:
    def current(hit: Hit) -> bool:
        """Of facts in dispute, only the last that was stated."""
        rivals = (memory.get(rival).text for rival in hit.rivals)
        return all(facts.index(rival) < facts.index(hit.text) for rival in rivals)

    answer = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, accepted))})(?!\w)", re.IGNORECASE)
    return any(answer.search(hit.text) and current(hit) for hit in memory.recall(question, CUT))
