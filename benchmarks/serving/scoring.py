"""All the figures for serving many users."""

from pathlib import Path

from benchmarks.serving import cost, mixed, waiting
from benchmarks.serving.users import Users
from doxa import Embedder


def score(data: Path, embedder: Embedder, cache: Path, scratch: Path, *, short: bool) -> None:
    """`embedder` only builds the store. All that is measured runs the real models, uncached."""
    users, share = Users(data, embedder, cache), 0.1 if short else 1
    waiting.score(users, scratch, turns=int(10_000 * share), idle_seconds=3 if short else 10)
    cost.score_cpu(users, scratch, recalls=250 if short else 1000)
    cost.score_workers(users, scratch, seconds=6 if short else 15)
    mixed.score(users, scratch, seconds=300 * share)
