"""mem0 on its default store, a local Qdrant, with its keyword side. Started by `times`."""

import hashlib
import re
import sys
import uuid
import warnings
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any

from fastembed import SparseTextEmbedding
from mem0 import Memory
from mem0.utils.lemmatization import lemmatize_for_bm25
from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma
from spacy.lang.en.stop_words import STOP_WORDS

from .job import HITS, Job

USER = {"user_id": "user"}
BATCH = 1000


def opened(job: Job) -> Any:
    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    qdrant = {"path": str(job.store / "qdrant"), "embedding_model_dims": job.vectors.shape[1]}
    memory = Memory.from_config(
        {
            "llm": unused,
            "embedder": unused,
            "vector_store": {"provider": "qdrant", "config": qdrant},
            "history_db_path": str(job.store / "history.db"),
        }
    )
    memory.embedding_model = SimpleNamespace(
        embed=lambda text, _: job.embed(text).tolist(),
        embed_batch=lambda texts, _: [job.embed(text).tolist() for text in texts],
    )
    # The encoder that mem0 would load, less the download of its stop words.
    memory.vector_store._bm25_encoder = SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=str(job.store), stopwords=STOP_WORDS
    )
    return memory


def fill(job: Job) -> None:
    """The points that `add(infer=False)` writes, without its history, which no search reads."""
    store = opened(job).vector_store
    points = store.client._client.collections[store.collection_name].storage.storage
    points.execute("PRAGMA synchronous = OFF")  # Qdrant commits each point
    points.execute("PRAGMA journal_mode = MEMORY")
    for start in range(0, len(job.texts), BATCH):
        texts, vectors = job.texts[start : start + BATCH], job.vectors[start : start + BATCH]
        ids = [str(uuid.uuid4()) for _ in texts]
        store.insert(vectors.tolist(), [payload(text) for text in texts], ids)
    store.client.close()


lemmas = cache(lemmatize_for_bm25)  # sentences repeat, and spaCy is most of the cost of filling


def payload(text: str) -> dict[str, str]:
    now = datetime.now(UTC).isoformat()
    return USER | {
        "role": "user",
        "data": text,
        "hash": hashlib.md5(text.encode()).hexdigest(),
        "created_at": now,
        "updated_at": now,
        "text_lemmatized": " ".join(map(lemmas, re.split(r"(?<=[.!?])\s+", text))),
    }


def main() -> None:
    warnings.filterwarnings("ignore", "Payload indexes have no effect")
    job = Job()
    # mem0 carries on without spaCy or keywords, which would time another search.
    if get_nlp_full() is None or get_nlp_lemma() is None:
        sys.exit("mem0 could not load spaCy's English model.")
    job.fill_once(fill)
    memory = opened(job)
    if not memory.vector_store.keyword_search(lemmas(job.texts[-1])):
        sys.exit("mem0's keyword search found nothing.")

    def search(query: str) -> list[str]:
        return [hit["memory"] for hit in memory.search(query, top_k=HITS, filters=USER)["results"]]

    setup = f"mem0 {version('mem0ai')}, local Qdrant {version('qdrant-client')}"
    job.report({setup: search})
    memory.vector_store.client.close()


if __name__ == "__main__":
    main()
