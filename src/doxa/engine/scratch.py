"""A copy of a persona in memory, on which a dry run does the real work."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from doxa.engine import embed
from doxa.engine.context import Context
from doxa.engine.open_persona import Persona
from doxa.engine.store import Store
from doxa.ledger.checkpoint import Checkpoint
from doxa.ledger.copying import copy
from doxa.ledger.ledger import Ledger
from doxa.ledger.sqlite import SqliteBackend


@contextmanager
def on_a_copy(context: Context) -> Iterator[Context]:
    """A context whose writes reach no disk and no server, and are gone when it closes."""
    store, embedder, settings = _ScratchStore(context), context.embedder, context.settings
    model = embed.model_name(embedder), embedder.width
    with closing(Persona(store, context.persona.name, *model, settings)) as persona:
        yield replace(context, store=store, persona=persona)


class _ScratchStore(Store):
    def __init__(self, context: Context) -> None:
        real = context.store
        super().__init__(real.home, real.keyring, real.manifest, real.checkpoints)
        self.writable, self.saves_views, self.replicated = True, False, real.replicated
        self._persona = context.persona

    def ledger(self, folder: Path, patience: float, *, create: bool = True) -> Ledger:
        backend = SqliteBackend(None, patience)
        with self._persona.ledger() as real:
            copy(real.backend, backend)
        return Ledger(real.name, backend, _NoCheckpoint(), self.keyring, self.manifest.key)

    def files(self, folder: Path) -> list[int | None]:
        return []

    def remember(self, folder: Path) -> None:
        """The persona may not exist, and must not be missed later."""


class _NoCheckpoint(Checkpoint):
    def __init__(self) -> None:
        super().__init__(Path(), 0, lambda: False)

    def read(self) -> None:
        return None

    def advance(self, position: int, hashed: str) -> None:
        return None
