"""Fit the heads by logistic regression. The loss is convex, so no seed has a part in it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit

from doxa.sessions.rules.gate import features, heads
from doxa.sessions.rules.gate.heads import Floats, Heads
from training.gate.cases import NOTHING, Piece, Prompt

COMMON_WORDS = 400  # kept as they are in an outline
CHATTER_USES = 3  # prompts that make a word one of chatter. Rarer ones teach that it has new words.
PENALTY, KIND_PENALTY, TASK_PENALTY = 4.0, 2.0, 4.0  # on the weights' squares
PIECE_SCALE, PROMPT_SCALE = 2.5, 6.0  # of a vector against the words: its weights are freer
LASTING_WEIGHT = 1.3  # few pieces last
CHATTER_WEIGHT = 3.0  # an agent that got no memories can ask for them, but cannot refuse any
ORIGIN_WEIGHTS = {"statements": 0.1, "notes": 0.05, "advice": 0.3, "prompts": 3.0}
"""The first three are labelled in bulk. The last is what hooks really see."""
BORROWED = frozenset({*ORIGIN_WEIGHTS, "chats"})
STEPS = 200

Vectors = Mapping[str, Floats]


def fit(
    pieces: Sequence[Piece], prompts: Sequence[Prompt], vectors: Vectors, embedder: str
) -> Heads:
    counts = _word_counts(piece.text for piece in pieces if piece.origin not in BORROWED)
    common = frozenset(word for word, _ in counts.most_common(COMMON_WORDS))
    counts = _word_counts(prompt.text for prompt in prompts if not prompt.is_task)
    chatter = frozenset(word for word, count in counts.items() if count >= CHATTER_USES)
    of_pieces, of_prompts = _gate(pieces, vectors, common), _task(prompts, vectors, chatter)
    return Heads(*of_pieces, *of_prompts, embedder, common, chatter)


def _gate(
    pieces: Sequence[Piece], vectors: Vectors, common: frozenset[str]
) -> tuple[Floats, Floats, Floats]:
    words = _matrix(features.of_piece(each.candidate, each.source, common) for each in pieces)
    voiced = np.stack([heads.by_voice(vectors[each.text], each.source) for each in pieces])
    labels = np.array([piece.label for piece in pieces])
    lasts, has_kind = labels != NOTHING, np.isin(labels, heads.KINDS)
    weights = np.array([ORIGIN_WEIGHTS.get(piece.origin, 1.0) for piece in pieces])
    weights[lasts] *= LASTING_WEIGHT
    kinds = [
        _regress(words[has_kind], labels[has_kind] == kind, weights[has_kind], KIND_PENALTY)
        for kind in heads.KINDS
    ]
    return *_pair(words, voiced, PIECE_SCALE, lasts, weights, PENALTY), np.stack(kinds, axis=1)


def _task(
    prompts: Sequence[Prompt], vectors: Vectors, chatter: frozenset[str]
) -> tuple[Floats, Floats]:
    words = _matrix(features.of_prompt(prompt.text, chatter) for prompt in prompts)
    rows = np.stack([vectors[prompt.text] for prompt in prompts])
    is_task = np.array([prompt.is_task for prompt in prompts])
    weights = np.where(is_task, 1, CHATTER_WEIGHT)
    return _pair(words, rows, PROMPT_SCALE, is_task, weights, TASK_PENALTY)


def _pair(
    words: Any, vectors: Floats, scale: float, wanted: Any, weights: Any, penalty: float
) -> tuple[Floats, Floats]:
    """A head for the words alone, and one for the words and the vector."""
    inputs = sparse.hstack([words, sparse.csr_matrix(vectors * scale)], format="csr")
    both = _regress(inputs, wanted, weights, penalty)
    both[heads.BUCKETS :] *= scale
    return _regress(words, wanted, weights, penalty), both


def _word_counts(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in sorted(set(features.tokens(text.lower()))))


def _matrix(rows: Iterable[features.Features]) -> Any:
    """A feature that only one row has would be learned by heart, so it gets no weight."""
    hashed = [heads.hashed(row) for row in rows]
    columns = np.concatenate([buckets for buckets, _ in hashed])
    values = np.concatenate([strengths for _, strengths in hashed])
    starts = np.cumsum([0, *(len(buckets) for buckets, _ in hashed)])
    values *= np.bincount(columns)[columns] > 1
    return sparse.csr_matrix((values, columns, starts), (len(hashed), heads.BUCKETS))


def _regress(inputs: Any, wanted: Any, weights: Any, penalty: float) -> Floats:
    def loss(head: Any) -> tuple[float, Any]:
        logits = inputs @ head
        value = weights @ (np.logaddexp(0, logits) - wanted * logits) + penalty * head @ head / 2
        return value, inputs.T @ (weights * (expit(logits) - wanted)) + penalty * head

    start, options = np.zeros(inputs.shape[1]), {"maxiter": STEPS, "ftol": 1e-6}
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x, np.float32)
