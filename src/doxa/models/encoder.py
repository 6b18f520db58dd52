"""Run a sentence encoder."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

# ONNX Runtime reports to its maker unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

MAX_TOKENS = 256  # more than a passage of prose holds
MAX_THREADS = 8


class Encoder:
    """Turns texts into unit vectors.

    Each text runs on one thread, and a batch spreads over several. ONNX Runtime then keeps no
    thread pool, so nothing spins between calls and a loaded model survives a fork.
    """

    def __init__(self, graph: Path, tokenizer: Path, *, first_token: bool) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._truncation = Truncation(max_length=MAX_TOKENS)
        self._first_token = first_token

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if len(texts) == 1:
            return self._embed_one(texts[0])[None]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
            return np.stack(list(pool.map(self._embed_one, texts)))

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        encoding = self._tokenizer.encode(
            text, encode_special_tokens=True, padding=None, truncation=self._truncation
        )
        ids = np.array([encoding.ids], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        tokens = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        vector = tokens[0] if self._first_token else tokens.mean(axis=0)
        return np.asarray(vector / max(np.linalg.norm(vector), 1e-12), np.float32)
