"""The embedder: texts as unit vectors."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from doxa.core.errors import ModelError
from doxa.models import catalog
from doxa.models.loading import Loader


class Embedder(Protocol):
    """What Doxa needs of an embedder. Pass your own as `Doxa(embedder=...)`."""

    @property
    def id(self) -> str:
        """A name that changes whenever the vectors would. Stored vectors are filed under it."""

    @property
    def width(self) -> int:
        """The length of a vector."""

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one vector for each text. Raise `ModelError` while the model is missing."""


def load_embedder(name: str = "english", *, download: bool = True, wait: bool = True) -> Embedder:
    """Return the embedder of this name or in this folder. It loads on first use.

    With `wait=False`, a model that has to be fetched arrives in the background, and `embed` raises
    `ModelError` until it is there.
    """
    if name == catalog.NONE:
        return _Absent()
    model = catalog.EMBEDDER.find(name)
    return _Local(model, Loader(catalog.EMBEDDER, model, download=download, wait=wait))


def is_built_in(embedder: Embedder) -> bool:
    return isinstance(embedder, _Local)


class _Absent:
    id = catalog.NONE
    width = 1  # NumPy has no column of empty vectors

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        raise ModelError("The embedder is set to none.")


class _Local:
    def __init__(self, model: catalog.HubModel | catalog.FolderModel, loader: Loader) -> None:
        self.id, self.width = model.id, model.width
        self._first_token = isinstance(model, catalog.FolderModel) and model.first_token
        self._loader = loader

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        runner = self._loader.runner()
        return runner.run(texts, self._pool) if texts else np.empty((0, self.width), np.float32)

    def _pool(self, tokens: NDArray[np.float32]) -> NDArray[np.float32]:
        vector = tokens[0] if self._first_token else tokens.mean(axis=0)
        return np.asarray(vector / max(np.linalg.norm(vector), 1e-12), np.float32)
