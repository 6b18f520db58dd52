"""Keyed items: entries that are found by a namespace and a key, which their attributes hold."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC

import msgspec
import numpy as np

from doxa.core import checks
from doxa.core.enums import RECALLED, Kind, Space
from doxa.core.parse_errors import BAD_JSON
from doxa.core.records.items import Item, Namespace
from doxa.core.settings import Settings
from doxa.engine.rules.filters import Selection, marked, visible
from doxa.search.rules.keyword_lookup import Lookup
from doxa.search.rules.query import Query
from doxa.search.rules.rank import rank
from doxa.search.rules.signals import gather
from doxa.view.index_entry import among, code, label
from doxa.view.table import Array
from doxa.view.view import View

ARTIFACT = "keyed-item"
UNINDEXED = "unindexed"  # the tag of an item that no query matches


@dataclass(frozen=True)
class ItemAddress:
    namespace: Namespace
    key: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode([self.namespace, self.key])).hexdigest()[:32]

    @property
    def attributes(self) -> dict[str, str]:
        whole = {"item": self.digest, "namespace": spelled(self.namespace), "key": self.key}
        return whole | _levels(self.namespace)


@dataclass(frozen=True)
class Items:
    """Those of exactly one project and space. Good for one look at the view."""

    view: View
    project: str | None
    space: Space

    def versions(self, address: ItemAddress) -> list[int]:
        """Oldest first, whatever their status, and whether or not the caller sees them."""
        return list(self._here(self._holders("item", address.digest)).tolist())

    def history(self, address: ItemAddress) -> list[int]:
        """With the versions that stayed behind when the item was moved here."""
        rows = self._holders("item", address.digest)
        here = self._here(rows)
        kept = np.isin(rows, here) | np.isin(self.view.beliefs.current(rows), here)
        return list(rows[kept].tolist())

    def current(self, address: ItemAddress) -> int | None:
        """A restore, a move or a promotion can leave two standing. Then the later one holds."""
        standing = (row for row in self.versions(address)[::-1] if self._stands(row))
        return next((row for row in standing if self._address(row) == address), None)

    def item(self, row: int, score: float | None = None) -> Item | None:
        """None for an entry that only looks like one, or that has just been forgotten."""
        content = self.view.content(row)
        address = content and content.artifact == ARTIFACT and _address_in(content.attributes)
        if not (content and address and content.payload and type(content.payload.body) is dict):
            return None
        added, value = self.view.added(row), content.payload.body
        when = added.stamp.time.astimezone(UTC)
        return Item(id=added.id, **vars(address), value=value, put_at=when, score=score)

    def namespaces(self, prefix: Namespace = ()) -> Iterator[tuple[Namespace, list[int]]]:
        """Each with its standing rows. Both come in the order in which they were first put."""
        view, rows = self.view, self._here(self._under(prefix))
        columns, heirs = view.index.memories, view.beliefs.current(rows)
        live = among(columns.status[heirs], RECALLED)
        heirs = heirs[live & view.in_sight[heirs] & np.isin(heirs, rows)]
        left = {row: place for place, row in enumerate(dict.fromkeys(heirs.tolist()))}
        for first in list(left):
            if first in left and (address := self._address(first)):
                mates = self._holders("namespace", spelled(address.namespace)).tolist()
                placed = sorted((left.pop(row), row) for row in mates if row in left)
                yield address.namespace, [row for _, row in placed]

    def ranked(self, rows: list[int], query: Query, settings: Settings) -> dict[int, float | None]:
        """Best first, by recall's scores. Those that are not indexed come last, with none."""
        view, wanted = self.view, marked(np.array(rows, int), len(self.view.index.memories))
        wanted[view.index.holders([label("tag", UNINDEXED)])[0]] = False
        scores = dict.fromkeys(np.flatnonzero(wanted).tolist(), 0.0)
        seen = visible(view, Selection(self.project, spaces=(self.space,)))
        # Recall would let an earlier value speak for its heir, and would look only as deep as
        # the page that was asked for, so that two pages could disagree.
        seen = replace(seen, proxies=seen.proxies[:0], heirs=seen.heirs[:0])
        lookup = Lookup(view.index, seen, wanted, query, checks.MAX_HITS)
        if found := gather(lookup, query, settings):
            ranking = rank(view, seen.beliefs, found, query, settings)
            scores.update(zip(found.rows.tolist(), ranking.scores.tolist(), strict=True))
        return {row: scores.get(row) for row in sorted(rows, key=lambda row: -scores.get(row, -1))}

    def _address(self, row: int) -> ItemAddress | None:
        item = self.item(row)
        return ItemAddress(item.namespace, item.key) if item else None

    def _stands(self, row: int) -> bool:
        return self.view.sees(row) and self.view.beliefs.status(row) in RECALLED

    def _holders(self, attribute: str, value: str) -> Array:
        return np.unique(self.view.index.holders([label("attribute", attribute, value)])[0])

    def _under(self, prefix: Namespace) -> Array:
        rows = np.unique(self.view.index.holders([label("artifact", ARTIFACT)])[0])
        for level in _levels(prefix).items():
            rows = np.intersect1d(rows, self._holders(*level), assume_unique=True)
        return rows

    def _here(self, rows: Array) -> Array:
        columns = self.view.index.memories
        here = columns.project[rows] == self.view.number(self.project)
        here &= columns.space[rows] == code(self.space)
        return np.extract(here & (columns.kind[rows] == code(Kind.ENTRY)), rows)


def spelled(namespace: Namespace) -> str:
    return msgspec.json.encode(namespace).decode()


def _levels(namespace: Namespace) -> dict[str, str]:
    return {f"namespace.{depth}": each for depth, each in enumerate(namespace)}


def _address_in(attributes: dict[str, str]) -> ItemAddress | None:
    try:
        namespace = msgspec.json.decode(attributes["namespace"], type=tuple[str, ...])
        address = ItemAddress(namespace, attributes["key"])
    except (KeyError, *BAD_JSON):
        return None
    return address if address.attributes == attributes else None
