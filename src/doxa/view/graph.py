"""The links between memories, by row. A link is never deleted: it ends at a position."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol, TypeAlias

from doxa.core.enums import Reason, Relation
from doxa.core.sqlite import Database, listed
from doxa.view.order import UNWRITTEN, Order, Rank

_COLUMNS = "SELECT source, relation, target, reason, since, start, stop FROM links"
_WITH_RANKS = "CROSS JOIN events ON position = since"
_IN_FORCE = "since <= ?1 AND (until IS NULL OR until > ?1)"
_LISTED = "(SELECT value FROM json_each(?2))"
_DEPENDANTS = f"""
WITH RECURSIVE region (row) AS (
    SELECT value FROM json_each(?2) UNION
    SELECT source FROM region CROSS JOIN links ON target = row
    WHERE relation = '{Relation.DEPENDS_ON}' AND {_IN_FORCE}
)
SELECT row FROM region
"""
BEARING = (
    Relation.CONTRADICTS,
    Relation.SUPERSEDES,
    Relation.FORMED_FROM,
    Relation.SHADOWS,
    Relation.OUTDATES,
    Relation.PROMOTED_TO,
)
"""The links into a memory that its status, or a report of that, turns on. Others may be many."""
WATCHERS = Relation.DEPENDS_ON, Relation.REFINES, Relation.REVIVES
"""The status of their source follows that of their target."""

_ALL = tuple(Relation)
_RELATIONS = {each.value: each for each in Relation}
_REASONS = {each.value: each for each in Reason}


class Edge(NamedTuple):
    source: int
    relation: Relation
    target: int
    reason: Reason = Reason.STATED
    since: int = 0
    """The position of the event that made it. One event's premises are one justification."""
    claim: tuple[int, int] | None = None
    """The part of the target's text that it is about."""


_ByRow: TypeAlias = dict[int, dict[Relation, list[Edge]]]


def mark(row: int, relation: Relation) -> Edge:
    return Edge(row, relation, row)


class Graph(Protocol):
    """Edges come oldest first, by the ranks of the events that made them."""

    def out(self, row: int, *relations: Relation) -> list[Edge]: ...

    def into(self, row: int, *relations: Relation) -> list[Edge]: ...

    def rank(self, position: int) -> Rank: ...

    def prefetch(self, rows: Collection[int]) -> None:
        """Read at once the links that decide these rows' statuses. No answer changes by it."""

    def prefetch_dependants(self, rows: Collection[int]) -> None:
        """The same for all that rests on them too, with the links of their `WATCHERS`."""


def touching(graph: Graph, row: int, *relations: Relation) -> dict[Edge, int]:
    """The edges in either direction, each with the row at its other end."""
    edges = {edge: edge.target for edge in graph.out(row, *relations)}
    return edges | {edge: edge.source for edge in graph.into(row, *relations)}


