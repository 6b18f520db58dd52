"""How long recalls take while one user's history is imported, and then forgotten."""

import json
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np

from benchmarks import report
from benchmarks.serving.server import Client, serving
from benchmarks.serving.users import USERS, Users
from benchmarks.speed.corpus import opened

BUSY, TAG = 0, "history"  # the user whose history it is, and its tag
PAUSE = 0.01  # seconds between one recall's reply and the next recall

Recall = Callable[[int, str], object]
Write = Callable[[], int]


def score(users: Users, scratch: Path, turns: int, idle_seconds: float) -> None:
    history, rows = users.history(turns, TAG), list[list[object]]()
    with opened(users.store(scratch / "library")) as memory:
        file, busy = scratch / "history.jsonl", memory.for_user(BUSY)
        file.write_bytes(msgspec.json.Encoder().encode_lines(history))
        measured = _measure(
            lambda user, query: memory.for_user(user).recall(query),
            {
                "import": lambda: busy.import_files(file).added,
                "forget": lambda: len(busy.forget_where(tags=TAG).ids),
            },
            users,
            idle_seconds,
        )
        rows += [["library", *row] for row in measured]
    with serving(users.store(scratch / "server")) as server, closing(Client(server)) as reader:

        def write(verb: str, **fields: object) -> int:
            with closing(Client(server)) as writer:
                return len(json.loads(writer.do(verb, BUSY, **fields))["ids"])

        measured = _measure(
            lambda user, query: reader.do("recall", user, query=query),
            {
                "import": lambda: write("ingest", turns=history),
                "forget": lambda: write("forget_where", tags=[TAG]),
            },
            users,
            idle_seconds,
        )
        rows += [["server", *row] for row in measured]
    header = "Door", "Write", "Turns", "Took, s", "Whose recalls", "Recalls"
    timed = "Idle p95, ms", "p95 meanwhile", "Times", "Longest"
    report.table("Recalls during one user's bulk write", [*header, *timed], rows)


def _measure(
    recall: Recall, writes: dict[str, Write], users: Users, idle_seconds: float
) -> Iterator[list[object]]:
    """The idle times are taken between the two writes, while the history is there."""

    def during(write: Write) -> tuple[int, float, dict[str, list[float]]]:
        waits: dict[str, list[float]] = {"other users'": [], "that user's": []}
        with ThreadPoolExecutor(1) as pool:
            began, writing = time.perf_counter(), pool.submit(write)
            while not writing.done():
                for whose, user in zip(waits, (chance.randrange(1, USERS), BUSY), strict=True):
                    time.sleep(PAUSE)
                    asked = time.perf_counter()
                    recall(user, chance.choice(users.questions))
                    waits[whose].append((time.perf_counter() - asked) * 1000)
            return writing.result(), time.perf_counter() - began, waits

    def rest() -> int:
        time.sleep(idle_seconds)
        return 0

    chance = random.Random(0)
    for user in range(USERS):
        recall(user, chance.choice(users.questions))
    imported, (*_, idle), forgotten = map(during, (writes["import"], rest, writes["forget"]))
    for name, (count, took, waits) in zip(writes, (imported, forgotten), strict=True):
        for whose, each in waits.items():
            usual, now = np.percentile(idle[whose], 95), np.percentile(each, 95)
            figures = f"{usual:.1f}", f"{now:.1f}", f"{now / usual:.1f}", f"{max(each):,.0f}"
            yield [name, f"{count:,}", f"{took:.1f}", whose, len(each), *figures]
