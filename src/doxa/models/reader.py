"""The reader: which words of a text answer a question, if any do."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from doxa.core.errors import ModelError
from doxa.models import catalog
from doxa.models.loading import Loader

if TYPE_CHECKING:
    from doxa.models.runner import Floats, Runner

LONGEST = 30  # tokens in an answer
NO_ANSWER = -100.0


class Reader(Protocol):
    """What Doxa needs of an extractive reader. Pass your own as `Doxa(reader=...)`."""

    def read(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """For each question and text, a row of three: a margin, and the best answer's offsets.

        The margin is that answer's score less the score of "no answer". Raises `ModelError` while
        the model is not at hand.
        """


def load_reader(name: str = "english", *, download: bool = True, wait: bool = True) -> Reader:
    """Return the reader of this name or in this folder. It loads as `load_embedder`'s does."""
    if name == catalog.NONE:
        return _Absent()
    return _Local(Loader(catalog.READER, catalog.READER.find(name), download=download, wait=wait))


class _Absent:
    def read(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        raise ModelError("The reader is set to none.")


class _Local:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def read(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        runner = self._loader.runner()
        if not pairs:
            return np.empty((0, 3), np.float32)
        return runner.run_with_tokens(pairs, partial(_best_span, runner))


def _best_span(
    runner: "Runner", pair: tuple[str, str], ids: list[int], logits: "Floats"
) -> "Floats":
    """The first token stands for "no answer". The text lies between the last two separators."""
    first = max(place for place, each in enumerate(ids[:-1]) if each == ids[-1]) + 1
    starts, ends = logits[first:-1].T
    lengths = np.arange(len(ends)) - np.arange(len(starts))[:, None]
    scores = np.where((lengths >= 0) & (lengths < LONGEST), starts[:, None] + ends, -np.inf)
    if scores.size:
        start, end = (first + int(each) for each in np.unravel_index(scores.argmax(), scores.shape))
        # A token may hold only a part of a character.
        before, words = (
            runner.decode(part).strip(" \ufffd")
            for part in (ids[first:start], ids[start : end + 1])
        )
        if words and (place := pair[1].find(words, max(len(before) - 1, 0))) >= 0:
            return np.array([scores.max() - logits[0].sum(), place, place + len(words)], np.float32)
    return np.array([NO_ANSWER, 0, 0], np.float32)
