"""Calls on an open store. Each size is timed in a process of its own, so its memory shows."""

import json
import logging
import multiprocessing
import re
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.speed.corpus import opened
from benchmarks.stores import Floats
from doxa import Doxa, Turn, load_embedder, load_stance

Given = TypeVar("Given")

WARM_UP, FEW = 10, 30  # calls


@dataclass
class Figures:
    times: dict[str, list[float]] = field(default_factory=dict)
    """In milliseconds."""
    resident: float = 0
    """The peak while recalling, in MB."""
    bulk: float = 0
    """An import's rate, as a share of the embedder's own."""

    def time(self, name: str, call: Callable[[Given], object], given: Given) -> float:
        began = time.perf_counter()
        call(given)
        self.times.setdefault(name, []).append(1000 * (time.perf_counter() - began))
        return self.times[name][-1]


def apart() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(peak[1]) * 1024 / 1e6 if peak else float("nan")


def measure(home: Path, queries: list[str], facts: list[str], turns: list[Turn]) -> Figures:
    logging.getLogger("doxa").setLevel(logging.ERROR)
    found = Figures()
    with opened(home) as memory:
        _recall(found, memory, queries)
        found.resident = peak_megabytes()
        with apart() as other:
            for query in queries[: 2 * FEW]:
                other.submit(_write, home).result()
                found.time("after a write", memory.recall, query)
        for query in queries[:FEW]:
            agent = memory.as_agent("agent")
            found.time("wake", agent.wake, None)
            agent.sleep(handover=query)
        total = memory.memories(1).total
        for offset in range(0, total - FEW, total // FEW):
            found.time("forget", memory.forget, memory.memories(1, offset).memories[0].id)
            found.time("a page of 50", partial(memory.memories, 50), offset)
            found.time("the inbox", memory.overview.inbox, "disputes")
            found.time("the census", memory.overview.census, None)
        _bulk(found, memory, turns)
    _learn(found, home, facts)
    return found


def _recall(found: Figures, memory: Doxa, queries: Sequence[str]) -> None:
    embedder = load_embedder()
    for number in range(WARM_UP):
        memory.recall(f"What is known of matter {number}?")
    for query in queries:  # in turn, so that both meet the same noise
        found.time("recall", memory.recall, query)
        found.time("E", embedder.embed, [query])
    for query in queries:
        found.time("filtered", lambda text: memory.recall(text, tags="tag7"), query)


@cache
def _writer(home: Path) -> Doxa:
    return opened(home)


def _write(home: Path) -> None:
    _writer(home).ingest([Turn("user", f"The code word is {secrets.token_hex(4)}")])


def _bulk(found: Figures, memory: Doxa, turns: Iterable[Turn]) -> None:
    said = [{"speaker": turn.speaker, "text": turn.text} for turn in turns]
    file = memory.home / "bulk.jsonl"
    file.write_text("".join(json.dumps(each) + "\n" for each in said))
    texts = [f"{each['speaker']}: {each['text']}" for each in said]
    alone = found.time("embed", load_embedder().embed, texts)
    found.bulk = alone / found.time("import", memory.import_files, file)


class _Watched:
    """The real stance model, which notes that it was needed."""

    judges_claims = True

    def __init__(self) -> None:
        self.model, self.needed = load_stance(), False

    def weigh(self, pairs: Sequence[Any]) -> Floats:
        self.needed = True
        return self.model.weigh(pairs)


def _learn(found: Figures, home: Path, facts: Sequence[str]) -> None:
    stance = _Watched()
    stance.weigh([("It is ready", "It is not ready")])
    with opened(home, stance=stance) as memory:
        memory.learn("The benchmark has begun")
        for fact in facts:
            stance.needed, began = False, time.perf_counter()
            learned = memory.learn(fact)
            took = 1000 * (time.perf_counter() - began)
            name = "judged" if stance.needed else "by rule" if learned.related else "alone"
            found.times.setdefault(f"learn, {name}", []).append(took)
