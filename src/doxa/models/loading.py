"""Load a model on first use, and say why while it is not at hand."""

import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from doxa.core import forks, paths
from doxa.core.errors import ModelError
from doxa.core.files import exclusively, write_private
from doxa.models.catalog import FolderModel, HubModel, ModelRole

if TYPE_CHECKING:
    from doxa.models.runner import Runner

RETRY_SECONDS = 60.0  # after a failed load, so that each call does not wait for the network
IDLE_SECONDS = 900.0  # after which a model that nobody has used is let go
GRACE_SECONDS = 3.0  # a background load that is this quick is waited for after all
RUNTIME_ADVICE = "To get it, install Doxa with Python 3.11 to 3.14, on a system other than Alpine."

# Shared by every store in the process. A model's lock is held for as long as its load takes.
_runners: dict[str, "Runner"] = {}
_locks: dict[str, threading.Lock] = {}

_last_used: dict[str, float] = {}
_watchers: dict[str, threading.Thread] = {}
forks.in_child(_locks.clear)
forks.in_child(_watchers.clear)


def has_runtime() -> bool:
    """Whether ONNX Runtime is installed. Without it no model is fetched or run."""
    return find_spec("onnxruntime") is not None


def _release_when_idle(name: str) -> None:
    while (left := _last_used[name] + IDLE_SECONDS - time.monotonic()) > 0:
        time.sleep(left)
    _runners.pop(name, None)
    _watchers.pop(name, None)


class LoadError(ModelError):
    """A model could not be loaded. `problem` says why, without the advice to pull it."""

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem} {advice}".strip())
        self.problem = problem


class Loader:
    """With `wait=False`, a model that has to be fetched arrives in the background."""

    def __init__(
        self, role: ModelRole, model: HubModel | FolderModel, *, download: bool, wait: bool
    ) -> None:
        self._role = role
        self._model = model
        self._download = download
        self._wait = wait
        self._folder = paths.models() / model.id
        self._problem = self._advice = ""
        self._retry_at = 0.0
        self._fetcher: threading.Thread | None = None

    def runner(self) -> "Runner":
        _last_used[self._model.id] = time.monotonic()
        if self._model.id not in _runners and time.monotonic() >= self._retry_at:
            if self._wait or not self._needs_fetching():
                self._load()
            else:
                self._load_in_background()
        if (runner := _runners.get(name := self._model.id)) is None:
            raise LoadError(self._problem, self._advice)
        if name not in _watchers:
            watcher = threading.Thread(target=_release_when_idle, args=[name], daemon=True)
            _watchers[name] = watcher
            with suppress(RuntimeError):  # Python is shutting down
                watcher.start()
        return runner

    def _needs_fetching(self) -> bool:
        from_hub = isinstance(self._model, HubModel) and self._download
        return from_hub and not (self._folder / "model.onnx").exists()

    def _load_in_background(self) -> None:
        if self._fetcher is None or not self._fetcher.is_alive():
            self._problem = f"The {self._role.noun} {self._model.id} is still being fetched."
            self._advice = ""
            self._fetcher = threading.Thread(target=self._load, daemon=True)
            self._fetcher.start()
            self._fetcher.join(GRACE_SECONDS)

    def _load(self) -> None:
        name = self._model.id
        if not has_runtime():
            off = f"The {self._role.noun} is off: onnxruntime is not installed."
            self._problem = f"{off} {RUNTIME_ADVICE}"
            self._retry_at = time.monotonic() + RETRY_SECONDS
            return
        with _locks.setdefault(name, threading.Lock()):
            try:
                if name not in _runners:
                    _runners[name] = self._open()
            except Exception as error:  # noqa: BLE001 - three of the libraries raise bare ones
                cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
                self._problem = f"The {self._role.noun} {name} is not at hand: {cause}."
                self._advice = (
                    f"Run `doxa models pull`, or set {self._role.setting} to a model's folder."
                )
                self._retry_at = time.monotonic() + RETRY_SECONDS

    def _open(self) -> "Runner":
        from doxa.models.runner import Runner

        model = self._model
        if isinstance(model, FolderModel) and model.weights.suffix == ".onnx":
            return Runner(model.weights, model.folder / "tokenizer.json")
        graph, tokenizer = self._folder / "model.onnx", self._folder / "tokenizer.json"
        try:
            return Runner(graph, tokenizer)
        except Exception:  # noqa: BLE001 - missing or damaged, it is made again
            self._assemble(graph, tokenizer)
            return Runner(graph, tokenizer)

    def _assemble(self, graph: Path, tokenizer: Path) -> None:
        if isinstance(self._model, FolderModel):
            source, adapters = self._model.folder, []
        else:
            from doxa.models.download import download

            source, adapters = download(self._model, allowed=self._download), self._model.adapters
        from doxa.models.assemble import assemble

        with exclusively(graph):
            write_private(tokenizer, (source / "tokenizer.json").read_bytes())
            write_private(graph, assemble(source, *adapters))