class Links:
    """The saved graph at one position. Another process may have saved later links."""

    def __init__(self, db: Database, position: int) -> None:
        self._db = db
        self._position = position
        # The latest prefetch: all links out of some rows, and those of some relations into them.
        self._fetched, self._incoming = set[int](), frozenset[Relation]()
        self._out: dict[int, list[Edge]] = {}
        self._into: dict[int, list[Edge]] = {}

    def out(self, row: int, *relations: Relation) -> list[Edge]:
        if row not in self._fetched:
            return self._at("source", row, relations)
        edges = self._out.get(row, [])
        return [edge for edge in edges if edge.relation in relations] if relations else edges[:]

    def into(self, row: int, *relations: Relation) -> list[Edge]:
        if not (row in self._fetched and relations and self._incoming.issuperset(relations)):
            return self._at("target", row, relations)
        edges = self._into.get(row)
        return [edge for edge in edges if edge.relation in relations] if edges else []

    def prefetch(self, rows: Collection[int]) -> None:
        if not self._fetched.issuperset(rows):
            self._fetch(rows, BEARING)

    def prefetch_dependants(self, rows: Collection[int]) -> None:
        if rows:
            region = [row for (row,) in self._db.run(_DEPENDANTS, self._position, listed(rows))]
            self._fetch(region, BEARING + WATCHERS)

    def rank(self, position: int) -> Rank:
        if position > self._position:
            return UNWRITTEN + position, ""
        return Order(self._db).rank(position)

    def all(self, *relations: Relation) -> list[Edge]:
        return self._select(f"{_among(relations)} AND {_IN_FORCE}")

    def ever(self, *relations: Relation) -> list[Edge]:
        """Those that have ended, too."""
        return self._select(f"{_among(relations)} AND since <= ?1")

    def ever_into(self, row: int, *relations: Relation) -> list[Edge]:
        return self._select(f"target = ?2 AND {_among(relations)} AND since <= ?1", row)

    def joined(self, source: int, relation: Relation, target: int) -> bool:
        """Whether that link was ever made."""
        edges = self._select(
            f"source = ?2 AND +target = ?3 AND {_among((relation,))} AND since <= ?1",
            source,
            target,
        )
        return bool(edges)

    def positions(self, row: int, *relations: Relation, end: str = "source") -> set[int]:
        """Where the links with this memory at that end began and ended."""
        query = f"SELECT since, until FROM links WHERE {end} = ? AND {_among(relations)}"
        found = (position for pair in self._db.run(query, row) for position in pair)
        return {position for position in found if position and position <= self._position}

    def changed_in(self, span: range, *relations: Relation) -> list[tuple[Edge, int]]:
        """The links that began or ended in this span and not both, each with that position."""
        query = f"SELECT *, since >= ?1 FROM links WHERE {_among(relations)} AND since < ?2"
        ended = "coalesce(until < ?2, 0)"
        rows = self._db.run(
            f"{query} AND iif(since >= ?1, NOT {ended}, until >= ?1 AND {ended})",
            span.start,
            span.stop,
        )
        return [(edge := _edge(row), edge.since if began else until) for *row, until, began in rows]

    def amend(self, made: Iterable[Edge], undone: Iterable[Edge]) -> None:
        """Record the links of the event at this position."""
        self._fetched = set()
        for source, relation, target, _, since, claim in undone:
            self._db.run(
                "UPDATE links SET until = ? WHERE source = ? AND relation = ? AND +target = ?"
                " AND since = ? AND start IS ? AND until IS NULL",
                *(self._position, source, relation.value, target, since, claim and claim[0]),
            )
        for source, relation, target, reason, _, claim in made:
            row = source, relation.value, target, reason.value, self._position
            span = claim or (None, None)
            self._db.run("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", *row, *span)

    def _fetch(self, rows: Collection[int], incoming: tuple[Relation, ...]) -> None:
        out, into = defaultdict[int, list[Edge]](list), defaultdict[int, list[Edge]](list)
        ends = f"source IN {_LISTED} OR (target IN {_LISTED} AND {_among(incoming)})"
        for edge in self._select(f"({ends}) AND {_IN_FORCE}", listed(rows)):
            out[edge.source].append(edge)
            if edge.relation in incoming:
                into[edge.target].append(edge)
        self._fetched, self._incoming = set(rows), frozenset(incoming)
        self._out, self._into = out, into

    def _at(self, end: str, row: int, relations: tuple[Relation, ...]) -> list[Edge]:
        return self._select(f"{end} = ?2 AND {_among(relations)} AND {_IN_FORCE}", row)

    def _select(self, condition: str, *values: int | str) -> list[Edge]:
        query = f"{_COLUMNS} {_WITH_RANKS} WHERE {condition} ORDER BY clock, record, +links.rowid"
        return [_edge(row) for row in self._db.run(query, self._position, *values)]


class HypotheticalGraph:
    """A graph as it would be with some edges made and others undone. With no base, just those."""

    def __init__(
        self, base: Graph | None, made: Iterable[Edge], undone: Iterable[Edge] = ()
    ) -> None:
        self._base = base
        self._undone = set(undone)
        self._out: _ByRow = defaultdict(dict)
        self._into: _ByRow = defaultdict(dict)
        for edge in made:
            self._out[edge.source].setdefault(edge.relation, []).append(edge)
            self._into[edge.target].setdefault(edge.relation, []).append(edge)

    def out(self, row: int, *relations: Relation) -> list[Edge]:
        return self._merge(
            self._base.out(row, *relations) if self._base else [], self._out, row, relations
        )

    def into(self, row: int, *relations: Relation) -> list[Edge]:
        return self._merge(
            self._base.into(row, *relations) if self._base else [], self._into, row, relations
        )

    def rank(self, position: int) -> Rank:
        return self._base.rank(position) if self._base else (position, "")

    def prefetch(self, rows: Collection[int]) -> None:
        if self._base:
            self._base.prefetch(rows)

    def prefetch_dependants(self, rows: Collection[int]) -> None:
        if self._base:
            self._base.prefetch_dependants(rows)

    def _merge(
        self,
        saved: list[Edge],
        made: _ByRow,
        row: int,
        relations: tuple[Relation, ...],
    ) -> list[Edge]:
        saved = [edge for edge in saved if edge not in self._undone] if self._undone else saved
        if not (own := made.get(row)):
            return saved
        new = [edge for relation in relations or _ALL for edge in own.get(relation, ())]
        return saved + sorted(new, key=lambda e: e.since)


def _edge(row: Sequence[Any]) -> Edge:
    source, relation, target, reason, since, start, stop = row
    claim = None if start is None else (start, stop)
    return Edge(source, _RELATIONS[relation], target, _REASONS[reason], since, claim)


@cache
def _among(relations: tuple[Relation, ...]) -> str:
    return f"relation IN ({', '.join(repr(each.value) for each in relations or Relation)})"
