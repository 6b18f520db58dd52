"""Append one change to a ledger, in one transaction."""

from collections.abc import Callable
from typing import TypeVar

from doxa.core.errors import ConnectionLostError
from doxa.core.events import Event, PersonaCreated
from doxa.engine.change import Change, Written
from doxa.engine.view_keeper import ViewKeeper
from doxa.ledger.ledger import Ledger
from doxa.view.view import View

TRIES = 3  # when a connection is lost, and the write is known to be lost with it

Result = TypeVar("Result")


def commit(
    ledger: Ledger,
    views: ViewKeeper,
    decide: Callable[[View], Change[Result]],
    first: PersonaCreated,
    model: str,
    tries: int = TRIES,
) -> Written[Result]:
    """Append what `decide` returns, under the ledger's write lock. `first` opens an empty one."""
    try:
        with ledger.writing():
            change, roster = views.look(lambda view: (decide(view), view.team.roster))
            roster.check_writing(ledger.identity.signer, change.events)
            if change.events and not ledger.backend.head().position:
                ledger.append([Event(first)])
            positions = change.append_to(ledger, roster, model)
            head = ledger.backend.head()
    except ConnectionLostError:
        if tries == 1:
            raise
        return commit(ledger, views, decide, first, model, tries - 1)
    views.head = head
    views.scrub_pending |= any(event.erases for event in change.events)
    return Written(change.result, positions)
