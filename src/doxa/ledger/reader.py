"""Read a ledger in order, as one keyring sees it: what to apply, to pass over, and to report."""

from typing import TYPE_CHECKING, NamedTuple

from doxa.core.enums import Classification
from doxa.core.errors import KeyringError, VersionError
from doxa.core.events import Event
from doxa.ledger import chain
from doxa.ledger.chain import Header
from doxa.ledger.port import PAGE, Record
from doxa.ledger.team import FOUNDER, JOINED, Roster

if TYPE_CHECKING:
    from doxa.ledger.ledger import Ledger


class LedgerEntry(NamedTuple):
    position: int
    hash: str
    id: str
    event: Event | None
    """None if it is ignored, or not for this keyring."""
    erases: tuple[int, ...] = ()
    """What it rightly erases, even if it cannot be read."""
    member: str | None = None
    """Who signed it, if that was someone else."""
    objection: str | None = None
    """Why it is ignored."""


class Reader:
    """It keeps the `roster` up to date with what it has read."""

    def __init__(self, ledger: "Ledger", roster: Roster | None = None) -> None:
        self.roster = Roster() if roster is None else roster
        self._ledger = ledger
        own = ledger.own_keys()
        self._keys, self._signers = {key.id for key in own}, {key.signer for key in own}

    def check_admitted(self) -> None:
        """Raise if what has been read is someone else's, and no team's that this keyring is in."""
        if not (self.roster.founder in (None, *self._signers) or self.roster.names):
            raise KeyringError(
                "This persona was written under another key. Import that key. Or, to share it as a "
                "team, its founder runs `doxa team join NAME` and gives you the community key."
            )

    def page(self, after: int, previous: str | None) -> list[LedgerEntry]:
        """The events that follow the one at `after`, whose hash is `previous`. None: the start."""
        previous = previous or chain.genesis(self._ledger.name)
        entries = []
        for position, record in enumerate(self._ledger.backend.read(after, PAGE), after + 1):
            header = chain.read_header(record)
            chain.check_link(header, position, previous)
            entries.append(self.take(record, header))
            previous = record.hash
        return entries

    def take(self, record: Record, header: Header) -> LedgerEntry:
        roster, own = self.roster, header.signer in self._signers
        if header.position == 1:
            roster.founder = header.signer
        alone = roster.key is None and roster.founder in self._signers
        if own and header.key in self._keys:  # the seal itself shows who wrote it
            try:
                opened = self._ledger.open(record, header)
                return LedgerEntry(record.position, record.hash, header.id, opened, header.erases)
            except chain.BadEventError:
                if alone:
                    raise
        if alone and not (own and chain.is_signed(header)):
            raise chain.BadEventError(
                header.position, "it was not signed by this store's keyholder"
            )
        name = roster.names.get(header.signer, FOUNDER if roster.has(header.signer) else "unknown")
        member = None if own else name
        entry = LedgerEntry(record.position, record.hash, header.id, None, (), member)
        objection, event = self._judge(record, header, own=own, checked=alone)
        if objection:
            return entry._replace(objection=objection)
        if event:
            roster.apply(header, event)
        return entry._replace(event=event, erases=header.erases)

    def _judge(
        self, record: Record, header: Header, *, own: bool, checked: bool
    ) -> tuple[str | None, Event | None]:
        roster, private = self.roster, header.audience is Classification.PERSONAL
        matters = own or header.erases or not private
        if matters and not (checked or chain.is_signed(header)):
            return "its signature does not hold", None
        targets = [self._ledger.header(position) for position in header.erases]
        objections = [
            roster.objection_to_header(header),
            *(roster.objection_to_erasing(header, target) for target in targets),
        ]
        if objection := next(filter(None, objections), None):
            return objection, None
        by_founder = header.signer == roster.founder and header.audience is Classification.COMMUNITY
        if by_founder and (roster.key or header.type == JOINED):
            roster.key = header.key
        if private and not own:
            return None, None
        try:
            event = self._ledger.open(record, header)
        except (KeyringError, chain.BadEventError, VersionError) as error:
            if own or (by_founder and not isinstance(error, KeyringError)):
                raise
            if not by_founder:
                return (None if header.key in roster.lacking else "it cannot be opened"), None
            roster.lacking.add(header.key)
            return None, None
        known = [target for target in targets if target]
        return (None if private else roster.objection_to_event(header, event, known)), event
