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

from doxa import load_embedder
from doxa.models.catalog import STANCE
from doxa.models.download import download
from doxa.models.graph import TALK
from doxa.text.claims import claims
from training import calibration, fitting
from training.cases import CASES, OTHER, OUTDATED, TRUE, Example
from training.network import Network

SEED, RATES = 1, (8e-4, 4e-4, 4e-4)  # a rate for each pass. The last one adds strangers.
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
        if number == len(RATES):
            examples = chance.sample(examples, len(examples) * 2 // 3)
            examples += _mistaken(
                network, _strangers([g for n, g in enumerate(groups) if n % HELD_BACK]), chance
            )
        fitting.fit(network, examples, rate, SEED + number, WORK / f"talk-{number}.pt")
    adapter = {name: weight.detach().numpy().copy() for name, weight in network.trained.items()}
    held_back = [each for group in groups[::HELD_BACK] for each in _examples(group, chance, 0)]
    scale, shift = _calibrate(network, held_back, _strangers(groups[::HELD_BACK]))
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


def _strangers(groups: list[Any]) -> list[Example]:
    """Turns beside claims that they have nothing to do with, as most pairs in a chat are.

    A turn that changes nothing meets the two nearest claims of other groups. One that changes
    something meets two that are further off, since the nearest may be about the same matter.
    """
    old = [(n, claim) for n, group in enumerate(groups) for claim in claims(" ".join(group["old"]))]
    later = [(n, each) for n, group in enumerate(groups) for each in group["later"]]
    embed = load_embedder().embed
    cosines = embed([each["text"] for _, each in later]) @ embed([claim.text for _, claim in old]).T
    found = []
    for (own, turn), row in zip(later, cosines, strict=True):
        near = [old[each][1] for each in np.argsort(-row) if old[each][0] != own]
        start = len(near) // 12 if turn["outdates"] else len(near) // 200
        found += [
            Example(turn["text"], claim.in_context, OTHER) for claim in near[start : start + 2]
        ]
    return found


def _mistaken(network: Network, strangers: list[Example], chance: random.Random) -> list[Example]:
    wrong = (row[OUTDATED[0]] for row in fitting.chances(network, strangers))
    kept = [
        each
        for each, odds in zip(strangers, wrong, strict=True)
        if chance.random() < 0.15 + 3 * odds
    ]
    print(f"{len(kept)} of {len(strangers)} strangers are kept", flush=True)
    return kept


def _calibrate(
    network: Network, own: list[Example], strangers: list[Example]
) -> tuple[float, float]:
    examples = [*own, *strangers]
    logits = torch.tensor(fitting.chances(network, examples)).log()
    outdated = torch.tensor([float(each.labels == OUTDATED) for each in examples])
    scale, shift = calibration.fitted(logits, torch.zeros(len(examples)), outdated)
    shift -= float(np.log(RARITY))
    odds = scale * logits[:, 2] + shift - (scale * logits[:, :2]).logsumexp(1)
    for least in (0.1, 0.25, 0.4):
        marked, near = (odds.sigmoid() >= least).float(), outdated[: len(own)]
        caught, wrongly = (float(marked[: len(own)][near == label].mean()) for label in (1, 0))
        far = float(marked[len(own) :].mean())
        print(f"From {least}: {caught:.0%} caught, {wrongly:.0%} alike, {far:.1%} unrelated")
    return scale, shift


if __name__ == "__main__":
    main()
