"""Train the judge from the cases, and write its adapter into the package.

Every step leaves a file in .cache/training. Run the command again to go on after a stop, and
delete that folder to start afresh.
"""

import argparse
import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from doxa import load_embedder
from doxa.models.catalog import STANCE
from doxa.models.download import download
from training import calibration, cases, fitting, selection
from training.cases import Example
from training.network import Network

SEED = 1
WORK = Path(__file__).parents[1] / ".cache" / "training"
# For each round: its learning rate, and the folders of cases that it adds.
ROUNDS = [
    (1e-3, ("groups", "histories", "real", "short")),
    (7e-4, ("implied",)),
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
    folders: dict[str, list[Example]] = {}
    for number, (rate, names) in enumerate(ROUNDS, 1):
        folders |= {name: _kept(name, partial(_read, name, data)) for name in names}
        if number == 1:
            choose = partial(selection.first_round, folders, SEED)
        else:
            choose = partial(selection.later_round, folders, names, network, SEED + number)
        chosen = _kept(f"round-{number}", choose)
        print(f"Round {number}: {len(chosen)} pairs", flush=True)
        fitting.fit(network, chosen, rate, SEED + number, WORK / f"round-{number}.pt")
    assert model.adapter is not None
    held_back = _kept("calibration", partial(_read, "calibration", data))
    calibration.write_adapter(network, published, held_back, model.adapter)
    print(f"Wrote {model.adapter}")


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
