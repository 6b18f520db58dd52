"""Many clients that add, ask for context and ask questions, all at once, on two workers."""

import json
import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.serving.cost import CLIENTS
from benchmarks.serving.server import Client, Server, serving
from benchmarks.serving.users import MARK, USERS, Users, mark
from benchmarks.speed.corpus import opened
from doxa import NotFoundError

WORKERS = 2
VERBS = "add", "context", "ask"
OWN_QUESTION, OWN_SHARE = "What is my code word?", 0.25  # its answer is each user's own word


@dataclass
class Tally:
    """One client's."""

    codes: Counter[int] = field(default_factory=Counter)
    waits: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    acknowledged: list[tuple[int, str, str]] = field(default_factory=list)
    """The user, the turn's id and its text."""
    own_words: int = 0
    others_words: int = 0


def score(users: Users, scratch: Path, seconds: float) -> None:
    home, sizes = users.store(scratch / "mixed"), []
    with serving(home, WORKERS) as server, ThreadPoolExecutor(CLIENTS) as pool:
        end = time.monotonic() + seconds
        working = [pool.submit(_work, server, users, end, seed) for seed in range(CLIENTS)]
        while time.monotonic() < end:
            sizes.append(server.megabytes())
            time.sleep(0.5)
        tallies = [each.result() for each in working]
    codes = sum((each.codes for each in tallies), Counter[int]())
    acknowledged = [turn for each in tallies for turn in each.acknowledged]
    lost, verified = _check(home, acknowledged)
    fifths = (f"{np.median(each):,.0f}" for each in np.array_split(sizes, 5))
    rows: list[list[object]] = [
        ["Replies", ", ".join(f"{count:,} of {code}" for code, count in sorted(codes.items()))],
        ["Acknowledged turns, and lost ones", f"{len(acknowledged):,}, {lost}"],
        ["Every ledger verifies", verified],
        ["Replies with the user's own word", f"{sum(each.own_words for each in tallies):,}"],
        ["Replies with another user's", sum(each.others_words for each in tallies)],
        ["MB resident in all processes, by fifths of the run", "; ".join(fifths)],
    ]
    for verb in VERBS:
        median, p95 = np.percentile([w for each in tallies for w in each.waits[verb]], [50, 95])
        rows.append([f"`{verb}`: median and p95, ms", f"{median:,.0f}; {p95:,.0f}"])
    title = f"{CLIENTS} clients on {WORKERS} workers, for {seconds:.0f} seconds"
    report.table(title, ["What", "Result"], rows)


def _work(server: Server, users: Users, end: float, seed: int) -> Tally:
    chance, tally = random.Random(seed), Tally()
    with closing(Client(server)) as client:
        while (began := time.monotonic()) < end:
            user, verb = chance.randrange(USERS), chance.choice(VERBS)
            said = f"{users.said(chance)} Signed, {mark(user)}."
            asked = OWN_QUESTION if chance.random() < OWN_SHARE else chance.choice(users.questions)
            if verb == "add":
                messages = [{"role": "user", "content": said}]
                code, body = client.send(verb, user, keyed=True, messages=messages)
                tally.acknowledged += (
                    [(user, json.loads(body)["ids"][0], said)] if code == 200 else []
                )
            elif verb == "context":
                code, body = client.send(verb, user, query=asked, profile=True)
            else:
                code, body = client.send(verb, user, question=asked)
            tally.waits[verb].append((time.monotonic() - began) * 1000)
            tally.codes[code] += 1
            words = set(MARK.findall(body))
            tally.own_words += mark(user) in words
            tally.others_words += bool(words - {mark(user)})
    return tally


def _check(home: Path, acknowledged: list[tuple[int, str, str]]) -> tuple[int, bool]:
    """How many of the turns are not there as they were sent, and whether the store verifies."""
    lost = 0
    with opened(home) as memory:
        for user, turn, text in sorted(acknowledged):
            try:
                lost += memory.for_user(user).get(turn).text != text
            except NotFoundError:
                lost += 1
        return lost, memory.verify().ok
