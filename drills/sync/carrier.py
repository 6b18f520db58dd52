"""A sync tool at its worst: each machine has its own folder, and deliveries go wrong."""

from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple


class Delivery(NamedTuple):
    name: str
    data: bytes | None
    """None deletes the file."""


class Carrier:
    def __init__(self, folders: list[Path], chance: Random) -> None:
        self.folders = folders
        self.faults = Counter[str]()
        self._chance = chance
        self._seen: list[dict[str, bytes]] = [{} for _ in folders]
        self._pending: list[list[Delivery]] = [[] for _ in folders]
        self._deleted: list[Delivery] = []

    def collect(self, source: int) -> bool:
        """Queue what a machine has changed in its folder. False if that is nothing."""
        now = {file.name: file.read_bytes() for file in sorted(self.folders[source].iterdir())}
        before, self._seen[source] = self._seen[source], now
        changes = [Delivery(name, data) for name, data in now.items() if before.get(name) != data]
        gone = [Delivery(name, data) for name, data in before.items() if name not in now]
        self._deleted += (each for each in gone if self._is_whole(each))
        changes += (Delivery(each.name, None) for each in gone)
        for target, pending in enumerate(self._pending):
            pending += changes if target != source else ()
        return bool(changes)

    def deliver_badly(self, target: int) -> None:
        """Some of what waits, in any order: whole, in part, twice, or as a conflicted copy."""
        chance, waiting = self._chance, self._pending[target]
        chance.shuffle(waiting)
        self._pending[target] = later = []
        for each in waiting:
            fate = chance.choices(["whole", "late", "part", "twice", "copy"], [14, 4, 2, 1, 1])[0]
            self.faults[fate] += fate != "whole"
            if fate in ("late", "part", "twice"):
                later.append(each)
            if fate == "part" and each.data:
                self._put(
                    target, Delivery(each.name, each.data[: chance.randrange(len(each.data))])
                )
            elif fate != "late":
                self._put(target, each)
            if fate == "copy" and each.data:
                self._to_all(Delivery(each.name.replace(".", " (conflicted copy).", 1), each.data))

    def put_back(self) -> None:
        """A file that was deleted returns."""
        if self._deleted:
            self.faults["put back"] += 1
            self._to_all(self._chance.choice(self._deleted))

    def deliver_all(self) -> None:
        for target, waiting in enumerate(self._pending):
            for each in waiting:
                self._put(target, each)
            waiting.clear()

    def level(self) -> None:
        """Every folder gets each file that any has, at its fullest."""
        self.deliver_all()
        every = [Delivery(*each) for seen in self._seen for each in seen.items()]
        for each in sorted(every, key=lambda each: len(each.data or b"")):
            self._to_all(each)
        self.deliver_all()

    def _is_whole(self, file: Delivery) -> bool:
        head, _, body = (file.data or b"").partition(b"\n")
        return f'"size":{len(body)},'.encode() in head

    def _to_all(self, delivery: Delivery) -> None:
        for pending in self._pending:
            pending.append(delivery)

    def _put(self, target: int, delivery: Delivery) -> None:
        file, seen = self.folders[target] / delivery.name, self._seen[target]
        if delivery.data is None:
            file.unlink(missing_ok=True)
            seen.pop(delivery.name, None)
        elif seen.get(delivery.name) != delivery.data:
            file.write_bytes(delivery.data)
            seen[delivery.name] = delivery.data
