"""Choose what a round trains on. There is time for only a part of the pairs."""

import random
from collections.abc import Mapping, Sequence

from training.cases import OUTDATED, SAME, Example
from training.fitting import chances
from training.network import Network

EASY_OUTDATED, EASY_TRUE = 0.45, 0.1  # the shares that are kept of what the model gets right
DOUBT = 0.3  # whatever has this chance of a wrong label, or more, is kept
VARIED = 0.2  # the share of texts that lose or gain a full stop

Folders = Mapping[str, Sequence[Example]]
Shares = Mapping[str, tuple[float, float]]
"""For each folder, the shares of its outdated pairs and of its true ones."""


def choose(folders: Folders, shares: Shares, chance: random.Random, vary: bool) -> list[Example]:
    chosen = _sample(folders, shares, chance)
    return [_varied(example, chance) for example in chosen] if vary else chosen


def mistakes(tried: Sequence[Example], network: Network, chance: random.Random) -> list[Example]:
    """What the model gets wrong, and a little of the rest."""
    print(f"Looking for mistakes among {len(tried)} pairs", flush=True)
    chosen = []
    for example, row in zip(tried, chances(network, tried), strict=True):
        wrong = 1 - sum(row[label] for label in example.labels)
        easy = EASY_OUTDATED if example.labels in (OUTDATED, SAME) else EASY_TRUE
        if chance.random() < easy + wrong / DOUBT:
            chosen.append(example)
    return chosen


def _sample(folders: Folders, shares: Shares, chance: random.Random) -> list[Example]:
    """In a history, it favours the true claims that lie nearest to their new note."""
    chosen = []
    for folder, (outdated, true) in shares.items():
        for example in folders[folder]:
            ranked = any(example.notes) or folder == "real"
            near = _nearness(example) if ranked and example.labels != SAME else 1.0
            if chance.random() < (outdated if example.labels == OUTDATED else true * near):
                chosen.append(example)
    return chosen


def _varied(example: Example, chance: random.Random) -> Example:
    """Some kinds of case never end in a full stop, which must not become a clue to the label."""

    def vary(text: str) -> str:
        if chance.random() > VARIED:
            return text
        return f"{text}." if text[-1].isalnum() else text.removesuffix(".")

    return example._replace(new=vary(example.new), old=vary(example.old))


def _nearness(example: Example) -> float:
    return (2.0, 1.4, 0.9)[example.rank] if example.rank < 3 else 0.35
