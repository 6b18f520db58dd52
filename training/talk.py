"""Train the judge's adapter for talk, on top of its adapter for notes.

The one graph holds both, and this one is switched on only for turns. So notes are judged as before.
"""

import json
import random
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save_file

from doxa.models.catalog import STANCE
from doxa.models.download import download
from doxa.models.graph import TALK
from doxa.text.claims import claims
from training import calibration, fitting
from training.cases import CASES, OTHER, OUTDATED, TRUE, Example
from training.network import Network

SEED, RATES = 1, (8e-4, 4e-4)  # a rate for each pass
FROZEN_LAYERS = 6
HELD_BACK = 10  # every tenth group is for calibration
BYSTANDERS = 0.25  # the share that is kept of the claims that no later turn of a group touches
RARITY = 4  # in a chat, look-alikes outnumber changes by this much more than among the cases
WORK = Path(__file__).parents[1] / ".cache" / "training"


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    model, chance = STANCE.named["english"], random.Random(SEED)
    files = sorted((CASES / "talk").glob("*.jsonl"))
    groups = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    network = Network(download(model, allowed=True), SEED, model.adapter, FROZEN_LAYERS)
    for number, rate in enumerate(RATES, 1):
        taught = (group for place, group in enumerate(groups) if place % HELD_BACK)
        examples = [each for group in taught for each in _examples(group, chance, BYSTANDERS)]
        fitting.fit(network, examples, rate, SEED + number, WORK / f"talk-{number}.pt")
    adapter = {name: weight.detach().numpy().copy() for name, weight in network.trained.items()}
    scale, shift = _calibrate(
        network, [e for g in groups[::HELD_BACK] for e in _examples(g, chance, 0)]
    )
    adapter["classifier.weight"] *= scale
    adapter["classifier.bias"] *= scale
    adapter["classifier.bias"][list(OUTDATED)] += shift
    assert model.talk_adapter is not None
    save_file(
        {f"{TALK}.{name}": w.astype(np.float16) for name, w in adapter.items()}, model.talk_adapter
    )
    print(f"Wrote {model.talk_adapter}")


def _examples(group: Any, chance: random.Random, bystanders: float) -> list[Example]:
    facts = {which for later in group["later"] for which in later["outdates"]}
    return [
        Example(
            later["text"],
            claim.in_context,
            OUTDATED if which in later["outdates"] else TRUE if later["outdates"] else OTHER,
        )
        for later in group["later"]
        for which, claim in enumerate(claims(" ".join(group["old"])))
        if which in facts or chance.random() < bystanders
    ]


def _calibrate(network: Network, examples: list[Example]) -> tuple[float, float]:
    logits = torch.tensor(fitting.chances(network, examples)).log()
    outdated = torch.tensor([float(each.labels == OUTDATED) for each in examples])
    scale, shift = calibration.fitted(logits, torch.zeros(len(examples)), outdated)
    shift -= float(np.log(RARITY))
    odds = scale * logits[:, 2] + shift - (scale * logits[:, :2]).logsumexp(1)
    for least in (0.1, 0.25, 0.4):
        marked = (odds.sigmoid() >= least).float()
        caught, wrongly = (float(marked[outdated == label].mean()) for label in (1, 0))
        print(f"Held back, from a chance of {least}: {caught:.0%} caught, {wrongly:.0%} wrongly")
    return scale, shift


if __name__ == "__main__":
    main()
