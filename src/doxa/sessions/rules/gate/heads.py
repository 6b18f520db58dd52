"""The gate's trained weights: linear heads over hashed features. `training/gate` makes them."""

import json
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from doxa.core.enums import Kind
from doxa.sessions.rules.gate.candidates import Source
from doxa.sessions.rules.gate.features import Features

FILE = Path(__file__).with_name("heads.npz")
BUCKETS = 2**16
NORM = 10.0  # of a text's features, so that each is about 1
KINDS = Kind.FACT, Kind.PREFERENCE, Kind.RULE, Kind.DECISION, Kind.INSIGHT

Floats = NDArray[np.float32]
Embed = Callable[[str, Sequence[str]], Floats | None]
"""Given an embedder's id and texts, it returns their vectors, or None without that embedder."""


class Heads(NamedTuple):
    """A head has a weight for each bucket. One that reads a vector has more after them."""

    lasting_by_words: Floats
    lasting: Floats
    """It also reads the vector, as `task` does."""
    kind: Floats
    """A column for each of `KINDS`."""
    task_by_words: Floats
    task: Floats
    embedder: str
    """The id of the embedder whose vectors were trained on."""
    common_words: frozenset[str]
    chatter_words: frozenset[str]


@cache
def load() -> Heads:
    with np.load(FILE) as stored:
        embedder, common, chatter = json.loads(stored["names"].tobytes())
        return Heads(
            **{name: stored[name] for name in stored if name != "names"},
            embedder=embedder,
            common_words=frozenset(common),
            chatter_words=frozenset(chatter),
        )


def save(trained: Heads) -> None:
    names = [trained.embedder, sorted(trained.common_words), sorted(trained.chatter_words)]
    arrays: dict[str, Any] = {
        name: head.astype(np.float16)
        for name, head in trained._asdict().items()
        if isinstance(head, np.ndarray)
    }
    np.savez_compressed(FILE, names=np.frombuffer(json.dumps(names).encode(), np.uint8), **arrays)


def hashed(features: Features) -> tuple[list[int], Floats]:
    """The features' buckets, and their strengths, scaled so that long texts weigh no more."""
    buckets = [zlib.crc32(name.encode(errors="replace")) % BUCKETS for name in features]
    strengths = np.fromiter(features.values(), np.float32)
    return buckets, strengths * (NORM / np.linalg.norm(strengths))


def by_voice(vector: Floats, source: Source) -> Floats:
    """The vector for any speaker, and again for an assistant or for anyone else."""
    return np.concatenate(
        [vector, vector * (source == "assistant"), vector * (source != "assistant")]
    )


def logits(head: Floats, features: Features, vector: Floats | None = None) -> Floats:
    buckets, strengths = hashed(features)
    total: Floats = strengths @ head[buckets].astype(np.float32)
    return total if vector is None else total + vector @ head[BUCKETS:].astype(np.float32)


def chance(logit: Floats) -> float:
    return float(np.tanh(logit / 2) + 1) / 2
