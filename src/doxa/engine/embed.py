"""Give memories and queries their vectors, and carry on by keyword when that cannot be done."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np

from doxa.core.background import beside
from doxa.core.errors import IntegrityError, ModelError, StorageError
from doxa.core.events import Content
from doxa.core.progress import Report, silent
from doxa.core.records.memory import Degraded
from doxa.core.sqlite import SHORT_WAIT
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.models.embedder import Embedder, is_built_in
from doxa.text import passages
from doxa.view.index_entry import searched_in
from doxa.view.table import Array
from doxa.view.vectors import quantise
from doxa.view.view import View

log = logging.getLogger("doxa.degraded")


def model_name(embedder: Embedder) -> str:
    """What stored vectors are filed under. They serve only the same model and the same cuts."""
    return f"{embedder.id}/{embedder.width}/{passages.RECIPE}"


def embed_query(embedder: Embedder, text: str) -> tuple[Array | None, list[str]]:
    """The query's vector, or else a notice."""
    try:
        vector = _embed(embedder, [text])[0]
    except ModelError as error:
        return None, degraded(f"Searched by keyword only. {error}")
    return vector / max(np.linalg.norm(vector), 1e-12), []


def units(embedder: Embedder, texts: Sequence[str]) -> Array:
    """A vector of length one for each text."""
    found = _embed(embedder, texts)
    return np.asarray(found / np.maximum(np.linalg.norm(found, axis=1, keepdims=True), 1e-12))


@contextmanager
def embedding_meanwhile(
    embedder: Embedder, text: str
) -> Iterator[Callable[[], tuple[Array | None, list[str]]]]:
    """Gives a function to call after the block, for what `embed_query` returns.

    A user's own embedder may be bound to its thread, as one with a SQLite cache is, so it waits.
    """
    work = partial(embed_query, embedder, text)
    if is_built_in(embedder):
        with beside(work) as future:
            yield future.result
    else:
        yield work


def embed_new(embedder: Embedder, contents: Sequence[Content]) -> tuple[list[bytes], list[str]]:
    """Packed vectors for each content, or else a notice."""
    try:
        return _pack(embedder, contents), []
    except ModelError as error:
        return [], degraded(f"Stored, and for now found by keyword only. {error}")


def work_off_backlog(context: Context) -> list[str]:
    """Embed some of what was stored without this model, and say how much is left."""
    if context.store.writable:
        with suppress(StorageError, IntegrityError, ModelError):  # a search must not fail on this
            _embed_some(replace(context, patience=SHORT_WAIT))
    if context.read(backlog):
        return degraded(
            "Some memories have no vector from this embedder yet, and are found by keyword only. "
            "`doxa reindex` embeds them all."
        )
    return []


def embed_all(context: Context, report: Report) -> int:
    """Embed the whole backlog, and return its size."""
    total = left = context.read(backlog)
    while left:
        report(max(total - left, 0), total)
        _embed_some(context)
        left = context.read(backlog)
    return total


def try_embed_all(context: Context) -> list[str]:
    """Embed the whole backlog, or else give a notice."""
    try:
        embed_all(context, silent)
    except ModelError as error:
        return degraded(f"Without vectors, repeats in other words cannot be merged. {error}")
    return []


def backlog(view: View) -> int:
    rows = view.index.unembedded()
    return int(view.in_sight[rows].sum()) if len(rows) else 0


def _embed_some(context: Context) -> None:
    def newest(view: View) -> dict[str, Content]:
        rows = view.index.unembedded()[::-1]
        rows = rows[view.in_sight[rows]]
        sizes = np.cumsum(view.index.memories.passages[rows])
        rows = rows[: sizes.searchsorted(context.settings.embed_backlog) + 1]
        return {view.id(row): content for row in rows if (content := view.content(row))}

    waiting = context.read(newest)
    packed = dict(zip(waiting, _pack(context.embedder, list(waiting.values())), strict=True))

    def decide(view: View) -> Change:
        # Meanwhile another process may have embedded one of them, or forgotten it.
        still = set(view.index.unembedded().tolist())
        rows = {row: data for id_, data in packed.items() if (row := view.row(id_)) in still}
        positions = view.index.memories.position
        return Change(late_vectors={int(positions[row]): data for row, data in rows.items()})

    context.write(decide)


def _pack(embedder: Embedder, contents: Sequence[Content]) -> list[bytes]:
    pieces = [searched_in(content) for content in contents]
    if not pieces:
        return []
    vectors = _embed(embedder, [piece for each in pieces for piece in each])
    ends = np.cumsum([len(each) for each in pieces])
    return [quantise(rows) for rows in np.split(vectors, ends[:-1])]


def _embed(embedder: Embedder, texts: Sequence[str]) -> Array:
    vectors = np.asarray(embedder.embed(texts), np.float32)
    if vectors.shape != (len(texts), embedder.width) or not np.isfinite(vectors).all():
        raise ModelError(
            f"The embedder {embedder.id} must return {embedder.width} finite numbers for each text."
        )
    return vectors


def degraded(notice: str) -> list[str]:
    _log_once(notice)
    return [Degraded(notice)]


@cache
def _log_once(notice: str) -> None:
    log.warning("%s", notice)
