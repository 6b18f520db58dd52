"""One persona's events, in the clear on this side and sealed on the back end's."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from doxa.core.errors import IntegrityError, KeyringError
from doxa.core.events import Event
from doxa.core.words import Classification
from doxa.ledger import chain
from doxa.ledger.checkpoint import Checkpoint
from doxa.ledger.keys import Key, Keyring
from doxa.ledger.port import Backend, Record
from doxa.ledger.sealing import seal, unseal

PAGE = 512  # events read at a time


class Entry(NamedTuple):
    position: int
    hash: str
    event: Event


class Ledger:
    """`name` says which store and persona this is, and `founding_key` is the store's first key."""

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

    def current_key(self, audience: Classification = Classification.PERSONAL) -> Key:
        founding = self._key(self._founding_key)
        if audience is Classification.COMMUNITY:
            return self._keyring.community(founding)[-1]
        own = self._keyring.family(founding)[-1]
        return own if audience is Classification.PERSONAL else self._published

    def find_key(self, key_id: str) -> Key | None:
        if key := self._keyring.find(key_id):
            return key
        derived = (self._published, *(each.group for each in self._keyring.of("personal")))
        return next((key for key in derived if key.id == key_id), None)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the write lock. What was appended is durable when the block ends."""
        with self.backend.locked():
            if mismatch := self.against_checkpoint():
                raise IntegrityError(
                    f"Writes are refused: {mismatch[1]}. If you restored a backup, run "
                    "`doxa verify --accept`; memories forgotten since that backup are back."
                )
            yield
            head = self.backend.head()
        if head.hash:
            self.checkpoint.advance(head.position, head.hash)

    def append(self, events: Sequence[Event]) -> range:
        """Add events, erase what they name, and return their positions."""
        head, own = self.backend.head(), self.current_key()
        keys = {audience: self.current_key(audience) for audience in {e.audience for e in events}}
        positions = range(head.position + 1, head.position + 1 + len(events))
        previous = head.hash or chain.genesis(self.name)
        records = []
        for position, event in zip(positions, events, strict=True):
            key = keys[event.audience]
            signer = None if key == own else own
            records.append(chain.seal_event(event, key, self.name, position, previous, signer))
            previous = records[-1].hash
        self.backend.append(records)
        self.backend.erase(target for event in events for target in event.erases)
        return positions

    def read(self, after: int, previous: str | None, limit: int = PAGE) -> list[Entry]:
        """The events that follow the one at `after`, whose hash is `previous`. None: the start."""
        previous = previous or chain.genesis(self.name)
        entries = []
        for position, record in enumerate(self.backend.read(after, limit), after + 1):
            header = chain.read_header(record)
            chain.check_link(header, position, previous)
            entries.append(Entry(position, record.hash, self.open(record, header)))
            previous = record.hash
        return entries

    def event(self, position: int) -> Event:
        found = self.backend.read(position - 1, 1)
        if not found or found[0].position != position:
            raise chain.BadEventError(position, "the event is missing")
        return self.open(found[0], chain.read_header(found[0]))

    def records(self) -> Iterator[Record]:
        """Every stored record, unchecked."""
        after = -(2**63)  # below any position that someone could have slipped a record into
        while page := self.backend.read(after, PAGE):
            yield from page
            after = page[-1].position

    def open(self, record: Record, header: chain.Header) -> Event:
        return chain.open_event(record, header, self.name, self.part_keys(header))

    def part_keys(self, header: chain.Header) -> dict[chain.Part, bytes]:
        key = self._key(header.key)
        if key.purpose != "personal":
            own = self._keyring.family(self._key(self._founding_key))
            chain.check_signature(header, [each.signer for each in own])
        parts: list[chain.Part] = ["structure", "content"]
        return {part: chain.part_key(key, self.name, header, part) for part in parts}

    def hash_at(self, position: int) -> str | None:
        found = self.backend.read(position - 1, 1)
        return found[0].hash if found and found[0].position == position else None

    def against_checkpoint(self) -> tuple[int, str] | None:
        """Where and how the ledger falls short of the checkpoint, if it does."""
        noted = self.checkpoint.read()
        if noted is None or self.hash_at(noted[0]) == noted[1]:
            return None
        end = self.backend.head().position
        if end < noted[0]:
            return end + 1, f"the ledger ends at event {end}, but this machine wrote {noted[0]}"
        return noted[0], f"event {noted[0]} is not the one that this machine wrote"

    def add_vectors(self, model: str, vectors: Mapping[int, bytes]) -> None:
        """File vectors under the positions of their memories, beside the chain."""
        key = self.current_key()
        prefix = bytes.fromhex(key.id)
        self.backend.add_vectors(
            model,
            (
                (position, prefix + seal(self._vector_key(key, model, position), plain, b""))
                for position, plain in vectors.items()
            ),
        )

    def vectors(self, model: str, after: int, until: int) -> dict[int, bytes]:
        """A vector that does not open is left out, and so will be embedded again."""
        opened = {}
        for position, sealed in self.backend.vectors(model, after, until):
            key = self._keyring.find(sealed[:8].hex())
            if key and (plain := unseal(self._vector_key(key, model, position), sealed[8:], b"")):
                opened[position] = plain
        return opened

    def close(self) -> None:
        self.backend.close()
        self.checkpoint.close()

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
