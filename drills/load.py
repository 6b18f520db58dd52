"""`doxa serve` under mixed load from 32 clients on loopback: no 5xx, and flat memory."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from random import Random
from statistics import median, quantiles

from drills import Figures, noting, promises
from drills.clients import READS, USERS, Client
from drills.machine import Machine
from drills.writer import words_in

CLIENTS, SECONDS = 32, 300
GROWTH = 0.15  # allowed while the store grows, and its index and bounded caches with it
READING_SECONDS, READING_GROWTH = 60, 0.01  # afterwards, with no writes
MODELS = os.environ.get("DOXA_MODELS") or Path(__file__).parent.parent / ".cache" / "models"


def run(folder: Path, seed: int, short: bool) -> Figures:
    machine, stop = Machine(folder), threading.Event()
    with machine.open() as memory:
        names = ["operator", *(f"agent {number}" for number in range(1, CLIENTS))]
        tokens = [memory.passports.issue(name).token or "" for name in names]
    with serving(machine, short) as (port, pid), ThreadPoolExecutor(CLIENTS) as pool:
        clients = [
            Client(port, each, tokens[0], Random(f"{seed} {n}")) for n, each in enumerate(tokens)
        ]
        by_meaning = not clients[0].recall()["notices"]
        for number in range(0 if short else USERS):  # each that is open takes memory, up to a limit
            clients[0].user(number)
        began, working = time.monotonic(), [pool.submit(each.work, stop) for each in clients]
        try:
            mixed = _watch(pid, 2 if short else SECONDS, stop)
            for client in clients:
                client.mix = READS
            reading = _watch(pid, 0 if short else READING_SECONDS, stop)
        finally:
            stop.set()
        for each in working:
            each.result()
        took = time.monotonic() - began
    log = (folder / "server.log").read_text()
    assert not words_in(log), "The server's log quotes a request."
    codes = sum((each.codes for each in clients), Counter[int]())
    waits = quantiles([wait for each in clients for wait in each.waits], n=100)
    figures: Figures = {
        "searched": "with the models" if by_meaning else "by keyword only",
        "requests": codes.total(),
        "requests a second": round(codes.total() / took),
        "replies": ", ".join(f"{count:,} of {code}" for code, count in sorted(codes.items())),
        "median and 99th percentile, in ms": f"{waits[49] * 1000:.0f}, {waits[98] * 1000:.0f}",
        **promises.check(machine, [r for each in clients for r in each.receipts]),
    }
    if not short:
        with noting(str(figures)):
            figures["MB resident, by fifths"] = check_flat(mixed, GROWTH)
            figures["and then with no writes"] = check_flat(reading, READING_GROWTH)
    return figures


def check_flat(sizes: list[float], growth: float) -> str:
    """From the second fifth to the last, since models load in the first. Returns their medians."""
    fifth = len(sizes) // 5
    medians = [median(sizes[start : start + fifth]) for start in range(0, 5 * fifth, fifth)]
    shown = ", ".join(f"{size:.0f}" for size in medians)
    assert medians[-1] <= medians[1] * (1 + growth), f"Its memory grew, in MB: {shown}."
    return shown


def _watch(pid: int, seconds: float, stop: threading.Event) -> list[float]:
    """Its resident megabytes, twice a second."""
    end, sizes = time.monotonic() + seconds, []
    while time.monotonic() < end and not stop.wait(0.5):
        sizes.append(int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1000)
    return sizes


@contextmanager
def serving(machine: Machine, short: bool) -> Iterator[tuple[int, int]]:
    """The port and the process. It uses the models that are on this machine, and fetches none."""
    config, models = machine.folder / "config.toml", "none" if short else "english"
    config.write_text(f'download_models = false\nembedder = "{models}"\nstance = "{models}"\n')
    own = {"DOXA_CONFIG": str(config), "DOXA_MODELS": str(MODELS), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "doxa", "serve", "--port=0", "--rate=1000000", "--json"]
    with (
        (machine.folder / "server.log").open("w+") as log,
        subprocess.Popen(
            command, env=machine.environment() | own, stdout=subprocess.PIPE, stderr=log, text=True
        ) as server,
    ):
        try:
            assert server.stdout
            url = json.loads(server.stdout.readline())["url"]
            yield int(url.rpartition(":")[2]), server.pid
        except Exception as error:
            error.add_note(f"The server's log ends:\n{Path(log.name).read_text()[-3000:]}")
            raise
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0, f"The server ended with {server.returncode}."
