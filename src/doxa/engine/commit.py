"""Append one change to a ledger, in one transaction."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TypeVar

from doxa.core.errors import ConnectionLostError
from doxa.core.events import Event, PersonaCreated
from doxa.engine.change import Change, Written
from doxa.engine.view_keeper import ReplayFailedError, ViewKeeper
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
    patience: float | None = None,
    tries: int = TRIES,
    *,
    replay_first: bool = True,
) -> Written[Result]:
    """Append what `decide` returns, under the ledger's write lock. `first` opens an empty one.

    The view replays the events before the ledger commits them, and commits just after it. So
    however long that takes, readers see the earlier state meanwhile, and have nothing to wait for.
    """
    again = partial(commit, ledger, views, decide, first, model, patience)
    try:
        with ExitStack() as afterwards, ledger.writing(patience):
            change, roster = views.look(lambda view: (decide(view), view.team.roster))
            roster.check_writing(ledger.identity.signer, change.events)
            if change.events and not ledger.backend.head().position:
                ledger.append([Event(first)])
            positions = change.append_to(ledger, roster, model)
            head = ledger.backend.head()
            if replay_first:
                afterwards.enter_context(views.replayed_ahead(head))
    except ReplayFailedError:  # a view that is damaged, or has no room, must not stop a write
        return again(tries, replay_first=False)
    except ConnectionLostError:
        if tries == 1:
            raise
        return again(tries - 1, replay_first=replay_first)
    views.head = head
    views.scrub_pending |= any(event.erases for event in change.events)
    return Written(change.result, positions)
