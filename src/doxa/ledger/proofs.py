"""Prove that one memory is in a ledger, to someone who has no key and sees no other memory."""

from dataclasses import dataclass

import msgspec

from doxa.core.errors import InputError, IntegrityError
from doxa.core.events import Content, MemoryAdded
from doxa.core.parse_errors import BAD_JSON
from doxa.ledger import chain, merkle
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import Record


@dataclass(frozen=True)
class Proof:
    """A proof that one memory is in a ledger, which reveals no other. Bytes are in hex."""

    root: str
    """The Merkle root that it leads to."""
    size: int
    """How many events the ledger had."""
    position: int
    """The event's place among them."""
    path: list[str]
    """The hashes on the way from the event to the root."""
    ledger: str
    """The ledger's name."""
    header: str
    """The event's clear header."""
    structure: str
    """Its sealed structure."""
    content: str
    """Its sealed content."""
    structure_key: str
    """The key to that structure alone."""
    content_key: str
    """The key to that content alone."""


def prove(ledger: Ledger, position: int) -> Proof:
    leaves = [bytes.fromhex(chain.digest(record.header)) for record in ledger.records()]
    [record] = ledger.backend.read(position - 1, 1)
    keys = ledger.part_keys(chain.read_header(record))
    return Proof(
        root=merkle.root(leaves).hex(),
        size=len(leaves),
        position=position,
        path=[sibling.hex() for sibling in merkle.path(leaves, position - 1)],
        ledger=ledger.name,
        header=record.header.decode(),
        structure=record.structure.hex(),
        content=(record.content or b"").hex(),
        structure_key=keys["structure"].hex(),
        content_key=keys["content"].hex(),
    )


def parse(document: str) -> Proof:
    try:
        return msgspec.json.decode(document, type=Proof)
    except BAD_JSON as error:
        raise InputError(f"That is not a proof from `doxa prove`: {error}.") from None


def check(proof: Proof, root: str) -> tuple[MemoryAdded, Content]:
    """What the proof shows to be in the ledger with this root."""
    try:
        hashed = chain.digest(proof.header.encode())
        siblings = [bytes.fromhex(sibling) for sibling in proof.path]
        reached = merkle.root_from_path(
            bytes.fromhex(hashed), proof.position - 1, proof.size, siblings
        )
        sealed = bytes.fromhex(proof.structure), bytes.fromhex(proof.content)
        record = Record(proof.position, proof.header.encode(), hashed, *sealed)
        keys: dict[chain.Part, bytes] = {
            "structure": bytes.fromhex(proof.structure_key),
            "content": bytes.fromhex(proof.content_key),
        }
        event = chain.open_event(record, chain.read_header(record), proof.ledger, keys)
    except (ValueError, chain.BadEventError):
        raise IntegrityError("The proof does not hold: its event was altered.") from None
    if reached is None or reached.hex() != root.strip().lower():
        raise IntegrityError(
            f"The proof does not lead to that root. It is for a ledger of {proof.size} events: "
            "check that the root is from the same moment."
        )
    if not isinstance(event.structure, MemoryAdded) or event.content is None:
        raise IntegrityError("The proof does not hold: its event is not a memory.")
    return event.structure, event.content
