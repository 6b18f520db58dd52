"""The verbs for models. They need no store."""

from dataclasses import dataclass

from doxa.core import places
from doxa.core.settings import Settings
from doxa.models import catalog
from doxa.models.embedder import load_embedder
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
    for role, chosen in ((catalog.EMBEDDER, settings.embedder), (catalog.STANCE, settings.stance)):
        selected = None if chosen == catalog.NONE else role.find(chosen)
        for name, model in role.named.items():
            source = f"{model.repository} ({model.megabytes} MB)"
            ready = (places.models() / model.id / "model.onnx").exists()
            listed.append(ModelInfo(role.setting, name, source, ready, model == selected))
        if isinstance(selected, catalog.FolderModel):
            listed.append(ModelInfo(role.setting, chosen, str(selected.weights), True, True))
    return listed


def pull(embedder: str | None = None) -> dict[str, str]:
    """Fetch the models in the settings, or else this embedder, and prove that each runs."""
    settings, ready = Settings.load(), {}
    if (name := embedder or settings.embedder) != catalog.NONE:
        load_embedder(name).embed(["ready"])
        ready["embedder"] = catalog.EMBEDDER.find(name).id
    if not embedder and settings.stance != catalog.NONE:
        load_stance(settings.stance).weigh([("ready", "ready")])
        ready["stance"] = catalog.STANCE.find(settings.stance).id
    return ready
