"""What every verb works with."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from doxa.core import checks
from doxa.core.events import Stamp
from doxa.core.records import Caller
from doxa.core.settings import Settings
from doxa.models.embedder import Embedder
from doxa.models.stance import StanceModel
from doxa.service.persona import Persona
from doxa.service.store import Store


@dataclass(frozen=True)
class Context:
    store: Store
    persona: Persona
    caller: Caller
    settings: Settings
    embedder: Embedder
    stance: StanceModel
    clock: Callable[[], datetime]
    session: str | None = None

    def now(self) -> datetime:
        return checks.moment(self.clock(), "The clock's time")

    def stamp(self) -> Stamp:
        return self.stamp_in(self.session)

    def stamp_in(self, session: str | None) -> Stamp:
        return Stamp(self.caller.name, self.caller.role, self.now(), session)
