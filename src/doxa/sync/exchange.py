"""Read, write and tidy the location's files, and keep the state in step with them."""

import platform
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import msgspec

from doxa.engine import user_names
from doxa.engine.context import Context
from doxa.ledger.keys import Key
from doxa.sharing.archive_storage import LARGEST
from doxa.sync import envelope
from doxa.sync.envelope import Problem, UnreadableError
from doxa.sync.location import ENDING, Listed, Location, LocationError
from doxa.sync.rules import merging
from doxa.sync.rules.records import Bundle, EventRecord, Record, Writer, as_relayed, without_content
from doxa.sync.state import File, State, key_of

SIGN_OF_LIFE = timedelta(days=1)  # after which a machine with no news writes an empty file


class Exchange:
    """For one sync. `family` is every generation of the location's key, oldest first."""

    def __init__(
        self, context: Context, state: State, location: Location, family: Sequence[Key]
    ) -> None:
        self.state = state
        self.out_of_reach: list[str] = []
        """Why some files could not be read this time, as when a tool has yet to download one."""
        self._context, self._location, self._family = context, location, family

    def fetch(self, listing: dict[str, Listed]) -> dict[str, Bundle]:
        """Read the files that are new, changed or not wholly applied. Returns them by name."""
        state, known, bundles = self.state, self.state.files(), {}
        for name, listed in listing.items():
            file = known.get(name)
            if file and file.version == listed.version and file.applied and not file.problem:
                continue
            try:
                if bundle := self._read(name, listed, doubted=bool(file and file.problem)):
                    self._take_in(name, listed, bundle, file)
                    bundles[name] = bundle
            except LocationError as error:
                self.out_of_reach.append(f"{name} could not be read. {error}")
            except UnreadableError as error:
                if file and not file.problem:
                    state.replace_lost(file)
                state.note_problem(name, listed, error.problem.name)
        self._tidy(listing, bundles.keys() - known.keys())
        return bundles

    def _tidy(self, listing: dict[str, Listed], new: set[str]) -> None:
        state, files = self.state, self.state.files().values()
        # A file that has gone may have been purged into one that this machine cannot read yet.
        ahead = Problem.LATER_KEY.name, Problem.NEWER.name
        blind = any(file.problem in ahead for file in files if file.name in listing)
        for file in files:
            if file.name not in listing and (file.problem or not blind):
                state.drop(file)
        for file in state.files().values():
            # Its own leavings: merged at an earlier sync, half written, doubled or put back.
            back = file.name in new and not state.is_needed(file)
            if file.own and (file.merged or file.problem or back):
                self._delete(file)

    @contextmanager
    def outbox(self, leaving: Sequence[File] = ()) -> Iterator["Outbox"]:
        """What is added in the block is written, unless a file that is not `leaving` has it."""
        outbox = Outbox(self, leaving)
        yield outbox
        outbox.flush()

    def without_forgotten(self, persona: str, records: Iterable[Record]) -> list[Record]:
        keyed = [(key_of(persona, each.content_name), each) for each in records]
        erased = self.state.erased(key for key, _ in keyed)
        left = (without_content(each) if key in erased else each for key, each in keyed)
        return [each for each in left if each]

    def purge(self) -> None:
        """Replace each file that holds forgotten content, whoever wrote it."""
        doomed = [file for file in self.state.files().values() if file.tainted]
        self._rewrite(doomed)
        for file in doomed:
            self._delete(file)

    def merge(self) -> None:
        """The merged files stay until the next sync, so that their successor travels first."""
        own = {name: file for name, file in self.state.files().items() if file.own}
        names = merging.to_merge({n: file.size for n, file in own.items() if not file.merged})
        if names:
            self._rewrite([own[name] for name in names])
            self.state.mark("merged", names)

    def give_sign_of_life(self) -> None:
        machine, now = self.state.facts().machine, self._context.now()
        last = [time for name, _, time in self.state.machines() if name == machine]
        present = any(file.own and not file.merged for file in self.state.files().values())
        if not (present and last and abs(now - last[0]) < SIGN_OF_LIFE):
            self.write({})

    def write(self, records: dict[str, list[Record]], *, applied: bool = True) -> None:
        """`applied`: the ledgers hold all of these."""
        context, state = self._context, self.state
        machine = state.facts().machine
        name, users = f"{machine}-{secrets.token_hex(8)}{ENDING}", user_names.secrets(context.store)
        writer = Writer(machine, platform.node(), context.now(), state.reserve(name), users)
        bundle = Bundle(name, writer, records, {each: state.heard(each) for each in records})
        listed = self._location.write(name, envelope.sealed(bundle, self._family[-1]))
        self._note(name, listed, bundle)
        state.mark("applied", [name] if applied else [])

    def _read(self, name: str, listed: Listed, *, doubted: bool = False) -> Bundle | None:
        """None if it has gone. One that was unreadable before must show a good start."""
        if doubted or listed.size > LARGEST:
            start = self._location.read(name, min(listed.size, envelope.HEAD))
            envelope.key_for(start or b"", listed.size, self._family)
        data = self._location.read(name, listed.size)
        return None if data is None else envelope.opened(data, self._family)

    def _take_in(self, name: str, listed: Listed, bundle: Bundle, before: File | None) -> None:
        state = self.state
        if bundle.writer.machine == state.facts().machine and not state.wrote(bundle.name):
            with state.changing() as facts:  # a clone of this machine's disk wrote it
                state.disown(facts)
        user_names.adopt(self._context.store, bundle.writer.users)
        if not before or before.problem or before.version != listed.version:
            if before and bundle.name != name:  # another file may have been put in its place
                state.drop(before)
            self._note(name, listed, bundle)

    def _note(self, name: str, listed: Listed, bundle: Bundle) -> None:
        folders = [self._context.store.folder(persona).name for persona in bundle.records]
        self.state.note(name, listed, bundle, folders)

    def _rewrite(self, files: Sequence[File]) -> None:
        """From the files and not from the ledgers, which lack the records that wait."""
        leaving = [*files, *(file for file in self.state.files().values() if file.merged)]
        with self.outbox(leaving) as outbox:
            for file in files:
                try:
                    bundle = self._read(file.name, Listed(file.size, file.version))
                except UnreadableError:
                    continue  # `State.drop` has its records sent again
                for persona, records in bundle.records.items() if bundle else ():
                    outbox.add(persona, records if file.own else map(as_relayed, records))

    def _delete(self, file: File) -> None:
        self._location.delete(file.name)
        self.state.drop(file)


class Outbox:
    """Gathers records, and writes a file whenever it has enough for one."""

    def __init__(self, exchange: Exchange, leaving: Sequence[File]) -> None:
        self.events = 0
        self._exchange, self._leaving = exchange, leaving
        self._records: dict[str, dict[str, Record]] = defaultdict(dict)
        self._size = 0

    def add(self, persona: str, records: Iterable[Record]) -> None:
        left = self._exchange.without_forgotten(persona, records)
        held = self._exchange.state.held(persona, (each.id for each in left), self._leaving)
        for record in (each for each in left if each.id not in held):
            self._records[persona][record.id] = record
            self.events += isinstance(record, EventRecord)
            self._size += len(msgspec.json.encode(record))
            if self._size >= merging.FULL:
                self.flush()

    def flush(self) -> None:
        if self._records:
            records = {persona: list(held.values()) for persona, held in self._records.items()}
            self._exchange.write(records, applied=all(file.applied for file in self._leaving))
        self._records.clear()
        self._size = 0
