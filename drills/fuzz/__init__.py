"""Feed spoiled input to everything that parses: only a `DoxaError` may come out, and soon."""

import json
import os
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from drills import Figures, UnavailableError
from drills.fuzz.cases import Case
from drills.fuzz.targets import TARGETS

CPU_CAP = 10.0  # seconds for one case
MEMORY_CAP = 1 << 30  # bytes for the process
SHORT = 80  # a short run has this many times fewer cases

_ROOT = Path(__file__).parents[2]


def run(folder: Path, seed: int, short: bool, targets: Iterable[str] = TARGETS) -> Figures:
    if os.name != "posix":
        raise UnavailableError("it needs POSIX's limits on time and memory")
    counts = {target: TARGETS[target].cases // (SHORT if short else 1) for target in targets}
    waiting = [Case(target, seed, n) for target, cases in counts.items() for n in range(cases)]
    passed: list[tuple[float, bool]] = []
    faults: dict[str, list[Case]] = defaultdict(list)
    while waiting:
        child = _child(folder.resolve(), waiting)
        passed += map(json.loads, lines := child.stdout.splitlines())
        del waiting[: len(lines)]
        assert waiting or not child.returncode, child.stderr
        if waiting:
            faults[_last_words(child)].append(waiting.pop(0))
    assert not faults, "\n\n".join(
        f"{len(cases)} failed like `echo {cases[0]} | python -m drills.fuzz FOLDER`:\n{fault}"
        for fault, cases in faults.items()
    )
    times, refused = zip(*passed, strict=True)
    slowest = {"slowest, in seconds of CPU": max(times)}
    return {"cases": len(passed), "refused": sum(refused), **slowest, **counts}


def _child(folder: Path, cases: list[Case]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-m", "drills.fuzz", str(folder)],
        input="".join(f"{case}\n" for case in cases),
        cwd=_ROOT,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread's buffer counts as memory
        capture_output=True,
        text=True,
        errors="replace",
    )


def _last_words(child: subprocess.CompletedProcess[str]) -> str:
    lines = [line[:200] for line in child.stderr.splitlines() if not line.startswith("    ")]
    if child.returncode == -signal.SIGPROF:
        lines = [f"It took over {CPU_CAP:g} s of CPU time.", *lines[:7]]
    return "\n".join(lines[-8:])
