"""Work on a store, and keep a record outside it of what Doxa has acknowledged.

Each text holds a word that no other does, by which it is followed into replies and files.
"""

import json
import re
import string
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple, TypeAlias

from doxa import Doxa, DoxaError
from drills.machine import Machine, in_child

EVERYDAY = "learn", "learn", "note", "import_file", "forget", "sleep"
KINDS = "learn", "import_file", "forget", "sleep", "maintain", "rotate", "rebuild"

Fate: TypeAlias = Literal["stored", "refused", "forgetting", "forgotten", "scrubbed"]

_left_open: list[Doxa] = []  # a forked child ends with no clean-up


class Receipt(NamedTuple):
    """What is known of a word. `forgetting` alone is written before the call: it may go either way.

    `scrubbed` is forgotten with no scrub pending.
    """

    word: str
    fate: Fate
    id: str | None = None


def new_word(chance: Random) -> str:
    return "zq" + "".join(chance.choices(string.ascii_lowercase, k=10)) + "x"


def words_in(text: str) -> list[str]:
    return re.findall("zq[a-z]{10}x", text)


def latest(receipts: Iterable[Receipt]) -> dict[str, Receipt]:
    return {each.word: each for each in receipts}


class Writer:
    """Each of `KINDS` and `EVERYDAY` is a method. `receipts` may start with an earlier writer's."""

    def __init__(
        self,
        machine: Machine,
        sources: Path,
        chance: Random,
        receipts: Iterable[Receipt] = (),
        tell: Callable[[Receipt], object] | None = None,
    ) -> None:
        self.receipts = latest(receipts)
        self._machine, self._sources, self._chance, self._tell = machine, sources, chance, tell

    def do(self, kind: str, memory: Doxa) -> None:
        getattr(self, kind)(memory)

    def work(self, memory: Doxa, calls: int) -> None:
        for kind in self._chance.choices(EVERYDAY, k=calls):
            self.do(kind, memory)

    @contextmanager
    def opened(self, moment: str) -> Iterator[Doxa]:
        """With its files as they are at one of `MOMENTS`. A `Doxa` opens none until it is used."""
        if moment == "crashed":
            self.crash(3)
        with self._machine.open() as memory:
            if moment == "in use":
                self.work(memory, 3)
            yield memory

    def crash(self, calls: int) -> None:
        """Work in a process that ends without closing the store, and so leaves its logs."""
        self.receipts = in_child(self._work_and_leave, calls)
        self._chance.seed(f"after {self._chance.random()}")  # or it would repeat the child's words

    def learn(self, memory: Doxa) -> None:
        word = new_word(self._chance)
        try:
            learned = memory.learn(f"Parcel {word} has arrived", tags=[word])
        except DoxaError:
            self._record(word, "refused")
            raise
        self._record(word, "stored", learned.id)

    def import_file(self, memory: Doxa) -> None:
        """The file is deleted once its import is acknowledged, so any that is left was cut off."""
        words = [new_word(self._chance) for _ in range(self._chance.randint(2, 12))]
        turns = (
            {"speaker": "Ana", "text": f"I saw {word} today", "conversation": "c", "ref": word}
            for word in words
        )
        draft = self._sources / f"{self._chance.getrandbits(64)}.draft"
        draft.write_text("".join(f"{json.dumps(turn)}\n" for turn in turns))
        self._import(memory, draft.rename(draft.with_suffix(".jsonl")))

    def finish_imports(self, memory: Doxa) -> int:
        cut_off = sorted(self._sources.glob("*.jsonl"))
        for file in cut_off:
            self._import(memory, file)
        return len(cut_off)

    def forget(self, memory: Doxa) -> None:
        """By id, with any trace that sleep formed from it. An import gives no ids, so by word."""
        if not (stored := [each for each in self.receipts.values() if each.fate == "stored"]):
            return self.learn(memory)
        word, _, memory_id = self._chance.choice(stored[-20:])
        self._record(word, "forgetting", memory_id)
        if memory_id:
            done = memory.forget(memory_id, copies=True)
        else:
            done = memory.forget_where(matching=word)
        return self._record(word, "forgotten" if done.scrub_pending else "scrubbed", memory_id)

    def note(self, memory: Doxa) -> None:
        """Sleep or maintain will form a trace from it."""
        word = new_word(self._chance)
        noted = memory.note(f"We decided to use {word} for billing")
        self._record(word, "stored", noted.id)

    def sleep(self, memory: Doxa) -> None:
        word = new_word(self._chance)
        [learned] = memory.sleep([f"Crate {word} is sealed"]).learned
        self._record(word, "stored", learned.id)

    def maintain(self, memory: Doxa) -> None:
        memory.maintain()

    def rotate(self, memory: Doxa) -> None:
        memory.keys.rotate()

    def rebuild(self, memory: Doxa) -> None:
        self._machine.delete_views()
        memory.recall("parcel")

    def _work_and_leave(self, calls: int) -> dict[str, Receipt]:
        _left_open.append(memory := self._machine.open())
        self.work(memory, calls)
        self.learn(memory)  # a forget empties the logs
        return self.receipts

    def _import(self, memory: Doxa, file: Path) -> None:
        memory.import_files(file)
        words = dict.fromkeys(words_in(file.read_text()))
        file.unlink()
        for word in words:
            self._record(word, "stored")

    def _record(self, word: str, fate: Fate, memory_id: str | None = None) -> None:
        self.receipts[word] = Receipt(word, fate, memory_id)
        if self._tell:
            self._tell(self.receipts[word])
