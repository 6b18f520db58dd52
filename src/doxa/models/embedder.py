"""The embedder that a store uses, and what happens while it is not at hand."""

import os
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from doxa.core import places
from doxa.core.errors import ModelError
from doxa.core.files import exclusively, write_private
from doxa.models import catalog

if TYPE_CHECKING:
    from doxa.models.encoder import Encoder

RETRY_SECONDS = 60.0  # after a failed load, so that each call does not wait for the network
GRACE_SECONDS = 3.0  # a background load that is this quick is waited for after all


class Embedder(Protocol):
    """What Doxa needs of an embedder. Pass your own as `Doxa(embedder=...)`."""

    @property
    def id(self) -> str:
        """Changes whenever the vectors would. Stored vectors are filed under it."""

    @property
    def width(self) -> int: ...

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row for each text. Raises `ModelError` while the model is not at hand."""


def load_embedder(name: str = "english", *, download: bool = True, wait: bool = True) -> Embedder:
    """An embedder by name or folder. It loads on first use.

    With `wait=False`, a model that has to be fetched arrives in the background, and `embed`
    raises `ModelError` until it is there.
    """
    if name == catalog.NONE:
        return _Absent()
    return _Local(catalog.find(name), download=download, wait=wait)


class _Absent:
    id = catalog.NONE
    width = 1  # NumPy has no column of empty vectors

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        raise ModelError("The embedder is set to none.")


# Shared by every store in the process. The lock is held for as long as a load takes.
_encoders: dict[str, "Encoder"] = {}
_loading = threading.Lock()


def _renew_lock() -> None:
    global _loading
    _loading = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


class _Local:
    def __init__(
        self, model: catalog.HubModel | catalog.FolderModel, *, download: bool, wait: bool
    ) -> None:
        self.id, self.width = model.id, model.width
        self._model = model
        self._download = download
        self._wait = wait
        self._folder = places.models() / model.id
        self._failure = ""
        self._retry_at = 0.0
        self._fetcher: threading.Thread | None = None

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if self.id not in _encoders and time.monotonic() >= self._retry_at:
            if self._wait or not self._needs_fetching():
                self._load()
            else:
                self._load_in_background()
        if self.id not in _encoders:
            raise ModelError(self._failure)
        return _encoders[self.id].embed(texts) if texts else np.empty((0, self.width), np.float32)

    def _needs_fetching(self) -> bool:
        from_hub = isinstance(self._model, catalog.HubModel) and self._download
        return from_hub and not (self._folder / "model.onnx").exists()

    def _load_in_background(self) -> None:
        if self._fetcher is None or not self._fetcher.is_alive():
            self._failure = f"The embedder {self.id} is still being fetched."
            self._fetcher = threading.Thread(target=self._load, daemon=True)
            self._fetcher.start()
            self._fetcher.join(GRACE_SECONDS)

    def _load(self) -> None:
        with _loading:
            try:
                if self.id not in _encoders:
                    _encoders[self.id] = self._open()
            except Exception as error:  # noqa: BLE001 - three of the libraries raise bare ones
                cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
                self._failure = (
                    f"The embedder {self.id} is not at hand: {cause}. "
                    "Run `doxa models pull`, or set embedder to a model's folder."
                )
                self._retry_at = time.monotonic() + RETRY_SECONDS

    def _open(self) -> "Encoder":
        from doxa.models.encoder import Encoder

        model = self._model
        first_token = isinstance(model, catalog.FolderModel) and model.first_token
        if isinstance(model, catalog.FolderModel) and model.weights.suffix == ".onnx":
            return Encoder(model.weights, model.folder / "tokenizer.json", first_token=first_token)
        graph, tokenizer = self._folder / "model.onnx", self._folder / "tokenizer.json"
        try:
            return Encoder(graph, tokenizer, first_token=first_token)
        except Exception:  # noqa: BLE001 - missing or damaged, it is made again
            self._assemble(graph, tokenizer)
            return Encoder(graph, tokenizer, first_token=first_token)

    def _assemble(self, graph: Path, tokenizer: Path) -> None:
        if isinstance(self._model, catalog.FolderModel):
            source = self._model.folder
        else:
            from doxa.models.download import download

            source = download(self._model, allowed=self._download)
        from doxa.models.assemble import assemble

        with exclusively(graph):
            write_private(tokenizer, (source / "tokenizer.json").read_bytes())
            write_private(graph, assemble(source))
