"""LanceDB's hybrid search, on the quickest of three tables. Started by `times`."""

from importlib.metadata import version
from statistics import median
from typing import Any

import lancedb
import pyarrow
from lancedb.index import FTS, IvfPq, IvfRq

from .job import HITS, Job, Search, clock

DISTANCE = "dot"  # as its docs advise for unit vectors
VECTOR_INDEXES = {"no": None, "IVF_PQ": IvfPq, "IVF_RQ": IvfRq}
TRIAL_QUERIES, TRIAL_SECONDS = 40, 2


def fill(job: Job) -> None:
    vectors = pyarrow.FixedSizeListArray.from_arrays(job.vectors.ravel(), job.vectors.shape[1])
    rows = pyarrow.table({"text": job.texts, "vector": vectors})
    database = lancedb.connect(job.store)
    for name, index in VECTOR_INDEXES.items():
        table = database.create_table(name, rows)
        table.create_index("text", config=FTS())
        if index:
            table.create_index("vector", config=index(distance_type=DISTANCE))


def searcher(job: Job, table: Any) -> Search:
    def search(query: str) -> list[str]:
        hybrid = table.search(query_type="hybrid").vector(job.embed(query)).text(query)
        hits = hybrid.distance_type(DISTANCE).limit(HITS).to_arrow()
        return list(hits["text"].to_pylist())

    return search


def main() -> None:
    job = Job()
    job.fill_once(fill)
    database = lancedb.connect(job.store)
    searches = {name: searcher(job, database.open_table(name)) for name in VECTOR_INDEXES}
    trial = job.queries[-TRIAL_QUERIES:]
    best = min(searches, key=lambda name: median(clock(searches[name], trial, TRIAL_SECONDS)))
    job.report(
        searches[best],
        f"LanceDB {version('lancedb')}: hybrid search with a full-text index, {best} vector index "
        "(the quickest of none, IVF_PQ and IVF_RQ) and the default RRF reranker, "
        "loaded in one write",
    )


if __name__ == "__main__":
    main()
