"""What the peers' scripts share: their input, the embedder and the clock. It imports no Doxa."""

import json
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

HITS, WARM_UP = 10, 3
MAX_TOKENS = 256  # as in Doxa's catalog

Search = Callable[[str], list[str]]


class Job:
    def __init__(self) -> None:
        folder, self.store, model = map(Path, sys.argv[1:4])
        self._most_seconds = float(sys.argv[4])
        self.texts: list[str] = json.loads((folder / "texts.json").read_text())
        self.queries: list[str] = json.loads((folder / "queries.json").read_text())
        self.vectors: NDArray[np.float32] = np.load(folder / "vectors.npy")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            model / "model.onnx", options, ["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._tokenizer = _tokenizer(model / "tokenizer.json")
        if self.embed(self.texts[0]) @ self.vectors[0] < 0.999:
            sys.exit(f"The vectors in {folder} are not from the model in {model}.")

    def embed(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        tokens = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        vector = tokens.mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector), np.float32)

    def fill_once(self, fill: Callable[["Job"], None]) -> None:
        if not (self.store / "done").exists():
            shutil.rmtree(self.store, ignore_errors=True)
            self.store.mkdir()
            fill(self)
            (self.store / "done").touch()

    def report(self, searches: dict[str, Search], exact: Search | None = None) -> None:
        """Print the times of each set-up's search, and how many of `exact`'s hits it returns."""
        wanted = {query: exact(query) for query in self.queries} if exact else {}
        found = []
        for setup, search in searches.items():
            for text in (self.texts[0], self.texts[-1]):
                if text not in search(text):
                    sys.exit(f"A stored text did not find itself: {text}")
            milliseconds = _clock(search, self.queries, self._most_seconds)
            recalls = [_share(hits, search(query)) for query, hits in wanted.items()]
            found.append({"milliseconds": milliseconds, "setup": setup, "recalls": recalls})
        print(json.dumps(found))


def _share(wanted: list[str], found: list[str]) -> float:
    return (Counter(wanted) & Counter(found)).total() / len(wanted)


def _tokenizer(file: Path) -> Any:
    tokenizer: Any = tokenizers.Tokenizer.from_file(str(file))  # not the version that mypy sees
    tokenizer.no_padding()  # the file asks for 128 tokens, which would slow a query
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer


def _clock(search: Search, queries: list[str], most_seconds: float) -> list[float]:
    for query in queries[-WARM_UP:]:
        search(query)
    milliseconds, end = [], time.perf_counter() + most_seconds
    for query in queries:
        start = time.perf_counter()
        search(query)
        milliseconds.append((time.perf_counter() - start) * 1000)
        if time.perf_counter() > end:
            break
    return milliseconds
