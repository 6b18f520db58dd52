"""Someone with the location and no key changes a file. It must be reported, and bring nothing."""

import json
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random

from doxa import import_keys
from doxa.ledger.chain import digest
from doxa.ledger.keys import parse
from doxa.sync import envelope
from drills import Figures, noting
from drills.fuzz.mutations import flipped
from drills.machine import Machine
from drills.sync.inspection import fates
from drills.sync.kills import KEY

OTHER_KEY = "ef" * 32


def _flip_a_bit_of_the_first_line(data: bytes, chance: Random) -> bytes:
    head, body = data.split(b"\n", 1)
    return flipped(head, chance) + b"\n" + body


def _flip_a_bit_of_the_rest(data: bytes, chance: Random) -> bytes:
    head, body = data.split(b"\n", 1)
    return _joined(head, flipped(body, chance), chance)


def _cut_it_short(data: bytes, chance: Random) -> bytes:
    head, body = data.split(b"\n", 1)
    return _joined(head, body[: chance.randrange(len(body))], chance)


def _add_to_it(data: bytes, chance: Random) -> bytes:
    head, body = data.split(b"\n", 1)
    return _joined(head, body + chance.randbytes(chance.randint(1, 99)), chance)


def _seal_it_under_another_key(data: bytes, chance: Random) -> bytes:
    """Half of the time, the file claims to be under the right one."""
    [ours], [theirs] = parse(KEY, "the key"), parse(OTHER_KEY, "the key")
    forged = envelope.sealed(envelope.opened(data, [ours]), theirs)
    return forged.replace(theirs.id.encode(), chance.choice([ours, theirs]).id.encode())


CHANGES: list[Callable[[bytes, Random], bytes]] = [
    _flip_a_bit_of_the_first_line,
    _flip_a_bit_of_the_rest,
    _cut_it_short,
    _add_to_it,
    _seal_it_under_another_key,
]


def run(sender: Machine, folder: Path, chance: Random, rounds: int) -> Figures:
    """In the end the true file arrives, and must bring all that its writer holds."""
    receiver, location, caught = Machine(folder / "receiver"), folder / "location", Counter[str]()
    import_keys(KEY, receiver.key_file)
    with sender.open() as memory:
        memory.sync(folder / "sent")
        sent = fates(memory)
    [true] = (folder / "sent").iterdir()
    with receiver.open() as memory:
        memory.sync(location)
        for change in CHANGES * rounds:
            name = change.__name__.strip("_").replace("_", " ")
            (location / true.name).write_bytes(change(true.read_bytes(), chance))
            with noting(f"The change to a sync file was: {name}."):
                synced = memory.sync()
                assert not synced.received, "A file that was changed brought events."
                assert true.name in str(synced.problems), "A changed file was not reported."
            caught[f"caught in a sync file: {name}"] += 1
        shutil.copy(true, location)
        assert not memory.sync().problems, "The true file is refused."
        assert fates(memory) == sent, "The true file did not bring all."
    return dict(caught)


def _joined(head: bytes, body: bytes, chance: Random) -> bytes:
    """Half of the time with a new size and hash, which takes no key."""
    if chance.random() < 0.5:
        mended = json.loads(head) | {"size": len(body), "sha256": digest(body)}
        head = json.dumps(mended, separators=(",", ":")).encode()
    return head + b"\n" + body
