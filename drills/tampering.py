"""Someone with the files and no key changes a ledger or a sync file, and Doxa must say so."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, TypeAlias

import apsw

from doxa import IntegrityError, VersionError, import_keys
from drills import Figures, noting
from drills.fuzz.mutations import flipped
from drills.machine import Machine
from drills.stories import ENDED, Stories
from drills.sync import tampering as sync_files
from drills.sync.kills import KEY
from drills.writer import KINDS, Writer


@dataclass(frozen=True)
class Row:
    hash: str
    header: bytes
    structure: bytes
    content: bytes | None

    @property
    def has_content(self) -> bool:
        return bool(self.content and any(self.content))


Change: TypeAlias = Callable[[list[Row], Random], None]
CHANGES: dict[str, Change] = {}


def _change(function: Change) -> Change:
    CHANGES[function.__name__.strip("_").replace("_", " ")] = function
    return function


@_change
def _edit_a_header(rows: list[Row], chance: Random) -> None:
    place = _any(rows, chance)
    header = json.loads(rows[place].header)
    field = chance.choice(["version", "id", "type", "key", "signer", "signature", "audience"])
    others = [json.loads(row.header).get(field) for row in rows] + ["public", 0, 2]
    header[field] = chance.choice([each for each in others if each != header.get(field)])
    rows[place] = replace(rows[place], header=_encoded(header))


@_change
def _edit_a_structure(rows: list[Row], chance: Random) -> None:
    place = _any(rows, chance)
    rows[place] = replace(rows[place], structure=flipped(rows[place].structure, chance))


@_change
def _edit_a_body(rows: list[Row], chance: Random) -> None:
    place = chance.choice(_bodies(rows))
    rows[place] = replace(rows[place], content=flipped(rows[place].content or b"", chance))


@_change
def _delete(rows: list[Row], chance: Random) -> None:
    del rows[chance.randrange(len(rows) - 1)]


@_change
def _reorder(rows: list[Row], chance: Random) -> None:
    one, other = chance.sample(range(len(rows)), 2)
    rows[one], rows[other] = rows[other], rows[one]


@_change
def _repeat_an_event(rows: list[Row], chance: Random) -> None:
    rows.insert(_any(rows, chance) + 1, chance.choice(rows))


@_change
def _swap_bodies(rows: list[Row], chance: Random) -> None:
    one, other = chance.sample(_bodies(rows), 2)
    bodies = rows[other].content, rows[one].content
    for place, body in zip((one, other), bodies, strict=True):
        rows[place] = replace(rows[place], content=body)


@_change
def _cut_the_tail(rows: list[Row], chance: Random) -> None:
    del rows[_any(rows, chance) :]


@_change
def _erase_a_body(rows: list[Row], chance: Random) -> None:
    place = chance.choice(_bodies(rows))
    rows[place] = replace(rows[place], content=chance.choice([None, b"", bytes(90)]))


@_change
def _refill_an_erased_body(rows: list[Row], chance: Random) -> None:
    place = chance.choice([n for n, row in enumerate(rows) if row.content and not row.has_content])
    rows[place] = replace(rows[place], content=rows[chance.choice(_bodies(rows))].content)


@_change
def _forge_a_forget(rows: list[Row], chance: Random) -> None:
    place = chance.choice(_bodies(rows))
    forget = chance.choice([row for row in rows if b"erases" in row.header])
    header = json.loads(forget.header) | {"erases": [place + 1]}
    rows[place] = replace(rows[place], content=None)
    rows.append(replace(forget, header=_encoded(header)))


def run(folder: Path, seed: int, short: bool) -> Figures:
    machine, chance, caught = Machine(folder / "machine"), Random(seed), Counter[str]()
    other = _fill(machine, folder, chance, 1 if short else 5)
    [file] = machine.home.glob("personas/*/ledger.db")
    original, rows = file.read_bytes(), _read(file)
    _write(file, _mended(rows))
    assert _verifies(machine), "The ledger fails verify before any change."
    for name, change in list(CHANGES.items()) * (2 if short else 100):
        changed, mend = list(rows), caught[name] % 2
        change(changed, chance)
        _write(file, _mended(changed) if mend else changed)
        with noting(f"The change was: {name}, {'with' if mend else 'without'} new hashes."):
            assert not _verifies(machine), "Verify passed a ledger that was changed."
        caught[name] += 1
    for _ in range(20 if short else 1000):
        for log in file.parent.glob("ledger.db-*"):
            log.unlink()
        file.write_bytes(flipped(original, chance))
        if passed := _verifies(machine):
            assert _read(file) == rows, "Verify passed a flipped bit that changed an event."
        caught["flip a bit outside any event" if passed else "flip a bit of the file"] += 1
    harmless = caught.pop("flip a bit outside any event", 0)
    figures: Figures = {f"caught: {name}": count for name, count in caught.items()}
    figures |= sync_files.run(other, folder / "forgeries", chance, 1 if short else 30)
    return {"events": len(rows), **figures, "flipped bits that changed no event": harmless}


def _fill(machine: Machine, folder: Path, chance: Random, rounds: int) -> Machine:
    """With its own events, and with those of the machine that is returned, which came by sync."""
    other, writer, stories = (
        Machine(folder / "other"),
        Writer(machine, folder, chance),
        Stories(folder),
    )
    stories.prepare(chance, 8)
    for each in (other, machine):
        import_keys(KEY, each.key_file)
        with each.open() as memory:
            for story, until in (
                ("note", "forget a note"),
                ("chat", "forget a chat"),
                ("note", ENDED),
            ):
                stories.run(story, memory, until)
            received = memory.sync(folder / "location").received
            memory.stop_sync()
    assert received, "No event came by sync."
    with machine.open() as memory:
        for kind in KINDS * rounds:
            writer.do(kind, memory)
        memory.learn("The pump is new", space="public", classification="public")
        writer.learn(memory)
    return other


def _verifies(machine: Machine) -> bool:
    """A view that was built before the change is there, and must not hide it."""
    with machine.open() as memory:
        try:
            return memory.verify().ok
        except (IntegrityError, VersionError):  # each says that the ledger cannot be used
            return False


def _mended(rows: list[Row]) -> list[Row]:
    """Make every position, digest and hash agree again, which takes no key."""
    mended: list[Row] = []
    for position, row in enumerate(rows, 1):
        header = json.loads(row.header) | {"position": position}
        header |= {"previous": mended[-1].hash} if mended else {}
        header |= {"content": _digest(row.content)} if row.content and row.has_content else {}
        encoded = _encoded(header | {"structure": _digest(row.structure)})
        mended.append(replace(row, header=encoded, hash=_digest(encoded)))
    return mended


def _read(file: Path) -> list[Row]:
    with closing(apsw.Connection(str(file))) as db:
        found = db.execute(
            "SELECT CAST(hash AS TEXT), CAST(header AS BLOB), CAST(structure AS BLOB),"
            " CAST(content AS BLOB) FROM events ORDER BY position"
        )
        return [Row(*row) for row in found]


def _write(file: Path, rows: list[Row]) -> None:
    with closing(apsw.Connection(str(file))) as db, db:
        db.execute("DELETE FROM events")
        values = ((position, *vars(row).values()) for position, row in enumerate(rows, 1))
        db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", values)


def _any(rows: list[Row], chance: Random) -> int:
    """Often the last, which no later event vouches for."""
    return chance.choice([len(rows) - 1, *chance.choices(range(len(rows)), k=3)])


def _bodies(rows: list[Row]) -> list[int]:
    return [place for place, row in enumerate(rows) if row.has_content]


def _encoded(header: dict[str, Any]) -> bytes:
    return json.dumps(header, separators=(",", ":")).encode()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
