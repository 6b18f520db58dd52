"""Give the gate vectors, if the embedder that it was trained on is at hand."""

from collections.abc import Sequence

from doxa.core.errors import ModelError
from doxa.models.embedder import Embedder
from doxa.view.table import Array


def gate_vectors(embedder: Embedder, wanted: str, texts: Sequence[str]) -> Array | None:
    """Return the texts' vectors, or None unless the embedder has the id `wanted` and works."""
    try:
        return embedder.embed(texts) if embedder.id == wanted else None
    except ModelError:
        return None
