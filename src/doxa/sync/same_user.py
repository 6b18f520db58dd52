"""Join the personas of a user whom two stores knew before they met, each by a name of its own.

Only the user's id shows that they are one, so this happens when the user is looked up. The records
of one persona go into the other as if from another machine, and are then erased where they were.
"""

from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from doxa.core.enums import Space
from doxa.core.events import MemoryAdded, MemoryForgotten
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.store import Store
from doxa.forget.rules import erasure
from doxa.sync import meet, transfer
from doxa.sync.rules.records import EventRecord, Record, has_content
from doxa.sync.state import Cursor
from doxa.view.view import View

_emptied: WeakKeyDictionary[Store, dict[str, object]] = WeakKeyDictionary()
"""By persona, how things stood when it last had nothing left to move."""


def join(source: Context, target: Context) -> None:
    """It can be cut off and run again, and on several machines at once."""
    store, emptied = source.store, _emptied.setdefault(source.store, {})
    with source.persona.ledger() as ledger:
        head = ledger.backend.head()
    standing = head.hash, target.persona.name, store.files(store.folder(target.persona.name))
    if emptied.get(source.persona.name) == standing:
        return
    batches = transfer.since(source, Cursor(), head, list(Space), lambda ids: set())
    records, before = _to_move([e for batch in batches for e in batch]), target.read(_position)
    _, waiting = transfer.receive(target, records, lambda count: None)
    meet.meet(target, before)
    moved = [each.content_name for each in records if _adds(each) and each.id not in waiting]
    source.write(partial(_erase, source, moved))
    if not waiting:
        emptied[source.persona.name] = standing


def _to_move(records: Sequence[Record]) -> list[Record]:
    """Without what some machine has moved already, whose copy comes by sync."""
    done = {each.id: each.structure for each in records if isinstance(each, EventRecord)}
    forgets = {name: each for name, each in done.items() if isinstance(each, MemoryForgotten)}
    moves = {name for name, each in forgets.items() if each.moved}
    forgotten = {each.id for each in forgets.values() if not each.moved}

    def is_moved(record: Record) -> bool:
        emptied = _adds(record) and not has_content(record)
        return record.id in moves or (emptied and record.content_name not in forgotten)

    return [each for each in records if not is_moved(each)]


def _erase(context: Context, ids: list[str], view: View) -> Change:
    rows = [row for row in map(view.row, ids) if row is not None and view.content(row)]
    events = erasure.events(view, rows, erasure.Grounds(), context.stamp(), bury=False)
    return Change([replace(e, structure=replace(e.structure, moved=True)) for e in events])


def _adds(record: Record) -> bool:
    return isinstance(record, EventRecord) and isinstance(record.structure, MemoryAdded)


def _position(view: View) -> int:
    return view.position
