"""One pass of gradient descent over a list of examples, with checkpoints."""

import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from torch import Tensor

from training.cases import Example
from training.network import Network

BATCH, WORKERS = 16, 2  # each worker takes a part of the batch, on one core
WARM_UP = 10  # steps
SMOOTHING = 0.02  # some labels are wrong, so no example may demand certainty
SAVED_EVERY = 10  # steps

Encoded = tuple[list[int], tuple[int, ...]]


def fit(network: Network, examples: Sequence[Example], rate: float, seed: int, file: Path) -> None:
    """Train `network` in place. If `file` holds a checkpoint, go on from there."""
    encoded = [(network.tokens(each.new, each.old), each.labels) for each in examples]

    def loss(part: list[Encoded]) -> Tensor:
        return _loss(network.logits([ids for ids, _ in part]), [labels for _, labels in part])

    descend(list(network.trained.values()), loss, encoded, rate, seed, file)


def descend(
    weights: list[Tensor],
    loss_of: Callable[[list[Encoded]], Tensor],
    encoded: list[Encoded],
    rate: float,
    seed: int,
    file: Path,
) -> None:
    """The same for any network. `loss_of` gives the sum for some examples."""
    batches, done = _batches(encoded, seed), 0
    optimiser = torch.optim.AdamW(weights, rate, betas=(0.9, 0.98))
    if file.exists():
        saved, state, done = torch.load(file)
        optimiser.load_state_dict(state)
        for weight, value in zip(weights, saved, strict=True):
            weight.data.copy_(value)

    def gradients(part: list[Encoded]) -> tuple[Tensor, ...]:
        loss = loss_of(part)
        return loss.detach(), *torch.autograd.grad(loss / BATCH, weights)

    losses, began = [], time.monotonic()
    with _workers() as pool:
        for step, batch in list(enumerate(batches, 1))[done:]:
            share = min(step / WARM_UP, 1.6 * (1 - (step - 1) / len(batches)), 1)
            optimiser.param_groups[0]["lr"] = rate * share
            loss, *sums = map(sum, zip(*pool.map(gradients, batch), strict=True))
            for weight, gradient in zip(weights, sums, strict=True):
                weight.grad = gradient
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            losses.append(float(loss) / BATCH)
            if step % SAVED_EVERY == 0 or step == len(batches):
                torch.save((weights, optimiser.state_dict(), step), file.with_suffix(".part"))
                file.with_suffix(".part").replace(file)
                mean, seconds = sum(losses) / len(losses), time.monotonic() - began
                print(
                    f"step {step} of {len(batches)}: loss {mean:.3f}, {seconds:.0f} s", flush=True
                )
                losses.clear()


def chances(network: Network, examples: Sequence[Example]) -> list[list[float]]:
    """For each example, the network's chance of each label."""
    tokens = [network.tokens(each.new, each.old) for each in examples]
    order = sorted(range(len(tokens)), key=lambda index: len(tokens[index]))
    parts = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]

    def rows(part: list[int]) -> dict[int, list[float]]:
        with torch.no_grad():
            found = network.logits([tokens[index] for index in part]).softmax(1).tolist()
        return dict(zip(part, found, strict=True))

    with _workers() as pool:
        found = {index: row for part in pool.map(rows, parts) for index, row in part.items()}
    return [found[index] for index in range(len(tokens))]


def _workers() -> ThreadPoolExecutor:
    torch.set_num_threads(1)
    return ThreadPoolExecutor(WORKERS, initializer=torch.set_num_threads, initargs=(1,))


def _loss(logits: Tensor, labels: list[tuple[int, ...]]) -> Tensor:
    """The surprise at the right labels, taken together."""
    right = torch.tensor([[label in each for label in range(3)] for each in labels])
    chances = logits.log_softmax(1)
    surprise = -chances.masked_fill(~right, -1e4).logsumexp(1)
    return ((1 - SMOOTHING) * surprise - SMOOTHING * chances.mean(1)).sum()


def _batches(examples: list[Encoded], seed: int) -> list[list[list[Encoded]]]:
    """Each batch in small parts of like length, so that kinds of case mix and little is padding."""
    chance, size = random.Random(seed), BATCH // (2 * WORKERS)
    ordered = sorted(examples, key=lambda example: (len(example[0]), chance.random()))
    parts = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    # Workers get parts of one length at a time, so that neither waits for the other.
    turns = [parts[start : start + WORKERS] for start in range(0, len(parts), WORKERS)]
    chance.shuffle(turns)
    return [
        [p for turn in turns[start : start + 2] for p in turn] for start in range(0, len(turns), 2)
    ]
