"""The library's front, for asyncio."""

import asyncio
import inspect
from pathlib import Path
from typing import Any, Self

from doxa.api.awaited import groups
from doxa.api.awaited.layer import (
    AsyncVerbs,
    Value,
    arguments_of,
    group,
    makes_handle,
    reads,
    starts_session,
    value,
    writes,
)
from doxa.api.client import Doxa
from doxa.core.call_threads import CallThreads
from doxa.core.errors import InputError
from doxa.core.records.memory import Caller
from doxa.core.records.verification import Stale
from doxa.core.settings import Settings


class AsyncDoxa(AsyncVerbs):
    """`Doxa` for asyncio, with the same arguments, and the same methods awaited.

    The store opens with `async with`, or else with the first call. Making a handle is not awaited.
    `wake` and `start_session` put only the calling task in a session. Cancelling a call that has
    begun ends the wait, and not the work.

    Example:
        ```python
        async with AsyncDoxa() as memory:
            hits = await memory.for_user("u1").recall("allergies")
        ```
    """

    _owns_store = _closed = False

    @arguments_of(Doxa.__init__)
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        inspect.signature(Doxa).bind(*args, **kwargs)  # a misspelt argument is told at once

        def open_store() -> Doxa:
            if self._closed:
                raise InputError("This Doxa is closed. Open a new one.")
            return Doxa(*args, **kwargs)

        super().__init__(open_store, CallThreads())
        self._owns_store = True

    recall = reads(Doxa.recall)
    ask = reads(Doxa.ask)
    get = reads(Doxa.get)
    memories = reads(Doxa.memories)
    projects = reads(Doxa.projects)
    personas = reads(Doxa.personas)
    why = reads(Doxa.why)
    disputes = reads(Doxa.disputes)
    review = reads(Doxa.review)
    contention = reads(Doxa.contention)
    brief = reads(Doxa.brief)
    authors = reads(Doxa.authors)
    profile = reads(Doxa.profile)
    anchored_to = reads(Doxa.anchored_to)
    read_notes = reads(Doxa.read_notes)
    diff = reads(Doxa.diff)
    diff_memories = reads(Doxa.diff_memories)
    context = reads(Doxa.context)
    has_persona = reads(Doxa.has_persona)
    open_views = reads(Doxa.open_views)
    ping = reads(Doxa.ping)

    learn = writes(Doxa.learn)
    correct = writes(Doxa.correct)
    amend = writes(Doxa.amend)
    learn_many = writes(Doxa.learn_many)
    learn_file = writes(Doxa.learn_file)
    ingest = writes(Doxa.ingest)
    import_files = writes(Doxa.import_files)
    move = writes(Doxa.move)
    forget = writes(Doxa.forget)
    forget_where = writes(Doxa.forget_where)
    verify = writes(Doxa.verify)
    reindex = writes(Doxa.reindex)
    maintain = writes(Doxa.maintain)
    sync = writes(Doxa.sync)
    sync_status = reads(Doxa.sync_status)
    stop_sync = writes(Doxa.stop_sync)
    doctor = writes(Doxa.doctor)
    pin = writes(Doxa.pin)
    unpin = writes(Doxa.unpin)
    refute = writes(Doxa.refute)
    restore = writes(Doxa.restore)
    confirm = writes(Doxa.confirm)
    settle = writes(Doxa.settle)
    supersede = writes(Doxa.supersede)
    undo = writes(Doxa.undo)
    audit = writes(Doxa.audit)
    add = writes(Doxa.add)
    note = writes(Doxa.note)
    sleep = writes(Doxa.sleep)
    erase_user = writes(Doxa.erase_user)
    export_user = writes(Doxa.export_user)

    wake = starts_session(Doxa.wake)
    start_session = starts_session(Doxa.start_session)

    as_agent = makes_handle(Doxa.as_agent)
    in_checkout = makes_handle(Doxa.in_checkout)
    with_passport = makes_handle(Doxa.with_passport)
    for_user = makes_handle(Doxa.for_user)
    for_persona = makes_handle(Doxa.for_persona)
    in_session = makes_handle(Doxa.in_session)

    approvals = group(groups.AsyncApprovals)
    archives = group(groups.AsyncArchives)
    capture = group(groups.AsyncCapture)
    constitution = group(groups.AsyncConstitution)
    crisis = group(groups.AsyncCrisis)
    dispatches = group(groups.AsyncDispatches)
    entries = group(groups.AsyncEntries)
    imports = group(groups.AsyncImports)
    keys = group(groups.AsyncKeys)
    ledger = group(groups.AsyncIntegrity)
    memoric = group(groups.AsyncMemoric)
    observations = group(groups.AsyncObservations)
    overview = group(groups.AsyncOverview)
    passports = group(groups.AsyncPassports)
    quarantine = group(groups.AsyncQuarantine)
    sessions = group(groups.AsyncLineage)
    spaces = group(groups.AsyncSpaces)
    team = group(groups.AsyncTeam)

    caller: Value[Caller] = value()
    home: Value[Path] = value()
    persona: Value[str] = value()
    session: Value[str | None] = value()
    settings: Value[Settings] = value()
    stale: Value[Stale | None] = value()

    @property
    def notices(self) -> list[str]:
        """What the user should be told about opening the store."""
        plain: Doxa = self._plain()
        return plain.notices

    @arguments_of(Doxa.observer)
    def observer(self, *args: Any, **kwargs: Any) -> groups.AsyncObserver:
        """Return an observer of a host's messages."""
        return self._derived(groups.AsyncObserver, lambda plain: plain.observer(*args, **kwargs))

    async def close(self) -> None:
        """Wait for the calls under way, and close the store. On a handle it does nothing."""

        def finish() -> None:
            self._threads.finish()
            self._closed = True
            if self._plain.made:
                self._plain.made.close()

        if self._owns_store:
            await asyncio.to_thread(finish)

    async def __aenter__(self) -> Self:
        await self._threads.read(self._plain)
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()
