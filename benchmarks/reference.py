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

from benchmarks import datasets, pairs, report
from benchmarks.beliefs import CASES
from doxa import load_embedder, load_stance
from doxa.models.catalog import EMBEDDER, STANCE, HubModel
from doxa.models.stance import LABELS

FOREIGN = [
    "Łódź ✓ 倉庫",
    "请重启nginx服务",
    "Der Zug fährt um acht Uhr ab",
    "¿Dónde está la llave?",
]
SCRIPT = """
import json, sys
from sentence_transformers import CrossEncoder, SentenceTransformer
repository, revision, inputs = json.load(sys.stdin)
if isinstance(inputs[0], str):
    model = SentenceTransformer(repository, revision=revision)
    rows = model.encode(inputs, normalize_embeddings=True)
else:
    rows = CrossEncoder(repository, revision=revision).predict(inputs, apply_softmax=True)
print(json.dumps(rows.tolist()))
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

    model = STANCE.named["small"]  # the same graph as the default, without an adapter
    cases = [(case.first, case.second) for case in pairs.cases(CASES / "held_out.jsonl")]
    theirs = _reference(python, model, cases)[:, [model.labels.index(each) for each in LABELS]]
    ours = load_stance("small").weigh(cases)
    agreed = ((theirs > 0.5) == (ours > 0.5)).all(axis=1).mean()
    row = [len(cases), f"{np.abs(theirs - ours).mean():.3f}", f"{agreed:.3f}"]
    report.table("The stance model", ["Pairs", "Mean error of a chance", "Same label"], [row])


def _reference(python: str, model: HubModel, inputs: object) -> NDArray[np.float32]:
    request = json.dumps([model.repository, model.revision, inputs]).encode()
    return np.array(json.loads(subprocess.check_output([python, "-c", SCRIPT], input=request)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
