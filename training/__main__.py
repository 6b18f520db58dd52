"""Train the judge from the cases, and write its adapter into the package.

Every step leaves a file in .cache/training. Run the command again to go on after a stop, and
delete that folder to start afresh.
"""

import argparse
import pickle
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from doxa import load_embedder
from doxa.models.catalog import STANCE
from doxa.models.download import download
from training import calibration, cases, fitting, selection
from training.cases import Example
from training.network import Network

SEED = 1
WORK = Path(__file__).parents[1] / ".cache" / "training"


class Round(NamedTuple):
    rate: float
    shares: selection.Shares
    mines: bool = False
    """It trains mostly on those of its pairs that the model gets wrong."""
    kept: float = 1.0
    """The share of its change to the weights that is kept. Mistakes alone pull them too far."""


ROUNDS = [
    Round(
        1e-3,
        {"groups": (0.5, 0.16), "histories": (1, 0.2), "real": (0.7, 0.2), "short": (0.5, 0.5)},
    ),
    Round(
        7e-4,
        {
            "groups": (0.2, 0.1),
            "histories": (0.7, 0.25),
            "real": (0.5, 0.3),
            "short": (0.7, 0.4),
            "implied": (1, 1),
        },
        mines=True,
        kept=0.5,
    ),
    Round(
        3e-4,
        {
            "groups": (0.5, 0.12),
            "histories": (1, 0.35),
            "real": (0.7, 0.35),
            "short": (0.6, 0.4),
            "implied": (0.6, 0.2),
            "plain": (1, 1),
        },
    ),
]

T = TypeVar("T")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 run.py train", description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="the folder that holds real_notes")
    data = parser.parse_args().data
    if data is None:
        print("No data folder was given, so the labelled real text is left out.")
    WORK.mkdir(parents=True, exist_ok=True)
    model = STANCE.named["english"]
    published = download(model, allowed=True)
    network = Network(published, SEED)
    for number, each in enumerate(ROUNDS, 1):
        folders = {name: _kept(name, partial(_read, name, data)) for name in each.shares}
        chosen = _kept(f"round-{number}", partial(_choose, number, folders, network))
        print(f"Round {number}: {len(chosen)} pairs", flush=True)
        before = {name: weight.detach().clone() for name, weight in network.trained.items()}
        fitting.fit(network, chosen, each.rate, SEED + number, WORK / f"round-{number}.pt")
        for name, weight in network.trained.items():
            weight.data.copy_(before[name].lerp(weight.data, each.kept))
    assert model.adapter is not None
    held_back = _kept("calibration", partial(_read, "calibration", data))
    calibration.write_adapter(network, published, held_back, model.adapter)
    print(f"Wrote {model.adapter}")


def _choose(number: int, folders: selection.Folders, network: Network) -> list[Example]:
    each, chance = ROUNDS[number - 1], random.Random(SEED + number if number > 1 else SEED)
    chosen = selection.choose(folders, each.shares, chance, vary=number > 1)
    return selection.mistakes(chosen, network, chance) if each.mines else chosen


def _read(folder: str, data: Path | None) -> list[Example]:
    embedder, files = load_embedder(), sorted((cases.CASES / folder).glob("*.jsonl"))
    return [example for file in files for example in cases.read(file, embedder, data)]


def _kept(name: str, make: Callable[[], T]) -> T:
    file = WORK / f"{name}.pickle"
    if not file.exists():
        file.with_suffix(".part").write_bytes(pickle.dumps(make()))
        file.with_suffix(".part").replace(file)
    kept: T = pickle.loads(file.read_bytes())
    return kept


if __name__ == "__main__":
    main()
