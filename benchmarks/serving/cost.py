"""What a recall costs over HTTP, and how many more of them a second worker serves."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks import report
from benchmarks.serving.server import Client, Server, serving
from benchmarks.serving.users import USERS, Users
from benchmarks.speed.corpus import opened

CLIENTS = 32
OPEN_USERS = 32  # few enough that all stay open
ROUNDS = 5  # in which the two sides take turns, so that both meet the same machine


def score_cpu(users: Users, scratch: Path, recalls: int) -> None:
    """One recall at a time, with the same users and queries on both sides."""
    home, rows = users.store(scratch / "cpu"), list[list[object]]()
    with opened(home) as memory, serving(home) as server, closing(Client(server)) as client:
        for among in USERS, OPEN_USERS:
            chance, library, served = random.Random(0), list[float](), list[float]()
            for _ in range(ROUNDS + 1):  # the first warms both up
                asked = [
                    (chance.randrange(among), chance.choice(users.questions))
                    for _ in range(recalls // ROUNDS)
                ]
                before = time.process_time()
                for user, query in asked:
                    memory.for_user(user).recall(query)
                library.append((time.process_time() - before) * 1000 / len(asked))
                client.close()  # as the server may have, while it was idle
                before = server.cpu_seconds()
                for user, query in asked:
                    client.do("recall", user, query=query)
                served.append((server.cpu_seconds() - before) * 1000 / len(asked))
            ours, theirs = median(library[1:]), median(served[1:])
            rows.append([among, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.2f}"])
    report.table("CPU for a recall, in ms", ["Users", "Library", "Server", "Times"], rows)


def score_workers(users: Users, scratch: Path, seconds: float) -> None:
    home, rows, rates = users.store(scratch / "workers"), list[list[object]](), list[float]()
    for workers in 1, 2:
        with serving(home, workers) as server:
            _flood(server, users, seconds / 3)  # loads the model in every worker
            before, ours, began = server.cpu_seconds(), time.process_time(), time.perf_counter()
            answered, took = _flood(server, users, seconds), time.perf_counter() - began
            cores = (server.cpu_seconds() - before) / took, (time.process_time() - ours) / took
        rates.append(answered / took)
        figures = rates[-1] / rates[0], *cores
        rows.append([workers, f"{rates[-1]:.0f}", *(f"{each:.2f}" for each in figures)])
    header = "Workers", "Recalls a second", "Times", "Server's cores", "Clients' cores"
    report.table(f"Recalls from {CLIENTS} clients", header, rows)


def _flood(server: Server, users: Users, seconds: float) -> int:
    def recall_until_the_end(seed: int) -> int:
        chance, answered = random.Random(seed), 0
        with closing(Client(server)) as client:
            while time.monotonic() < end:
                client.do("recall", chance.randrange(USERS), query=chance.choice(users.questions))
                answered += 1
        return answered

    end = time.monotonic() + seconds
    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(recall_until_the_end, range(CLIENTS)))
