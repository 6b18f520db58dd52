"""The verb `sync`: take in what the other machines wrote, settle it, and send what is new here."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import partial

from doxa.core.enums import Role
from doxa.core.errors import DoxaError, InputError, StorageError
from doxa.core.progress import Report
from doxa.core.records.memory import Caller
from doxa.core.records.sync import Synced
from doxa.engine.context import Context
from doxa.engine.sync_setup import SyncSetup, read_setup
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import Head
from doxa.sharing.archive_storage import address, shown
from doxa.sync import projects, setup, transfer
from doxa.sync.exchange import Exchange, Outbox
from doxa.sync.location import Location, LocationError
from doxa.sync.rules.outgoing import spaces_sent
from doxa.sync.rules.records import Bundle, EventRecord, Record
from doxa.sync.state import Cursor, State, StateDamagedError
from doxa.sync.status import described

NOTICES_KEPT = 10  # for `doxa sync --status`, since nobody sees an automatic sync


def sync(context: Context, location: object, report: Report) -> Synced:
    """With no `location`, through the one that is remembered."""
    url, store = None if location is None else address(location), context.store
    if url is None and not (store.syncs or store.server):
        raise InputError("This store has no sync location yet. Run `doxa sync LOCATION`.")
    operator = Caller(Role.OPERATOR.value, Role.OPERATOR)
    here = replace(context, caller=operator, session=None).unguarded()
    context = replace(here, checkout=None)
    with setup.locked(store), setup.opened_state(context) as state:
        store.check_in_place()
        setup.claim(store, state)
        chosen = read_setup(store) if url is None else setup.join(store, state, url)
        if chosen is None:
            raise InputError("Sync has just been switched off.")
        run = _Run(context, state, report)
        with _noting_failure(state):
            run.through(chosen, may_be_new=url is not None)
        with state.changing() as facts:
            facts.synced_at, facts.error = context.now(), None
            facts.waiting, facts.problems = run.waiting, list(run.problems.values())
        advice = projects.other_names(here) if run.received else []
        status = described(context, state, chosen, [*run.notices, *advice])
        return Synced(**vars(status), sent=run.sent, received=run.received, judged=run.judged)


@contextmanager
def _noting_failure(state: State) -> Iterator[None]:
    try:
        yield
    except DoxaError as error:
        with state.changing() as facts:
            facts.error = str(error)
        raise


class _Run:
    """One sync. Each step can be cut off anywhere, and is finished by the next."""

    def __init__(self, context: Context, state: State, report: Report) -> None:
        self.sent = self.received = self.judged = self.waiting = 0
        self.notices: list[str] = []
        self.problems: dict[str, str] = {}
        """By what was passed over: a persona's folder, or files of the location."""
        self._context, self._state, self._report = context, state, report
        self._to_judge: dict[str, list[int]] = {}

    def through(self, chosen: SyncSetup, *, may_be_new: bool) -> None:
        location = Location(chosen.location)
        exchange = Exchange(self._context, self._state, location, chosen.keys(self._context.store))
        # An empty prefix of a bucket is as absent as a stick that is not plugged in.
        if (listing := location.files()) is None and not may_be_new:
            raise StorageError(
                f"{shown(chosen.location)} is not there. If it is gone for good, "
                "`doxa sync LOCATION` fills it again."
            )
        self._notice_changes()
        self._receive(exchange, exchange.fetch(listing or {}))
        if unread := exchange.out_of_reach:
            more = f" Nor could {len(unread) - 1:,} more." if len(unread) > 1 else ""
            self.problems[chosen.location] = unread[0] + more
        self._send(exchange)
        exchange.purge()
        for name, rows in self._to_judge.items():
            with self._sparing_the_rest(self._folder(name)), self._persona(name) as context:
                self._judge(context, rows)
        if self._to_judge:
            self._send(exchange)
        exchange.give_sign_of_life()
        exchange.merge()

    def _notice_changes(self) -> None:
        """A space that may now travel, or a ledger that a restore has put back."""
        state = self._state
        if (spaces := list(map(str, spaces_sent(self._context.settings)))) != state.facts().spaces:
            with state.changing() as facts:
                facts.spaces = spaces
                state.send_again()
        for folder, cursor in state.cursors().items():
            with self._sparing_the_rest(folder), self._ledger(folder) as ledger:
                if ledger.hash_at(cursor.position) != cursor.hash:
                    state.receive_again(folder)

    def _receive(self, exchange: Exchange, bundles: dict[str, Bundle]) -> None:
        records, machine = defaultdict[str, list[Record]](list), self._state.facts().machine
        for bundle in bundles.values():
            for persona in bundle.records:
                records[persona] += bundle.as_sent_to(machine, persona)
        advance, waiting = self._progress(records), dict[str, set[str]]()
        for persona, held in records.items():
            with self._sparing_the_rest(self._folder(persona)), self._persona(persona) as context:
                held = exchange.without_forgotten(persona, held)
                count, waiting[persona] = transfer.receive(context, held, advance)
                self.received += count
                self._meet(context)
                ids = {each.id for each in held if isinstance(each, EventRecord)}
                self.waiting += len(ids & waiting[persona])

        def is_applied(bundle: Bundle) -> bool:
            return all(
                self._folder(persona) not in self.problems
                and waiting[persona].isdisjoint(each.id for each in held)
                for persona, held in bundle.records.items()
            )

        self._state.note_applied({name: each for name, each in bundles.items() if is_applied(each)})

    def _meet(self, context: Context) -> Head:
        """Returns a head up to which all that has arrived is settled."""
        from doxa.sync.meet import meet  # slow to import, and not needed without news

        folder = self._folder(context.persona.name)
        cursor = self._state.cursor(folder)
        rows, notices = meet(context, cursor.position)
        if rows:
            self._to_judge[context.persona.name] = rows
        if notices:
            self.notices += notices
            with self._state.changing() as facts:
                facts.notices = list(dict.fromkeys([*facts.notices, *notices]))[-NOTICES_KEPT:]
        with context.persona.ledger() as ledger:
            head = ledger.backend.head()
        self._state.advance(folder, cursor._replace(position=head.position, hash=head.hash))
        return head

    def _judge(self, context: Context, rows: list[int]) -> None:
        from doxa.sync.meet import judge

        count, notices = judge(context, rows, self._report)
        self.judged += count
        self.notices += notices

    def _send(self, exchange: Exchange) -> None:
        store, patience = self._context.store, self._context.settings.lock_timeout
        cursors, reached = self._state.cursors(), dict[str, Cursor]()
        with exchange.outbox() as outbox:
            for folder in (each for each in store.folders() if each.name not in self.problems):
                cursor = cursors.get(folder.name, Cursor())
                with self._sparing_the_rest(folder.name):
                    with self._ledger(folder.name) as ledger:
                        head = ledger.backend.head()
                    is_behind = (head.position, head.vector_serial) != cursor[2:]
                    if is_behind and (name := store.persona_in(folder, patience)):
                        with self._persona(name) as context:
                            reached[folder.name] = self._send_persona(context, cursor, outbox)
        self.sent += outbox.events
        with self._state.changing():
            for name, cursor in reached.items():
                self._state.advance(name, cursor)

    def _send_persona(self, context: Context, cursor: Cursor, outbox: Outbox) -> Cursor:
        name, head = context.persona.name, self._meet(context)
        spaces, held = spaces_sent(context.settings), partial(self._state.held, name)
        for records in transfer.since(context, cursor, head, spaces, held):
            outbox.add(name, records)
            if cursor.sent + transfer.BATCH < head.position:
                self._report(min(cursor.sent + outbox.events, head.position), head.position)
        return Cursor(head.position, head.hash, head.position, head.vector_serial)

    @contextmanager
    def _persona(self, name: str) -> Iterator[Context]:
        context = self._context.in_persona(name)
        with context.persona.as_writer():
            if context.read(lambda view: view.team.roster.key):
                raise InputError("It is a team's, and a team shares through PostgreSQL.")
            yield context

    def _folder(self, persona: str) -> str:
        return self._context.store.folder(persona).name

    def _ledger(self, folder: str) -> AbstractContextManager[Ledger]:
        """Without its view, which only a persona with news needs."""
        store, patience = self._context.store, self._context.settings.lock_timeout
        return closing(store.ledger(store.home / "personas" / folder, patience, create=False))

    @contextmanager
    def _sparing_the_rest(self, folder: str) -> Iterator[None]:
        """A persona that fails is named, and costs the others nothing."""
        try:
            yield
        except (StateDamagedError, LocationError):
            raise
        except DoxaError as error:
            self.problems[folder] = f"The persona in personas/{folder} was not synced. {error}"

    def _progress(self, records: dict[str, list[Record]]) -> Callable[[int], None]:
        total, done = sum(isinstance(e, EventRecord) for held in records.values() for e in held), 0

        def advance(count: int) -> None:
            nonlocal done
            self._report(done := done + count, total)

        return advance
