"""Keep a view in step with a ledger on a server, and say so when that cannot be done."""

import logging
from datetime import datetime

from doxa.core.errors import DoxaError, IntegrityError, UnreachableError
from doxa.core.records.memory import Degraded
from doxa.core.records.verification import Stale
from doxa.engine.rules.prompt_block import age
from doxa.ledger.contact import Contact
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import Head
from doxa.view.replay import LiveView

log = logging.getLogger("doxa")


class RewoundError(IntegrityError):
    pass


CUT_OFF = UnreachableError, RewoundError


class Follower:
    def __init__(self, ledger: Ledger, contact: Contact) -> None:
        self.stale: Stale | None = None
        self.rewound: RewoundError | None = None
        self._ledger, self._contact = ledger, contact

    def check(self, head: Head) -> None:
        """A view that is ahead may be the only copy of what a server lost, so it is not rebuilt."""
        if mismatch := self._ledger.against_checkpoint(head):
            raise RewoundError(
                f"The database has gone back to an earlier state: {mismatch[1]}. "
                "`doxa crisis read unreachable-database` says what to do."
            )
        if head.hash:
            self._ledger.checkpoint.advance(head.position, head.hash)

    def confirm(self) -> None:
        self.stale = self.rewound = None
        self._contact.confirm()

    def fall_back(self, view: LiveView, error: DoxaError) -> None:
        """Load the view as it was saved. With none, an empty answer would mislead."""
        view.load_saved()
        if not (view.position and (as_of := self._contact.confirmed_at())):
            raise error
        when = f"{as_of:%Y-%m-%d %H:%M} ({age(as_of, datetime.now().astimezone())})"
        notice = f"This is memory as it stood at {when}, and may be out of date. {error}"
        if self.stale is None:
            log.warning("%s", notice)
        self.stale = Stale(as_of, Degraded(notice))
        self.rewound = error if isinstance(error, RewoundError) else None

    def check_writing(self) -> None:
        """Accepting the ledger drops the view, so the way to save that comes first."""
        if self.rewound:
            raise RewoundError(
                f"Writes are refused. {self.rewound} Save what it lost with `doxa export "
                "lost.jsonl --all-projects` before you run `doxa verify --accept`."
            )
