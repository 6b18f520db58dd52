"""Put, get, delete and search keyed items, in one project and space."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

import msgspec

from doxa.core import checks
from doxa.core.enums import RECALLED, Encoding, Kind, Reason, Relation, Space, Status
from doxa.core.errors import InputError
from doxa.core.events import Content, Event, Link, MemoryAdded, Payload, new_id
from doxa.core.records.forgetting import Forgotten
from doxa.core.records.items import Item, Namespace
from doxa.engine import embed
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.mask_secrets import masked_document
from doxa.engine.rules.authority import Authority
from doxa.entries.payload_text import leaves, words
from doxa.entries.rules.filters import begins, having
from doxa.entries.rules.key_value import ARTIFACT, UNINDEXED, ItemAddress, Items, spelled
from doxa.forget import forget
from doxa.search.rules.query import Query
from doxa.text import secrets
from doxa.text.passages import HARD_BREAK
from doxa.view.view import View

Result = TypeVar("Result")


class Keyed:
    def __init__(self, context: Context, project: str | None, space: str) -> None:
        self._context = context
        self._project, self._space = checks.project(project), checks.word(space, Space)

    def put(
        self, address: ItemAddress, value: object, texts: Sequence[str] | None, mask: bool
    ) -> tuple[str, list[str]]:
        """The id of the entry that holds the value, and any notices."""
        context, (content, notices) = self._context, _content(address, value, texts, mask)
        if held := context.read(lambda view: self._holding(view, address, content)):
            return held, notices
        vectors, degraded = embed.embed_new(context.embedder, [content])

        def decide(view: View) -> Change[str]:
            if held := self._holding(view, address, content):
                return Change(result=held)
            added = self._added(view, address)
            return Change([Event(added, content)], dict(enumerate(vectors)), result=added.id)

        return context.write(decide).result, notices + degraded

    def get(self, address: ItemAddress) -> Item | None:
        def look(items: Items) -> Item | None:
            row = items.current(address)
            return None if row is None else items.item(row)

        return self._read(look)

    def delete(self, address: ItemAddress, options: forget.ForgetOptions) -> Forgotten:
        forget.check_names(options, forget.ForgetOptions)
        if not self._read(lambda items: items.history(address)):  # so nothing waits for approval
            pending = self._context.persona.scrub_pending
            return Forgotten([], {}, [], [], [], pending, bool(options.get("dry_run")))
        return forget.erase(
            self._context, lambda access: self._items(access.view).history(address), options, None
        )

    def search(
        self, prefix: object, text: str | None, where: object, limit: int, offset: int
    ) -> list[Item]:
        under, page = _labels(prefix), _page(limit, offset)
        passes = having(_object(where, "filter")) if where else None
        query = self._query(text)

        def look(items: Items) -> list[Item]:
            rows = (row for _, rows in items.namespaces(under) for row in rows)
            if passes:
                rows = (row for row in rows if (item := items.item(row)) and passes(item.value))
            settings = self._context.settings
            scores = items.ranked(list(rows), query, settings) if query else {}
            found = (
                item
                for row in scores or rows
                if (item := items.item(row, scores.get(row)))
                and items.current(ItemAddress(item.namespace, item.key)) == row
            )
            return list(islice(found, *page))

        return self._read(look)

    def namespaces(
        self, prefixes: object, suffixes: object, depth: int | None, limit: int, offset: int
    ) -> list[Namespace]:
        starts, ends = (
            [_labels(each) for each in checks.several(given, "patterns", checks.MAX_LABELS)]
            for given in (prefixes, suffixes)
        )
        depth = None if depth is None else checks.count(depth, "depth", least=0)
        page = slice(*_page(limit, offset))
        fitting = {
            namespace[:depth]
            for namespace, _ in self._read(lambda items: list(items.namespaces()))
            if all(begins(namespace, start) for start in starts)
            and all(begins(namespace[::-1], end[::-1]) for end in ends)
        }
        return sorted(fitting)[page]

    def _items(self, view: View) -> Items:
        return Items(view, self._project, self._space)

    def _read(self, look: Callable[[Items], Result]) -> Result:
        def checked(view: View) -> Result:
            self._context.access(view).check_reading([self._space], self._project)
            return look(self._items(view))

        return self._context.read(checked)

    def _holding(self, view: View, address: ItemAddress, content: Content) -> str | None:
        """The current entry, if it holds just this. As JSON, since Python has 1 == 1.0 == True."""
        self._context.access(view).check_writing(self._space, self._project)
        row, encode = self._items(view).current(address), msgspec.json.encode
        same = row is not None and encode(view.content(row)) == encode(content)
        return view.id(row) if row is not None and same else None

    def _added(self, view: View, address: ItemAddress) -> MemoryAdded:
        context, memory_id, status = self._context, new_id(), view.beliefs.status
        versions = self._items(view).versions(address)
        replaced = [r for r in versions if status(r) not in (Status.SUPERSEDED, Status.QUARANTINED)]
        voice, stamp = Authority.of_caller(context.caller), context.stamp()
        for row in (row for row in replaced if status(row) in RECALLED):
            if not voice.outranks(Authority.of(view, row), tells_of_change=True):
                context.access(view).need_operator("Replacing the operator's item", [self._space])
        links = (Link(memory_id, Relation.SUPERSEDES, view.id(r), Reason.KEY) for r in replaced)
        return MemoryAdded(
            id=memory_id,
            kind=Kind.ENTRY,
            space=self._space,
            classification=self._space.classification,
            project=self._project,
            confidence=1.0,
            at=stamp.time,
            stamp=stamp,
            links=tuple(links),
        )

    def _query(self, text: str | None) -> Query | None:
        if text is None or (isinstance(text, str) and not text.strip()):
            return None
        context, text = self._context, checks.text(text, "query", checks.MAX_QUERY)
        vector, _ = embed.embed_query(context.embedder, text)  # it logs its own notices
        if vector is not None and context.read(embed.backlog):
            embed.work_off_backlog(context)
        return Query.read(text, vector, context.now())


def address(namespace: object, key: object) -> ItemAddress:
    if not isinstance(key, str):
        raise InputError(f"A key must be a string, not {type(key).__name__}.")
    return ItemAddress(_labels(namespace), _short(_exact(key, "key"), "key"))


def _labels(namespace: object) -> Namespace:
    given = checks.several(namespace, "labels in a namespace", checks.MAX_DEPTH)
    if isinstance(namespace, str) or not all(isinstance(each, str) for each in given):
        raise InputError(f"A namespace must be a tuple of strings, not {checks.shown(namespace)}.")
    labels = tuple(_exact(given, "namespace"))
    _short(spelled(labels), "namespace, written as JSON,")
    return labels


def _short(text: str, what: str) -> str:
    checks.optional(text, what)  # the limit of an attribute
    return text


def _exact(value: object, what: str) -> Any:
    """A copy of JSON, without the repairs that other input gets."""
    checks.document(value, what)
    try:
        return json.loads(json.dumps(value, ensure_ascii=False, default=dict).encode())
    except UnicodeEncodeError:
        raise InputError(f"The {what} holds a lone surrogate, which cannot be stored.") from None


def _object(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"The {what} must be a dict, not {type(value).__name__}.")
    return dict(_exact(value, what))


def _page(limit: int, offset: int) -> tuple[int, int]:
    start = checks.count(offset, "offset", 0, sys.maxsize)
    return start, min(start + checks.count(limit, "limit", 0, sys.maxsize), sys.maxsize)


def _content(
    address: ItemAddress, given: object, texts: Sequence[str] | None, mask: bool
) -> tuple[Content, list[str]]:
    """Its text is always masked, since recall shows that to every reader."""
    value = _object(given, "value")
    clean, notices = masked_document(value)
    if mask and masked_document(vars(address))[1]:
        raise InputError("The key or the namespace holds a secret, which masking would change.")
    lines = list(words(clean)) if texts is None else _masked(texts, value)
    between = "\n" if texts is None else HARD_BREAK  # so that the best field gives the score
    text = checks.document(between.join(lines)[: checks.MAX_TEXT - 1], "text")
    content = Content(
        text if any(map(str.isalnum, text)) else ARTIFACT,
        () if texts is None or lines else (UNINDEXED,),
        address.attributes,
        artifact=ARTIFACT,
        payload=Payload(Encoding.JSON, "application/json", clean if mask else value),
    )
    return content, notices if mask else []


def _masked(texts: Sequence[str], value: dict[str, Any]) -> list[str]:
    """A text that was taken out of the value has lost the name that showed it to be a secret."""
    given = checks.document(checks.several(texts, "texts", checks.MAX_BATCH), "text to index")
    if not all(isinstance(text, str) for text in given):
        raise InputError("The texts to index must be strings.")
    hidden = {}
    for name, leaf in leaves(checks.document(value, "value")):
        if isinstance(leaf, str) and (clean := secrets.mask_value(name, leaf)[0]) != leaf:
            hidden[leaf] = clean
    return [hidden.get(text) or secrets.mask(text)[0] for text in given]
