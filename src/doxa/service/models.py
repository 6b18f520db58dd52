"""The verbs for models. They need no store."""

from dataclasses import dataclass

from doxa.core import places
from doxa.core.settings import Settings
from doxa.models import catalog
from doxa.models.embedder import load_embedder


@dataclass(frozen=True)
class ModelInfo:
    name: str
    source: str
    ready: bool
    selected: bool


def models() -> list[ModelInfo]:
    """The named embedders, and the user's folder if one is set."""
    chosen = Settings.load().embedder
    selected = None if chosen == catalog.NONE else catalog.find(chosen)
    listed = [
        ModelInfo(
            name,
            f"{model.repository} ({model.megabytes} MB)",
            (places.models() / model.id / "model.onnx").exists(),
            model == selected,
        )
        for name, model in catalog.CATALOG.items()
    ]
    if isinstance(selected, catalog.FolderModel):
        listed.append(ModelInfo(chosen, str(selected.weights), True, True))
    return listed


def pull(name: str | None = None) -> str:
    """Fetch an embedder, by default the one in the settings, and prove that it runs."""
    embedder = load_embedder(name or Settings.load().embedder)
    embedder.embed(["ready"])
    return embedder.id
