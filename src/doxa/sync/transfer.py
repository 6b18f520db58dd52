"""Move records into one persona's ledger, and out of it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from doxa.core.enums import Space
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import Head
from doxa.ledger.team import Roster
from doxa.sync.rules.incoming import Incoming
from doxa.sync.rules.outgoing import Outgoing
from doxa.sync.rules.records import EventRecord, Record, VectorRecord
from doxa.sync.state import Cursor
from doxa.view.view import View

BATCH = 1000  # events in one transaction, or one look: other calls wait for well under a second


@dataclass(frozen=True)
class _Arrival(Change[Incoming]):
    """It files vectors of any model, since the machines need not use the same."""

    by_model: Mapping[str, Mapping[int, bytes]] = field(default_factory=dict)

    def append_to(self, ledger: Ledger, roster: Roster, model: str) -> range:
        positions = ledger.append(self.events, roster)
        erased = {position for event in self.events for position in event.erases}
        for name, vectors in self.by_model.items():
            new = {
                at: packed
                for at, packed in vectors.items()
                if at not in erased
                and (at in positions or not ledger.backend.vectors(name, at - 1, at))
            }
            ledger.add_vectors(name, new, ledger.current_key())
        return positions


def receive(
    context: Context, records: Sequence[Record], advance: Callable[[int], None]
) -> tuple[int, set[str]]:
    """Append what is new. Returns the number of events, and the ids of the records that wait."""
    events = sorted(
        {each.id: each for each in records if isinstance(each, EventRecord)}.values(),
        key=lambda each: (each.clock, each.id),
    )
    vectors = defaultdict[str, list[VectorRecord]](list)
    for each in records:
        if isinstance(each, VectorRecord):
            vectors[each.memory].append(each)
    count, waiting = 0, set[str]()

    def write(batch: Sequence[EventRecord], memories: list[str]) -> int:
        filed = [each for memory in memories for each in vectors.pop(memory, ())]
        incoming = context.write(partial(_arrival, batch, filed)).result
        waiting.update(incoming.waiting)
        return len(incoming.events)

    for start in range(0, len(events), BATCH):
        batch = events[start : start + BATCH]
        count += write(batch, [each.content_name for each in batch])
        advance(len(batch))
    while vectors:  # for memories that came before
        write([], list(vectors)[:BATCH])
    return count, waiting


def _arrival(records: Sequence[EventRecord], vectors: list[VectorRecord], view: View) -> _Arrival:
    incoming, by_model = Incoming(view, records), defaultdict[str, dict[int, bytes]](dict)
    for each in vectors:
        if not (position := incoming.memory(each.memory)):
            incoming.waiting.append(each.id)
        elif incoming.has_content(each.memory):
            by_model[each.model][position] = each.packed
    return _Arrival(incoming.events, placed=True, result=incoming, by_model=by_model)


def since(
    context: Context,
    cursor: Cursor,
    head: Head,
    spaces: Collection[Space],
    held: Callable[[Iterable[str]], set[str]],
) -> Iterator[list[Record]]:
    """What the ledger has gained since the cursor, a batch at a time.

    `held` says which of some records the location has. Those events are left out.
    """

    def outgoing(view: View) -> Outgoing:
        return Outgoing(view, spaces, lambda record: bool(held([record])))

    def events(after: int, until: int, view: View) -> list[Record]:
        places = {each.record: each for each in view.order.between(after, until)}
        known, rules = held(places), outgoing(view)
        found = (rules.record(place) for name, place in places.items() if name not in known)
        return [each for each in found if each]

    def named(model: str, found: dict[int, bytes], view: View) -> list[Record]:
        rows, rules = {view.row_at(at): packed for at, packed in found.items()}, outgoing(view)
        return [
            VectorRecord(view.id(row), model, packed)
            for row, packed in rows.items()
            if row is not None and rules.goes(row)
        ]

    def vectors(model: str, after: int, until: int) -> list[Record]:
        with context.persona.ledger() as ledger:
            found = ledger.vectors(model, after, until, shared=range(after + 1, until + 1))
        return context.read(partial(named, model, found))

    with context.persona.ledger() as ledger:
        models = ledger.backend.models(cursor.vector_serial)
        late = {
            m: ledger.backend.vectored_since(m, cursor.vector_serial, cursor.sent) for m in models
        }
    for model, positions in late.items():
        yield from (vectors(model, at - 1, at) for at in positions)
    for after in range(cursor.sent, head.position, BATCH):
        span = after, min(after + BATCH, head.position)
        found = context.read(partial(events, *span))
        filed = [each for model in models for each in vectors(model, *span)]
        yield [*filed, *found]  # so that no memory is in an earlier file than its vectors
