"""LanceDB's hybrid search, with no vector index, and with two, plain and refined."""

from importlib.metadata import version
from typing import Any

import lancedb
import pyarrow
from lancedb.index import FTS, IvfPq, IvfRq

from .job import HITS, Job, Search

DISTANCE = "dot"  # as its docs advise for unit vectors
VECTOR_INDEXES = {"no": None, "IVF_PQ": IvfPq, "IVF_RQ": IvfRq}
REFINE = 5  # times as many candidates, ranked again by their whole vectors


def fill(job: Job) -> None:
    vectors = pyarrow.FixedSizeListArray.from_arrays(job.vectors.ravel(), job.vectors.shape[1])
    rows = pyarrow.table({"text": job.texts, "vector": vectors})
    database = lancedb.connect(job.store)
    for name, index in VECTOR_INDEXES.items():
        table = database.create_table(name, rows)
        table.create_index("text", config=FTS())
        if index:
            table.create_index("vector", config=index(distance_type=DISTANCE))


def searcher(job: Job, table: Any, refine: int | None = None) -> Search:
    def search(query: str) -> list[str]:
        hybrid = table.search(query_type="hybrid").vector(job.embed(query)).text(query)
        if refine:
            hybrid = hybrid.refine_factor(refine)
        hits = hybrid.distance_type(DISTANCE).limit(HITS).to_arrow()
        return list(hits["text"].to_pylist())

    return search


def main() -> None:
    job = Job()
    job.fill_once(fill)
    database = lancedb.connect(job.store)
    lead, searches = f"LanceDB {version('lancedb')}, hybrid", {}
    for name, index in VECTOR_INDEXES.items():
        table, setup = database.open_table(name), f"{lead}, {name} vector index"
        searches[setup] = searcher(job, table)
        if index:
            searches[f"{setup}, refine_factor={REFINE}"] = searcher(job, table, REFINE)
    job.report(searches, exact=searcher(job, database.open_table("no")))


if __name__ == "__main__":
    main()
