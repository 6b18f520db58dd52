"""The stance model: whether one statement entails another, contradicts it, or neither."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from doxa.core.errors import InputError, ModelError
from doxa.models import catalog
from doxa.models.loading import Loader

LABELS = ("entailment", "contradiction")


class StanceModel(Protocol):
    """What Doxa needs of a stance (NLI) model. Pass your own as `Doxa(stance=...)`.

    One that was trained to find outdated claims says so with the attribute `judges_claims = True`.
    Any other is asked only where the judge's rules suspect a conflict.
    """

    def weigh(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """For each premise and hypothesis: the chances of entailment and of contradiction.

        Raises `ModelError` while the model is not at hand.
        """


def load_stance(name: str = "english", *, download: bool = True, wait: bool = True) -> StanceModel:
    """Return the stance model of this name or in this folder. It loads on first use."""
    if name == catalog.NONE:
        return _Absent()
    model = catalog.STANCE.find(name)
    if not set(LABELS) <= set(model.labels):
        raise InputError(
            f"{name} is not a stance model: id2label in its config.json must name "
            f"{' and '.join(LABELS)}."
        )
    loader = Loader(catalog.STANCE, model, download=download, wait=wait)
    trained = isinstance(model, catalog.HubModel) and model.adapter is not None
    return _Local(loader, [model.labels.index(label) for label in LABELS], trained)


def judges_claims(model: StanceModel) -> bool:
    return bool(getattr(model, "judges_claims", False))


def is_absent(model: StanceModel) -> bool:
    """Whether it was set to none."""
    return isinstance(model, _Absent)


class _Absent:
    judges_claims = True  # so that what it would have been asked waits for the audit

    def weigh(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        raise ModelError("The stance model is set to none.")


class _Local:
    def __init__(self, loader: Loader, columns: list[int], trained: bool) -> None:
        self.judges_claims = trained
        self._loader = loader
        self._columns = columns

    def weigh(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        runner = self._loader.runner()
        return runner.run(pairs, self._chances) if pairs else np.empty((0, 2), np.float32)

    def weigh_turns(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        return self._loader.runner().run(pairs, self._chances, talk=True)

    def _chances(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        odds = np.exp(logits - logits.max())
        return np.asarray(odds[self._columns] / odds.sum(), np.float32)
