"""The verbs that vouch for the ledger."""

from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime

from doxa.core import checks, paths
from doxa.core.enums import Kind, Status, Surface
from doxa.core.errors import InputError, IntegrityError, StorageError
from doxa.core.records.verification import Damaged, Verification
from doxa.core.settings import Settings
from doxa.engine.context import Context
from doxa.engine.get_and_list import find
from doxa.engine.rules.space_policy import check_replication
from doxa.engine.store import StoreLocation
from doxa.ledger import proofs
from doxa.ledger.ledger import Ledger
from doxa.ledger.proofs import Proof
from doxa.recovery.findings import damage_in, verify_and_note
from doxa.view.view import View

__all__ = ["Integrity", "Proof", "Proved", "check_proof", "verify_without_key"]


@dataclass(frozen=True)
class Proved:
    """What a proof shows: that a memory was stored, though not that it still stands."""

    id: str
    """Its id."""
    text: str
    """Its text."""
    kind: Kind
    """What sort of memory it is."""
    author: str
    """The name of whoever wrote it."""
    at: datetime
    """When it happened or became true."""
    recorded_at: datetime
    """When it was stored."""
    position: int
    """Its place in the ledger."""
    root: str
    """The Merkle root that it was checked against."""


class Integrity:
    """`Doxa.ledger`: checks and proofs."""

    def __init__(self, context: Context) -> None:
        self._context, self._persona = context, context.persona

    def verify(self) -> Verification:
        """Check every event of the ledger. A failure is also noted as a crisis finding."""
        with self._persona.ledger() as ledger:
            result = verify_and_note(self._context.store, ledger, self._context.now())
            if not result.ok:
                return result
            return replace(result, ignored=tuple(self._persona.read(lambda v: v.team.ignored())))

    def accept(self, *, all_personas: bool = False) -> Verification:
        """Accept the ledger as it stands, after restoring a backup. A damaged one is refused."""
        context = self._context
        with self._persona.ledger() as ledger:
            result = self._accept(ledger, others=False)
        if not all_personas:
            return result
        for folder in context.other_folders():
            other = context.store.ledger(folder, context.settings.lock_timeout, create=False)
            with suppress(IntegrityError, StorageError), closing(other):
                if other.against_checkpoint():
                    self._accept(other, others=bool(context.store.server))
        return with_other_personas(context, result)

    def _accept(self, ledger: Ledger, *, others: bool) -> Verification:
        store, now = self._context.store, self._context.now()
        with ledger.backend.locked():
            result = verify_and_note(store, ledger, now, anchor=False, others=others)
            if not result.ok:
                return result
            ledger.checkpoint.reset(ledger.backend.head())
            if store.server:  # the positions that were scrubbed will be used again
                ledger.backend.scrub(0)
            return replace(result, anchored=bool(result.events))

    def erasures(self) -> int:
        """Return a number that grows with every forget. Whoever caches replies should watch it."""
        return self._context.read(lambda view: view.policies.erasures())

    def prove(self, memory_id: str) -> Proof:
        """Return a proof that reveals this memory, and nothing of any other."""

        def position(view: View) -> int:
            row = find(view, memory_id)
            if view.memory(row).status is Status.FORGOTTEN:
                raise InputError("That memory is forgotten, so its content cannot be proved.")
            check_replication(self._context.settings, view.added(row).space, Surface.EXPORT)
            return int(view.index.memories.position[row])

        with self._persona.ledger() as ledger:
            return proofs.prove(ledger, self._context.read(position))


def with_other_personas(context: Context, own: Verification) -> Verification:
    """Verify the rest of the store too, and add what is damaged there."""
    store, patience, now = context.store, context.settings.lock_timeout, context.now()
    return _with_damage(own, (damage_in(store, f, patience, now) for f in context.other_folders()))


def _with_damage(own: Verification, found: Iterable[Damaged | None]) -> Verification:
    damaged = tuple(filter(None, found))
    if own.ok and damaged:
        own = replace(own, ok=False, position=damaged[0].position, problem=str(damaged[0]))
    return replace(own, damaged=damaged)


def check_proof(proof: Proof | str, root: str) -> Proved:
    """Check a proof, or its JSON, against a root that you trust. This needs no store or key."""
    proof = proof if isinstance(proof, Proof) else proofs.parse(checks.text(proof, "proof", 10**8))
    added, content = proofs.check(proof, checks.text(root, "root", checks.MAX_NAME))
    stamp, root = added.stamp, root.strip().lower()
    return Proved(
        added.id, content.text, added.kind, stamp.author, added.at, stamp.time, proof.position, root
    )


def verify_without_key(home: paths.Place | None = None, persona: str = "default") -> Verification:
    """Check the chain and the checkpoint, as someone who may not read the memories can."""
    store = StoreLocation.at(home, None, None, None).open()
    own, patience = store.folder(checks.name(persona, "persona")), Settings().lock_timeout
    now, others = datetime.now().astimezone(), (f for f in store.known_folders() if f != own)
    with closing(store.ledger(own, patience)) as ledger:
        result = verify_and_note(store, ledger, now, keyed=False)
    return _with_damage(result, (damage_in(store, f, patience, now, keyed=False) for f in others))
