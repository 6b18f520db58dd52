"""Choose what a round trains on. There is time for only a part of the pairs."""

import random
from collections.abc import Collection, Mapping, Sequence

from training.cases import OUTDATED, SAME, Example
from training.fitting import chances
from training.network import Network

# The shares of each folder's outdated and true pairs that the first round takes.
FIRST = {"histories": (1.0, 0.2), "real": (0.7, 0.2), "groups": (0.5, 0.16), "short": (0.5, 0.5)}
# And those that a later round puts to the model again, in search of its mistakes.
AGAIN = {"histories": (0.7, 0.25), "real": (0.5, 0.3), "short": (0.7, 0.4)}
ANY_OTHER = (0.2, 0.1)
EASY_OUTDATED, EASY_TRUE = 0.45, 0.1  # the shares that are kept of what the model gets right
DOUBT = 0.3  # whatever has this chance of a wrong label, or more, is kept
VARIED = 0.2  # the share of texts that lose or gain a full stop

Folders = Mapping[str, Sequence[Example]]


def first_round(folders: Folders, seed: int) -> list[Example]:
    return _sample(folders, FIRST, random.Random(seed))


def later_round(
    folders: Folders, added: Collection[str], network: Network, seed: int
) -> list[Example]:
    """What the model gets wrong of the `added` cases and of earlier ones, and a little else."""
    chance = random.Random(seed)
    shares = {name: (1, 1) if name in added else AGAIN.get(name, ANY_OTHER) for name in folders}
    tried = [_varied(example, chance) for example in _sample(folders, shares, chance)]
    chosen = []
    print(f"Looking for mistakes among {len(tried)} pairs", flush=True)
    for example, row in zip(tried, chances(network, tried), strict=True):
        wrong = 1 - sum(row[label] for label in example.labels)
        easy = EASY_OUTDATED if example.labels in (OUTDATED, SAME) else EASY_TRUE
        if chance.random() < easy + wrong / DOUBT:
            chosen.append(example)
    return chosen


def _sample(
    folders: Folders, shares: Mapping[str, tuple[float, float]], chance: random.Random
) -> list[Example]:
    """In a history, it favours the true claims that lie nearest to their new note."""
    chosen = []
    for folder, examples in folders.items():
        outdated, true = shares[folder]
        for example in examples:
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
