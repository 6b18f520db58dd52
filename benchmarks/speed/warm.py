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
SINGLY = 4 * FEW  # turns that are ingested one by one. The others are imported.
LEARN_ALONE, LEARN_RELATED = "learn, related to nothing", "learn, related"
LEARN_BARE = f"{LEARN_ALONE}, less the judge's model"
INGEST_UNJUDGED, INGEST_JUDGED = "ingest, an assistant's turn", "ingest, a person's turn"
WRITES = INGEST_UNJUDGED, INGEST_JUDGED, LEARN_BARE, LEARN_ALONE, LEARN_RELATED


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
        _bulk(found, memory, turns[SINGLY:])
    _learn(found, home, facts)
    _ingest(found, home, turns[:SINGLY])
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
    """The real stance model, which notes the milliseconds that it took."""

    judges_claims = True

    def __init__(self) -> None:
        self.model = load_stance()
        self.took = 0.0
        self.model.weigh([("It is ready", "It is not ready")])

    def weigh(self, pairs: Sequence[Any]) -> Floats:
        began = time.perf_counter()
        chances = self.model.weigh(pairs)
        self.took += 1000 * (time.perf_counter() - began)
        return chances


def _learn(found: Figures, home: Path, facts: Sequence[str]) -> None:
    """In a large store the judge reads the nearest claims, even if none turns out related."""
    stance = _Watched()
    with opened(home, stance=stance) as memory:
        memory.learn("The benchmark has begun")
        for fact in facts:
            stance.took, began = 0, time.perf_counter()
            learned = memory.learn(fact)
            took = 1000 * (time.perf_counter() - began)
            if learned.related:
                found.times.setdefault(LEARN_RELATED, []).append(took)
            else:
                found.times.setdefault(LEARN_ALONE, []).append(took)
                found.times.setdefault(LEARN_BARE, []).append(took - stance.took)


def _ingest(found: Figures, home: Path, turns: Sequence[Turn]) -> None:
    """The judge reads a person's turn against their earlier ones, and not an assistant's."""
    with opened(home) as memory:
        memory.ingest([Turn("user", "The benchmark has begun")])
        for turn in turns[FEW:]:
            found.time(INGEST_UNJUDGED, memory.ingest, [Turn("assistant", turn.text)])
        for turn in turns[:FEW]:
            found.time(INGEST_JUDGED, memory.ingest, [turn])
