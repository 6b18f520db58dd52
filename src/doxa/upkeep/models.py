"""The verbs for models. They need no store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from doxa.core import paths
from doxa.core.background import beside
from doxa.core.errors import ModelError
from doxa.core.settings import Settings
from doxa.models import catalog
from doxa.models.embedder import load_embedder
from doxa.models.loading import LoadError
from doxa.models.reader import load_reader
from doxa.models.reranker import load_reranker
from doxa.models.stance import load_stance


@dataclass(frozen=True)
class ModelInfo:
    role: str
    name: str
    source: str
    ready: bool
    selected: bool


def models(settings: Settings | None = None) -> list[ModelInfo]:
    """The models that have a name, and the user's folders if any are set."""
    settings, listed = settings or Settings.load(), []
    for role in (catalog.EMBEDDER, catalog.STANCE, catalog.READER, catalog.RERANKER):
        chosen = getattr(settings, role.setting)
        selected = None if chosen == catalog.NONE else role.find(chosen)
        used = role is not catalog.RERANKER or settings.rerank
        used &= role is not catalog.READER or settings.embedder != catalog.NONE
        for name, model in role.named.items():
            source = f"{model.repository} ({model.megabytes} MB)"
            ready = (paths.models() / model.id / "model.onnx").exists()
            listed.append(ModelInfo(role.setting, name, source, ready, used and model == selected))
        if isinstance(selected, catalog.FolderModel):
            listed.append(ModelInfo(role.setting, chosen, str(selected.weights), True, True))
    return listed


@contextmanager
def preloading() -> Iterator[None]:
    """Load the embedder, if it is at hand, while a new process imports the rest and opens."""
    embedder = load_embedder(Settings.load().embedder, download=False)
    with beside(lambda: embedder.embed([])):  # a failure is met again, and told, at its first use
        yield


def pull(embedder: str | None = None) -> dict[str, str]:
    """Fetch the models in the settings, or else this embedder, and prove that each runs."""
    try:
        return _pull(embedder)
    except LoadError as error:
        raise ModelError(error.problem) from error


def _pull(embedder: str | None) -> dict[str, str]:
    settings, ready = Settings.load(), {}
    if (name := embedder or settings.embedder) != catalog.NONE:
        load_embedder(name).embed(["ready"])
        ready["embedder"] = catalog.EMBEDDER.find(name).id
    if not embedder and settings.stance != catalog.NONE:
        load_stance(settings.stance).weigh([("ready", "ready")])
        ready["stance"] = catalog.STANCE.find(settings.stance).id
    if not embedder and settings.reader != catalog.NONE and settings.embedder != catalog.NONE:
        load_reader(settings.reader).read([("ready", "ready")])
        ready["reader"] = catalog.READER.find(settings.reader).id
    if not embedder and settings.reranker != catalog.NONE:
        load_reranker(settings.reranker).score([("ready", "ready")])
        ready["reranker"] = catalog.RERANKER.find(settings.reranker).id
    return ready
