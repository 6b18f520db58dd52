"""One persona's events, in the clear on this side and sealed on the back end's."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache

from doxa.core.enums import Classification
from doxa.core.errors import IntegrityError, KeyringError
from doxa.core.events import Event
from doxa.core.right_of_way import give_way
from doxa.ledger import chain
from doxa.ledger.checkpoint import Checkpoint
from doxa.ledger.keys import Key, Keyring
from doxa.ledger.port import PAGE, Backend, Head, Record
from doxa.ledger.sealing import seal, unseal
from doxa.ledger.team import Roster


class Ledger:
    """`name` says which store and persona this is, and `founding_key` is this keyholder's first."""

    def __init__(
        self,
        name: str,
        backend: Backend,
        checkpoint: Checkpoint,
        keyring: Keyring,
        founding_key: str,
    ) -> None:
        self.name = name
        self.backend = backend
        self.checkpoint = checkpoint
        self._keyring = keyring
        self._founding_key = founding_key
        self._published = Key.published(name.partition("/")[0])

    def own_keys(self) -> list[Key]:
        """Every generation of the personal key, oldest first."""
        return self._keyring.family(self._key(self._founding_key))

    @property
    def identity(self) -> Key:
        """The key that signs. Rotation does not change it."""
        return self._key(self._founding_key)

    def current_key(
        self, audience: Classification = Classification.PERSONAL, roster: Roster | None = None
    ) -> Key:
        if audience is not Classification.COMMUNITY:
            return self.own_keys()[-1] if audience is Classification.PERSONAL else self._published
        if roster is None or roster.key is None:
            return self._keyring.community(self.identity)[-1]
        in_force = self._key(roster.key)
        leads = roster.founder == self.identity.signer
        return self._keyring.family(in_force)[-1] if leads else in_force

    def find_key(self, key_id: str) -> Key | None:
        if key := self._keyring.find(key_id):
            return key
        derived = (self._published, *(each.group for each in self._keyring.of("personal")))
        return next((key for key in derived if key.id == key_id), None)

    @contextmanager
    def writing(self, patience: float | None = None) -> Iterator[None]:
        """Hold the write lock. What was appended is durable when the block ends."""
        with self.backend.locked(patience):
            if mismatch := self.against_checkpoint(self.backend.head()):
                raise IntegrityError(
                    f"Writes are refused: {mismatch[1]}. If you restored a backup, run "
                    "`doxa verify --accept`; memories forgotten since that backup are back."
                )
            yield
            head = self.backend.head()
        if head.hash:
            self.checkpoint.advance(head.position, head.hash)

    def append(self, events: Sequence[Event], roster: Roster | None = None) -> range:
        """Add events, erase what they name, and return their positions."""
        head, signer = self.backend.head(), self.identity
        keys = {each: self.current_key(each, roster) for each in {e.audience for e in events}}
        positions = range(head.position + 1, head.position + 1 + len(events))
        previous = head.hash or chain.genesis(self.name)
        records = []
        for position, event in zip(positions, events, strict=True):
            give_way()
            key = keys[event.audience]
            records.append(chain.seal_event(event, key, self.name, position, previous, signer))
            previous = records[-1].hash
        self.backend.append(records)
        for record, event in zip(records, events, strict=True):
            if roster and roster.key and event.erases:
                targets = list(filter(None, map(self.header, event.erases)))
                roster.check_erasing(chain.read_header(record), event, targets)
        self.backend.erase(target for event in events for target in event.erases)
        return positions

    def header(self, position: int) -> chain.Header | None:
        found = self._record(position)
        return found and chain.read_header(found)

    def event(self, position: int) -> Event:
        """Whether or not its signer had the right."""
        if (found := self._record(position)) is None:
            raise chain.BadEventError(position, "the event is missing")
        return self.open(found, chain.read_header(found))

    def records(self) -> Iterator[Record]:
        """Every stored record, unchecked."""
        after = -(2**63)  # below any position that someone could have slipped a record into
        while page := self.backend.read(after, PAGE):
            yield from page
            after = page[-1].position

    def open(self, record: Record, header: chain.Header) -> Event:
        give_way()
        return chain.open_event(record, header, self.name, self.part_keys(header))

    def part_keys(self, header: chain.Header) -> dict[chain.Part, bytes]:
        key = self._key(header.key)
        if key.purpose != header.audience:
            raise chain.BadEventError(header.position, f"its key is not a {header.audience} one")
        parts: list[chain.Part] = ["structure", "content"]
        return {part: chain.part_key(key, self.name, header, part) for part in parts}

    def hash_at(self, position: int) -> str | None:
        found = self._record(position)
        return found and found.hash

    def against_checkpoint(self, head: Head | None = None) -> tuple[int, str] | None:
        """Where and how the ledger falls short of the checkpoint, if it does."""
        noted = self.checkpoint.read()
        if noted is None or (head and head[:2] == noted) or self.hash_at(noted[0]) == noted[1]:
            return None
        end = self.backend.head().position
        if end < noted[0]:
            return end + 1, f"the ledger ends at event {end}, but this machine has seen {noted[0]}"
        return noted[0], f"event {noted[0]} is not the one that this machine has seen"

    def add_vectors(self, model: str, vectors: Mapping[int, bytes], key: Key) -> None:
        """File vectors under the positions of their memories, beside the chain."""
        prefix = bytes.fromhex(key.id)
        self.backend.add_vectors(
            model,
            (
                (position, prefix + seal(self._vector_key(key, model, position), plain, b""))
                for position, plain in vectors.items()
            ),
        )

    def vectors(
        self, model: str, after: int, until: int, shared: Container[int] = ()
    ) -> dict[int, bytes]:
        """One that does not open is left out, and so will be embedded again.

        Vectors are not signed, so the group's key counts only at the `shared` positions.
        """
        opened, find = {}, cache(self.find_key)
        for position, sealed in self.backend.vectors(model, after, until):
            key = find(sealed[:8].hex())
            trusted = "personal", "community" if position in shared else "personal"
            if key and key.purpose in trusted:
                plain = unseal(self._vector_key(key, model, position), sealed[8:], b"")
                if plain:
                    opened[position] = plain
        return opened

    def close(self) -> None:
        self.backend.close()
        self.checkpoint.close()

    def _record(self, position: int) -> Record | None:
        found = self.backend.read(position - 1, 1) if 0 < position < 2**63 else []
        return found[0] if found and found[0].position == position else None

    def _vector_key(self, key: Key, model: str, position: int) -> bytes:
        return key.derive(f"vectors {self.name} {position} {model}")

    def _key(self, key_id: str) -> Key:
        if key := self.find_key(key_id):
            return key
        raise KeyringError(
            f"This store has events sealed under key {key_id}, which is not in "
            f"{self._keyring.source}. If the key was rotated, add the newer export with "
            "`doxa key import`."
        )
