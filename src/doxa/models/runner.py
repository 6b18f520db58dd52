"""Run a model on texts, or on pairs of texts."""

import os
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from doxa.core.right_of_way import helping
from doxa.models.catalog import MAX_TOKENS

# ONNX Runtime reports to its maker unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

MAX_THREADS = 8

Floats = NDArray[np.float32]
Given = TypeVar("Given", bound=str | tuple[str, str])


class Runner:
    """Each input runs on one thread, and a batch spreads over several.

    ONNX Runtime then keeps no thread pool, so nothing spins between calls and a loaded model
    survives a fork.
    """

    def __init__(self, graph: Path, tokenizer: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._truncation = Truncation(max_length=MAX_TOKENS)

    def run(
        self,
        inputs: Sequence[str | tuple[str, str]],
        finish: Callable[[Floats], Floats],
        *,
        talk: bool = False,
    ) -> Floats:
        """A row for each input: what `finish` makes of the model's output."""

        return self.run_with_tokens(inputs, lambda _given, _ids, output: finish(output), talk=talk)

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(list(ids))

    def run_with_tokens(
        self,
        inputs: Sequence[Given],
        finish: Callable[[Given, list[int], Floats], Floats],
        *,
        talk: bool = False,
    ) -> Floats:
        """The same, where `finish` also needs the input and its tokens."""

        def row(given: Given) -> Floats:
            return finish(given, *self._run_one(given, talk))

        if len(inputs) > 1:
            threads = min(os.cpu_count() or 1, MAX_THREADS)
            # In an exit handler Python refuses a pool, and even its import.
            with suppress(RuntimeError), futures.ThreadPoolExecutor(threads) as pool:
                return np.stack(list(pool.map(helping(row), inputs)))
        return np.stack([row(given) for given in inputs])

    def _run_one(self, given: str | tuple[str, str], talk: bool) -> tuple[list[int], Floats]:
        encoding = self._tokenizer.encode(
            given, encode_special_tokens=True, padding=None, truncation=self._truncation
        )
        ids = np.array([encoding.ids], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "talk": np.full_like(ids, talk),
            "token_type_ids": np.array([encoding.type_ids], np.int64),
        }
        output: Floats = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        return list(encoding.ids), output
