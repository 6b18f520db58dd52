"""Compare the assembled int8 models with sentence-transformers, the reference implementation.

That needs torch and an older tokenizers, so it runs in an environment of its own:

    uv venv .cache/reference && uv pip install --python .cache/reference sentence-transformers
    .venv/bin/python -m benchmarks.reference DATA .cache/reference/bin/python
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import datasets, report
from doxa import load_embedder
from doxa.models.catalog import EMBEDDER, HubModel

FOREIGN = [
    "Łódź ✓ 倉庫",
    "请重启nginx服务",
    "Der Zug fährt um acht Uhr ab",
    "¿Dónde está la llave?",
]
SCRIPT = """
import json, sys
from sentence_transformers import SentenceTransformer
repository, revision, texts = json.load(sys.stdin)
model = SentenceTransformer(repository, revision=revision)
print(json.dumps(model.encode(texts, normalize_embeddings=True).tolist()))
"""


def main(data: Path, python: str) -> None:
    texts = [turn.text for turn in next(datasets.locomo(data / "locomo")).turns] + FOREIGN
    rows = []
    for name, model in EMBEDDER.named.items():
        theirs, ours = _reference(python, model, texts), load_embedder(name).embed(texts)
        cosines = (theirs * ours).sum(axis=1)
        drift = np.abs(theirs @ theirs.T - ours @ ours.T).mean()
        rows.append(
            [name, len(texts), *(f"{x:.3f}" for x in (cosines.mean(), cosines.min(), drift))]
        )
    header = ["Embedder", "Texts", "Mean cosine", "Least cosine", "Mean error of a pair's cosine"]
    report.table("Against the reference", header, rows)


def _reference(python: str, model: HubModel, inputs: object) -> NDArray[np.float32]:
    request = json.dumps([model.repository, model.revision, inputs]).encode()
    return np.array(json.loads(subprocess.check_output([python, "-c", SCRIPT], input=request)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
