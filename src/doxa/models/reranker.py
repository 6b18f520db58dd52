"""The reranker: how well a text answers a query, judged by reading both together."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from doxa.core.errors import InputError, ModelError
from doxa.models import catalog
from doxa.models.loading import Loader


class Reranker(Protocol):
    """What Doxa needs of a reranker. Pass your own as `Doxa(reranker=...)`."""

    def score(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """For each query and text: the log odds that the text answers the query.

        Raises `ModelError` while the model is not at hand.
        """


def load_reranker(name: str = "english", *, download: bool = True, wait: bool = True) -> Reranker:
    """Return the reranker of this name or in this folder. It loads as `load_embedder`'s does."""
    if name == catalog.NONE:
        return _Absent()
    model = catalog.RERANKER.find(name)
    if len(model.labels) != 1:
        raise InputError(
            f"{name} is not a reranker: id2label in its config.json must name one label."
        )
    return _Local(Loader(catalog.RERANKER, model, download=download, wait=wait))


class _Absent:
    def score(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        raise ModelError("The reranker is set to none.")


class _Local:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def score(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        runner = self._loader.runner()
        return runner.run(pairs, np.asarray)[:, 0] if pairs else np.empty(0, np.float32)
