"""Compare the assembled int8 embedders with sentence-transformers, the reference implementation.

It needs torch, so it is not part of the tests. In an environment of its own:

    pip install . sentence-transformers
    python -m benchmarks.reference DATA
"""

import sys
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from benchmarks import datasets, report
from doxa import load_embedder
from doxa.models.catalog import CATALOG

FOREIGN = [
    "Łódź ✓ 倉庫",
    "请重启nginx服务",
    "Der Zug fährt um acht Uhr ab",
    "¿Dónde está la llave?",
]


def main(data: Path) -> None:
    texts = [turn.text for turn in next(datasets.locomo(data / "locomo")).turns] + FOREIGN
    rows = []
    for name, model in CATALOG.items():
        reference = SentenceTransformer(model.repository, revision=model.revision)
        theirs = reference.encode(texts, normalize_embeddings=True)
        ours = load_embedder(name).embed(texts)
        cosines = (theirs * ours).sum(axis=1)
        drift = np.abs(theirs @ theirs.T - ours @ ours.T).mean()
        rows.append(
            [name, len(texts), *(f"{x:.3f}" for x in (cosines.mean(), cosines.min(), drift))]
        )
    header = ["Embedder", "Texts", "Mean cosine", "Least cosine", "Mean error of a pair's cosine"]
    report.table("Against the reference", header, rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
