"""Doxa as a LangGraph store. It needs the extra `doxa[langgraph]`."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any

from doxa.api.client import Doxa
from doxa.core import checks
from doxa.core.errors import InputError
from doxa.core.records import items
from doxa.entries.entries import Scope

try:
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        get_text_at_path,
    )
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f'DoxaStore needs LangGraph ({error}). In a checkout: pip install ".[langgraph]"',
        name=error.name,
    ) from error


class DoxaStore(BaseStore):
    """The items of one project and space, with the rights of `memory`, which the caller closes.

    `fields` are the paths that a query searches where a put names none: by default, the whole
    value. With `mask`, secrets are taken out of values, which then do not come back as given.
    """

    def __init__(
        self,
        memory: Doxa,
        *,
        project: str | None = None,
        space: str = "personal",
        fields: Sequence[str] | None = None,
        mask: bool = False,
    ) -> None:
        if not isinstance(memory, Doxa):
            raise InputError(f"DoxaStore takes an open Doxa, not {checks.shown(memory)}.")
        self._entries, self._scope = memory.entries, Scope(project=project, space=space)
        self._fields, self._mask = fields, mask

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Reads see the store as it was before the batch. Of several puts to a key, the last."""
        ops = list(ops)
        results = [None if isinstance(op, PutOp) else self._read(op) for op in ops]
        puts = {(tuple(op.namespace), op.key): op for op in ops if isinstance(op, PutOp)}
        if any(op.ttl is not None for op in puts.values()):
            raise NotImplementedError("TTL is not supported by DoxaStore.")
        for op in puts.values():
            self._write(op)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: Op) -> Result:
        match op:
            case GetOp():
                item = self._entries.item(op.namespace, op.key, **self._scope)
                return Item(**_parts(item)) if item else None
            case SearchOp():
                found = self._entries.search(
                    op.namespace_prefix, op.query, op.filter, op.limit, op.offset, **self._scope
                )
                return [SearchItem(**_parts(item), score=item.score) for item in found]
            case ListNamespacesOp():
                return self._entries.namespaces(
                    *_patterns(op), op.max_depth, op.limit, op.offset, **self._scope
                )
        raise InputError(f"{checks.shown(op)} is not an operation of a LangGraph store.")

    def _write(self, op: PutOp) -> None:
        if op.value is None:
            self._entries.delete(op.namespace, op.key, **self._scope)
        else:
            self._entries.put(
                op.namespace, op.key, op.value, self._texts(op), mask=self._mask, **self._scope
            )

    def _texts(self, op: PutOp) -> list[str] | None:
        index = self._fields if op.index is None else op.index
        if index is None:
            return None
        given = checks.several(index or None, "fields to index", checks.MAX_LABELS)
        paths = [checks.text(path, "field to index", checks.MAX_VALUE) for path in given]
        if "$" in paths:
            return None
        value = checks.document(op.value, "value")
        return [text for path in paths for text in get_text_at_path(value, path)]


def _parts(item: items.Item) -> dict[str, Any]:
    times = dict.fromkeys(("created_at", "updated_at"), item.put_at)
    return {"namespace": item.namespace, "key": item.key, "value": item.value, **times}


def _patterns(op: ListNamespacesOp) -> tuple[list[Sequence[str]], list[Sequence[str]]]:
    paths: dict[str, list[Sequence[str]]] = {"prefix": [], "suffix": []}
    for match_type, path in op.match_conditions or ():
        if match_type not in paths:
            raise InputError(f"A match is by prefix or by suffix, not {checks.shown(match_type)}.")
        paths[match_type].append(path)
    return paths["prefix"], paths["suffix"]
