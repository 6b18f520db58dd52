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

from doxa.beliefs.judge_turns import FADING
from doxa.beliefs.rules.judge.shortlist import prior
from doxa.models.catalog import STANCE
from doxa.models.download import download
from doxa.models.graph import TALK
from doxa.text.claims import claims
from training import calibration, chats, fitting
from training.cases import CASES, OTHER, OUTDATED, TRUE, Example
from training.network import Network

SEED, RATES = 1, (8e-4, 5e-4, 3e-4)  # a rate for each pass
FROZEN_LAYERS = 6
# These chats are for calibration, and are not trained on.
HELD_BACK = "beatrice", "callum", "darlene", "f8", "gulsen", "ramon", "siobhan", "wade"
BYSTANDERS = 0.15  # the share that is kept of the claims that no later turn of a group touches
GROUPS = 1.0, 0.6, 0.4  # the share of the groups in each pass
UNRELATED = 1500  # pairs from the chats in each pass, of turns and claims that no label connects
TRIED = 5000  # such pairs, among which a later pass prefers those that the network gets wrong
WORK = Path(__file__).parents[1] / ".cache" / "training"


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    model, chance = STANCE.named["english"], random.Random(SEED)
    files = sorted((CASES / "talk").glob("*.jsonl"))
    groups = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    network = Network(download(model, allowed=True), SEED, model.adapter, FROZEN_LAYERS)
    read = {file.stem: chats.read(file) for file in sorted((CASES / "chats").glob("*.jsonl"))}
    taught = [each for name in sorted(read.keys() - HELD_BACK) for each in read[name]]
    labelled = [each for each in taught if each.labels != OTHER]
    unrelated = [each for each in taught if each.labels == OTHER]
    for number, (rate, share) in enumerate(zip(RATES, GROUPS, strict=True), 1):
        chosen = chance.sample(groups, round(share * len(groups)))
        examples = [*labelled, *(each for group in chosen for each in _examples(group, chance))]
        examples += _unrelated(unrelated, network if number > 1 else None, chance)
        fitting.fit(network, examples, rate, SEED + number, WORK / f"talk-{number}.pt")
    adapter = {name: weight.detach().numpy().copy() for name, weight in network.trained.items()}
    scale, shift = _calibrate(network, [each for name in HELD_BACK for each in read[name]])
    adapter["classifier.weight"] *= scale
    adapter["classifier.bias"] *= scale
    adapter["classifier.bias"][list(OUTDATED)] += shift
    assert model.talk_adapter is not None
    save_file(
        {f"{TALK}.{name}": w.astype(np.float16) for name, w in adapter.items()}, model.talk_adapter
    )
    print(f"Wrote {model.talk_adapter}")


def _examples(group: Any, chance: random.Random) -> list[Example]:
    facts = {which for later in group["later"] for which in later["outdates"]}
    return [
        Example(
            later["text"],
            claim.in_context,
            OUTDATED if which in later["outdates"] else TRUE if later["outdates"] else OTHER,
        )
        for later in group["later"]
        for which, claim in enumerate(claims(" ".join(group["old"])))
        if which in facts or chance.random() < BYSTANDERS
    ]


def _unrelated(
    pairs: list[Example], network: Network | None, chance: random.Random
) -> list[Example]:
    """They come from within a chat. Another person's words would often be a true contradiction."""
    tried = _draw(pairs, [prior(each.rank) ** FADING for each in pairs], TRIED, chance)
    if network is None:
        return tried[:UNRELATED]
    wrong = [row[OUTDATED[0]] for row in fitting.chances(network, tried)]
    return _draw(tried, [0.03 + each for each in wrong], UNRELATED, chance)


def _draw(
    pairs: list[Example], weights: list[float], count: int, chance: random.Random
) -> list[Example]:
    keys = [chance.expovariate(weight) for weight in weights]
    return [pairs[place] for place in np.argsort(keys)[:count]]


def _calibrate(network: Network, examples: list[Example]) -> tuple[float, float]:
    asked = [each for each in examples if each.rank != chats.UNLISTED]
    logits = torch.tensor(fitting.chances(network, asked)).log()
    outdated = torch.tensor([float(each.labels == OUTDATED) for each in asked])
    priors = FADING * torch.tensor([prior(each.rank) for each in asked]).log()
    scale, shift = calibration.fitted(logits, priors, outdated)
    odds = scale * logits[:, 2] + shift + priors - (scale * logits[:, :2]).logsumexp(1)
    for least in (0.05, 0.1, 0.25, 0.4):
        caught, alike, far = (
            float((odds.sigmoid() >= least)[[e.labels == kind for e in asked]].float().mean())
            for kind in (OUTDATED, TRUE, OTHER)
        )
        print(f"From {least}: {caught:.0%} caught, {alike:.0%} alike, {far:.1%} unrelated")
    return scale, shift


if __name__ == "__main__":
    main()
