"""Drive the verbs in any order, against a model of the manual and the design's promises."""

from collections import Counter
from pathlib import Path
from typing import Any

import hypothesis
from hypothesis import Phase
from hypothesis.stateful import run_state_machine_as_test

from drills import Figures
from drills.stateful.modelled import Modelled
from drills.stateful.promises import Promises
from drills.stateful.unruly import Unruly

HISTORIES, SHORT_HISTORIES = 50, 2  # for each machine
STEPS = 40  # in one history, at most


def run(folder: Path, seed: int, short: bool) -> Figures:
    """A status's figure is the number of steps after which some memory had it."""
    counts: Counter[str] = Counter()
    for machine in (Modelled, Unruly):
        drive(machine, folder, seed, short, counts)
    return dict(sorted(counts.items()))


def drive(
    machine: type[Promises], folder: Path, seed: int, short: bool, counts: Counter[str]
) -> None:
    settings = hypothesis.settings(
        max_examples=SHORT_HISTORIES if short else HISTORIES,
        stateful_step_count=STEPS,
        derandomize=False,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        # Cutting a failure down to its fewest steps takes minutes.
        phases=[Phase.generate] if short else [Phase.generate, Phase.shrink],
    )
    factory: Any = hypothesis.seed(seed)(lambda: machine(folder, counts))
    try:
        run_state_machine_as_test(factory, settings=settings)
    except Exception as error:
        steps = "\n".join(getattr(error, "__notes__", ()))
        raise AssertionError(f"{machine.__name__}, with seed {seed}: {error}\n{steps}") from error
