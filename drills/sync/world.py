"""Three machines that use the real verbs at random, and what must hold once they have all met."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray

from doxa import (
    AccessError,
    Doxa,
    InputError,
    Learned,
    Memory,
    NotFoundError,
    Settings,
    Status,
    create_backup,
    restore_backup,
)
from drills.machine import WordEmbedder
from drills.sync.carrier import Carrier
from drills.sync.inspection import Fate, contents_in, fates

KEY = "cd" * 32
MARK = "zqsync"  # is in every text, so that a leak is easy to find
SUBJECTS = "gateway", "billing", "search"
SETTINGS = Settings(auto_sync=False, audit_simhash_bits=0)
QUIET_WITHIN = 12  # rounds of syncs
VERBS = {
    **{"learn": 9, "repeat": 6, "keyed": 4, "rest_on": 3, "amend": 6, "correct": 2, "put": 2},
    **{"refute": 3, "restore": 5, "confirm": 1, "settle": 3, "supersede": 3, "undo": 1, "pin": 1},
    **{"move": 2, "forget": 6, "session": 3, "user": 3, "maintain": 1},
    **{"sync": 26, "put_back": 2, "restore_backup": 1, "partition": 2, "clash": 9},
}
CLASHING = (
    "supersede",
    "supersede",
    "amend",
    "amend",
    "repeat",
    "forget",
    "move",
    "refute",
    "rest_on",
)
_CLAIM = re.compile(r"(\w+) service (\w+) \w+ (\d+)")


class UnevenJudge:
    """Finds two values of one thing at odds, and is more or less sure of that on each machine."""

    judges_claims = True

    def __init__(self, machine: int) -> None:
        self._machine = machine

    def weigh(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        return np.array([(0, self._chance(*pair)) for pair in pairs], np.float32)

    def _chance(self, later: str, earlier: str) -> float:
        new, old = _CLAIM.findall(later), _CLAIM.findall(earlier)
        differ = any(a[:2] == b[:2] and a[2] != b[2] for a in new for b in old)
        luck = zlib.crc32(f"{self._machine} {later} {earlier}".encode()) % 4
        return (0.999, 0.999, 0.8, 0.3)[luck] if differ else 0.0


class World:
    def __init__(self, folder: Path, seed: int, machines: int) -> None:
        self.done = Counter[str]()
        self._folder, self._chance = folder, Random(seed)
        self._now = datetime(2026, 1, 1, tzinfo=UTC)
        self._skews = [timedelta(hours=self._chance.choice([0, 0, 3, -50, 900])) for _ in range(9)]
        self._closing = ExitStack()
        self.machines = [self._open(number) for number in range(machines)]
        self._carrier = Carrier([self._location(n) for n in range(machines)], self._chance)
        self._cut_off: set[int] = set()
        self._texts: dict[str, str] = {}
        """Of every acknowledged memory, by id."""
        self._users: set[str] = set()
        self._amended: dict[str, str] = {}
        self._forgotten: set[str] = set()
        self._forgotten_on = [set[str]() for _ in range(machines)]
        self._forgets: list[tuple[str, set[str], bool]] = []
        """An id, all that its machine held then, and whether the operator forgot it."""
        self._aimed_at: list[str] = []
        """Within a clash, the ids that the verb is to take."""
        self._undos: dict[int, int] = {}
        self._backups: dict[int, Path] = {}
        for number, memory in enumerate(self.machines):
            self._learn(memory, number)  # each has memories of its own before it joins
            memory.sync(self._location(number))
            self._carrier.collect(number)

    def close(self) -> None:
        self._closing.close()

    def step(self) -> None:
        chance = self._chance
        self._now += timedelta(minutes=chance.choice([0, 1, 30, 600]))
        number, verb = (
            chance.randrange(len(self.machines)),
            chance.choices(list(VERBS), list(VERBS.values()))[0],
        )
        memory = self.machines[number]
        if verb not in ("sync", "restore_backup", "maintain", "user") and chance.random() < 0.35:
            memory = memory.as_agent(chance.choice(["cursor", "codex"]))
        self._attempt(verb, memory, number)

    def _attempt(self, verb: str, memory: Doxa, number: int) -> None:
        with suppress(InputError, AccessError, NotFoundError):  # refused, so nothing was written
            getattr(self, f"_{verb}")(memory, number)
            self.done[verb] += 1

    def meet(self) -> None:
        """Sync until no machine has anything to say."""
        self._carrier.level()
        for _ in range(QUIET_WITHIN):
            busy = False
            for number, memory in enumerate(self.machines):
                memory.for_user("u")  # which joins the personas that machines made apart
                synced = memory.sync()
                busy |= self._carrier.collect(number) or bool(synced.sent or synced.received)
                self._carrier.deliver_all()
            if not busy:
                return
        raise AssertionError("The machines never fall quiet.")

    def check(self) -> dict[str, int]:
        """After `meet`. A machine that joins now takes the records in yet another order."""
        newcomer = self._open(len(self.machines))
        joined = newcomer.sync(self._location(0))
        assert not joined.sent, "A new machine found something to mend."
        everyone = [*self.machines, newcomer]
        for memory in everyone:
            status = memory.sync_status()
            assert (status.waiting, status.problems) == (0, []), f"Something is left over: {status}"
            assert memory.verify().ok, "A ledger does not verify."
        held, users = _agreed(everyone, fates), _agreed(everyone, lambda m: fates(m.for_user("u")))
        self._check_kept(held, users)
        self._check_forgotten(held, users)
        for fate in held.values():
            last = held[fate.successor].status if fate.successor else None
            assert last is not Status.SUPERSEDED, "Memories have replaced one another in a circle."
            original = held[fate.reinforces] if fate.reinforces else fate
            assert original.reinforces is None, "A repeat repeats a repeat."
        return {"memories": len(held) + len(users), **self._carrier.faults}

    def _check_kept(self, held: dict[str, Fate], users: dict[str, Fate]) -> None:
        excused = set(self._forgotten)
        for _ in self._texts:
            words = {self._texts.get(each) for each in excused}
            more = {
                i for i, t in self._texts.items() if t in words or self._amended.get(i) in excused
            }
            if more <= excused:
                break
            excused |= more
        for memory_id, text in self._texts.items():
            assert memory_id in held, "An acknowledged memory is lost."
            kept = held[memory_id].text
            assert kept == text or (not kept and memory_id in excused), "A memory lost its text."
        for memory_id in self._users:
            assert memory_id in users, "A user's acknowledged memory is lost."
            assert users[memory_id].text or self.done["erased users"], "A user's memory is gone."

    def _check_forgotten(self, held: dict[str, Fate], users: dict[str, Fate]) -> None:
        every = held | users
        for memory_id in self._forgotten:
            assert not every[memory_id].text, "A forgotten memory is back."
        for amendment, source in self._amended.items():
            forgets = [each for each in self._forgets if each[0] == source]
            unseen = all(amendment not in known for _, known, _ in forgets)
            if unseen and any(by_operator for *_, by_operator in forgets):
                assert not held[amendment].text, "A forgotten text is back, in an amendment."
        gone = {memory_id for memory_id, fate in every.items() if not fate.text}
        for folder in self._carrier.folders:
            assert not gone & contents_in(folder, KEY), "Forgotten content is in the location."
            for file in folder.iterdir():
                assert MARK.encode() not in file.read_bytes(), "A file can be read without the key."

    def _open(self, number: int) -> Doxa:
        memory = Doxa(
            self._folder / f"home-{number}",
            **self._places(number),
            database_url="",
            settings=SETTINGS,
            embedder=WordEmbedder(),
            stance=UnevenJudge(number),
            reranker="none",
            reader="none",
            clock=lambda: self._now + self._skews[number],
        )
        return self._closing.enter_context(memory)

    def _places(self, number: int) -> dict[str, Any]:
        return {"key": KEY, "checkpoints": self._folder / f"checkpoints-{number}"}

    def _location(self, number: int) -> Path:
        return self._folder / f"location-{number}"

    def _any(self, memory: Doxa, *statuses: str) -> Memory:
        """One of a few, so that machines often act on the same."""
        if self._aimed_at:
            return memory.get(self._aimed_at.pop())
        found = memory.memories(12, all_projects=True, status=statuses or None, kind="fact")
        if not (beliefs := sorted(found.memories, key=lambda each: each.id)[:4]):
            raise NotFoundError
        return self._chance.choice(beliefs)

    def _statement(self, subject: str | None = None) -> str:
        chance, subject = self._chance, subject or self._chance.choice(SUBJECTS)
        claims = [f"The {MARK} {subject} service uses port {chance.randrange(80, 86)}."]
        if chance.random() < 0.4:
            claims.append(f"The {subject} service keeps level {chance.randrange(1, 5)} logs.")
        return " ".join(claims)

    def _acknowledged(self, memory: Doxa, learned: Learned) -> str:
        memory_id = learned.reinforcement or learned.id
        self._texts[memory_id] = memory.get(memory_id).text
        return memory_id

    def _learn(self, memory: Doxa, number: int) -> None:
        chance, options = self._chance, dict[str, Any]()
        options["project"] = chance.choice([None, None, None, "shop"])
        options["space"] = chance.choice(["personal"] * 6 + ["community"])
        if chance.random() < 0.15:
            options["expires"] = self._now + self._skews[number] + timedelta(hours=20)
        self._acknowledged(memory, memory.learn(self._statement(), **options))

    def _repeat(self, memory: Doxa, number: int) -> None:
        said = self._any(memory)
        self._acknowledged(memory, memory.learn(said.text, project=said.project, space=said.space))

    def _keyed(self, memory: Doxa, number: int) -> None:
        text = f"The {MARK} owner is team {self._chance.randrange(4)}"
        self._acknowledged(memory, memory.learn(text, key="owner"))

    def _rest_on(self, memory: Doxa, number: int) -> None:
        premise, text = self._any(memory), f"Probe {MARK}{self.done.total()} runs nightly"
        self._acknowledged(
            memory, memory.learn(text, depends_on=premise.id, project=premise.project)
        )

    def _amend(self, memory: Doxa, number: int) -> None:
        said = self._any(memory)
        old = self._chance.choice(re.findall(r"(?:port|level) \d+", said.text) or ["nothing"])
        amended = memory.amend(said.id, old, f"{old.split()[0]} {self._chance.randrange(90, 99)}")
        self._amended[self._acknowledged(memory, amended)] = said.id

    def _correct(self, memory: Doxa, number: int) -> None:
        self._acknowledged(memory, memory.correct(self._any(memory).id, self._statement()))

    def _put(self, memory: Doxa, number: int) -> None:
        memory.entries.put(("plans",), "next", {MARK: self._chance.randrange(9)})

    def _refute(self, memory: Doxa, number: int) -> None:
        self._revised(number, memory.refute(self._any(memory).id, f"The {MARK} log shows it").undo)

    def _restore(self, memory: Doxa, number: int) -> None:
        fallen = self._any(memory, "superseded", "refuted", "expired")
        repeats = memory.why(self._any(memory).id).reinforcements
        self._revised(number, memory.restore(self._chance.choice([fallen, *repeats[:1]]).id).undo)

    def _confirm(self, memory: Doxa, number: int) -> None:
        self._revised(number, memory.confirm(self._any(memory).id).undo)

    def _settle(self, memory: Doxa, number: int) -> None:
        chosen = self._any(memory, "contested", "superseded")
        self._revised(number, memory.settle(chosen.id, both=self._chance.random() < 0.3).undo)

    def _supersede(self, memory: Doxa, number: int) -> None:
        memory.supersede(self._any(memory).id, self._any(memory).id)

    def _revised(self, number: int, undo: int | None) -> None:
        self._undos[number] = undo or 1

    def _undo(self, memory: Doxa, number: int) -> None:
        memory.undo(self._undos.get(number, 1))

    def _pin(self, memory: Doxa, number: int) -> None:
        self._chance.choice([memory.pin, memory.unpin])(self._any(memory).id)

    def _move(self, memory: Doxa, number: int) -> None:
        memory.move(self._any(memory).id, self._chance.choice([None, "shop", "blog"]))

    def _forget(self, memory: Doxa, number: int) -> None:
        said = self._any(memory, *self._chance.choice([(), ("superseded", "refuted")]))
        is_operator, known = memory.caller.role == "operator", set(fates(self.machines[number]))
        approvers = ["ana"] if is_operator else None
        ids = memory.forget(said.id, approved_by=approvers, reason="It was private").ids
        self._texts.setdefault(said.id, said.text)  # a trace, which no call had acknowledged
        self._forgotten.update(ids)
        self._forgotten_on[number].update(ids)
        self._forgets += ((each, known, is_operator) for each in ids)

    def _session(self, memory: Doxa, number: int) -> None:
        memory.wake("shop")
        note = memory.note(f"We decided that {MARK}{self.done.total()} must always use HTTPS.")
        self._texts[note.id] = note.text
        if self._chance.random() < 0.7:
            memory.sleep(handover=f"The {MARK} rollback is next.")

    def _user(self, memory: Doxa, number: int) -> None:
        if self._chance.random() < 0.25:
            self._forgotten.update(memory.erase_user("u").ids)
            self.done["erased users"] += 1
        else:
            learned = memory.for_user("u").learn(self._statement())
            self._users.add(learned.reinforcement or learned.id)

    def _clash(self, memory: Doxa, number: int) -> None:
        """Two machines act on the same memories, and neither has heard of the other's act."""
        chance, other = self._chance, (number + 1) % len(self.machines)
        held = (self.machines[n].memories(all_projects=True, kind="fact") for n in (number, other))
        both = sorted(set.intersection(*({each.id for each in page.memories} for page in held)))
        pair, verb = chance.sample(both, 2) if len(both) > 1 else [], chance.choice(CLASHING)
        for handle, machine in ((memory, number), (self.machines[other], other)) if pair else ():
            pair = pair[::-1] if verb == "supersede" else pair
            self._aimed_at = list(pair)
            self._attempt(verb, handle, machine)
            self._aimed_at, verb = [], chance.choice([verb, chance.choice(CLASHING)])

    def _maintain(self, memory: Doxa, number: int) -> None:
        memory.maintain()

    def _sync(self, memory: Doxa, number: int) -> None:
        if number not in self._cut_off:
            self._carrier.deliver_badly(number)
        memory.sync()
        self._carrier.collect(number)
        left = self._forgotten_on[number] & contents_in(self._location(number), KEY)
        assert not left, "Forgotten content is in the location after its machine's sync."

    def _partition(self, memory: Doxa, number: int) -> None:
        self._cut_off ^= {number}

    def _put_back(self, memory: Doxa, number: int) -> None:
        self._carrier.put_back()

    def _restore_backup(self, memory: Doxa, number: int) -> None:
        """Make one, or go back to it. What was never sent would be lost, so it syncs first."""
        if backup := self._backups.pop(number, None):
            self._sync(memory, number)
            restore_backup(backup, memory.home, **self._places(number))
            self._undos.pop(number, None)
            self.done["restored backups"] += 1
        else:
            backup = self._backups[number] = self._folder / f"backup-{self.done.total()}"
            create_backup(backup, memory.home, **self._places(number))


def _agreed(machines: list[Doxa], look: Callable[[Doxa], dict[str, Fate]]) -> dict[str, Fate]:
    first, *others = map(look, machines)
    for other in others:
        differing = {
            i: (first.get(i), other.get(i)) for i in first | other if first.get(i) != other.get(i)
        }
        assert not differing, f"The machines disagree: {differing}"
    return first


def run(folder: Path, seed: int, steps: int, machines: int = 3) -> Counter[str]:
    """Ids break ties, so they follow the seed too."""
    ids = mock.patch("secrets.token_bytes", Random(f"ids {seed}").randbytes)
    with ids, closing(World(folder, seed, machines)) as world:
        for _ in range(steps):
            world.step()
        world.meet()
        return world.done + Counter(world.check())
