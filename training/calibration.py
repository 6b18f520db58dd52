"""Make the chances of the assembled graph match how often a shortlisted claim is outdated."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor
from torch.nn import functional

from doxa import Settings
from doxa.beliefs.rules.judge.shortlist import prior
from doxa.models.assemble import assemble
from doxa.models.runner import Runner
from training.cases import OUTDATED, Example
from training.network import Network


def write_adapter(
    network: Network, published: Path, examples: Sequence[Example], file: Path
) -> None:
    """Save the adapter, with its last layer scaled and shifted to fit `examples`."""
    adapter = {name: w.detach().numpy().astype(np.float16) for name, w in network.trained.items()}
    asked = [example for example in examples if example.rank < Settings().judge_claims]
    with TemporaryDirectory() as scratch:
        raw, graph = Path(scratch, "adapter.safetensors"), Path(scratch, "model.onnx")
        save_file(adapter, raw)
        graph.write_bytes(assemble(published, raw))
        runner = Runner(graph, published / "tokenizer.json")
        logits = runner.run([(example.new, example.old) for example in asked], lambda row: row)
    outdated = torch.tensor([float(example.labels == OUTDATED) for example in asked])
    priors = torch.tensor([prior(example.rank) for example in asked]).log()
    scale, shift = fitted(torch.from_numpy(logits), priors, outdated)
    print(f"Calibrated on {len(asked)} pairs: scale {scale:.2f}, shift {shift:.2f}")
    adapter["classifier.weight"] *= scale
    adapter["classifier.bias"] *= scale
    adapter["classifier.bias"][list(OUTDATED)] += shift
    save_file(adapter, file)


def fitted(logits: Tensor, priors: Tensor, outdated: Tensor) -> tuple[float, float]:
    values = torch.tensor([1.0, 0.0], requires_grad=True)
    optimiser = torch.optim.LBFGS([values], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        scaled = values[0] * logits
        odds = scaled[:, 2] + values[1] + priors - scaled[:, :2].logsumexp(1)
        surprise = functional.binary_cross_entropy_with_logits(odds, outdated)
        surprise.backward()
        return surprise

    optimiser.step(loss)
    return values[0].item(), values[1].item()
