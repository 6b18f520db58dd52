"""Check a whole ledger, and name the first position that is bad."""

from doxa.core.errors import IntegrityError, KeyringError
from doxa.core.records.verification import Verification
from doxa.ledger import chain, merkle
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import Record
from doxa.ledger.reader import Reader


def verify(
    ledger: Ledger, *, keyed: bool, anchor: bool = True, others: bool = False
) -> Verification:
    """Check the hashes, links, signatures and erasures, which needs no key.

    With `keyed` every event that can be is opened too, and held to its signer's rights. That
    exposes a chain that someone else has rebuilt or extended. With `anchor` the ledger must also
    reach the checkpoint. With `others` it may be wholly someone else's, as in a shared database.
    """
    walk = _Walk(ledger, keyed)
    try:
        mismatch = ledger.against_checkpoint() if anchor else None
    except IntegrityError:
        mismatch = None  # the walk meets the same damage, and says where
    problems = walk.run() + ([mismatch] if mismatch else [])
    try:
        if walk.reader and not others:
            walk.reader.check_admitted()
    except KeyringError as error:
        problems.append((1, str(error).rstrip(".")))
    anchored = ledger.checkpoint.read() is not None
    if not problems:
        return Verification(True, len(walk.leaves), anchored, merkle.root(walk.leaves).hex())
    position, problem = min(problems, key=lambda found: found[0])
    if mismatch and mismatch[1] != problem:
        problem += f"; also, {mismatch[1]}"
    return Verification(False, len(walk.leaves), anchored, None, position, problem)


class _Walk:
    def __init__(self, ledger: Ledger, keyed: bool) -> None:
        self.leaves: list[bytes] = []
        self._ledger = ledger
        self._unexplained: set[int] = set()  # content is gone, and no forget has named it yet
        self._problems: list[tuple[int, str]] = []
        self.reader = Reader(ledger) if keyed else None

    def run(self) -> list[tuple[int, str]]:
        """Go on past a bad event: a later forget may explain a gap before it."""
        position, previous = 1, chain.genesis(self._ledger.name)
        try:
            for record in self._ledger.records():
                try:
                    self._check(record, position, previous)
                except chain.BadEventError as bad:
                    self._problems.append((min(bad.position, position), bad.problem))
                position, previous = record.position + 1, record.hash
            self._ledger.backend.head()  # which every call needs, and which reads the other tables
        except IntegrityError as unreadable:
            return [*self._problems, (position, str(unreadable).rstrip("."))]
        gone = "its content is gone, and no forget event rightly names it"
        return self._problems + [(place, gone) for place in self._unexplained]

    def _check(self, record: Record, position: int, previous: str) -> None:
        self.leaves.append(bytes.fromhex(chain.digest(record.header)))
        header = chain.read_header(record)
        if header.content and record.content is None:
            self._unexplained.add(record.position)
        erases = header.erases
        try:
            chain.check_link(header, position, previous)
            entry = self.reader and self.reader.take(record, header)
            erases = entry.erases if entry else erases
            # What opens has been checked by its seal or by the reader.
            if not (entry and entry.event) and not chain.is_signed(header):
                raise chain.BadEventError(position, "its signature does not hold")
        except KeyringError as error:
            raise chain.BadEventError(position, str(error).rstrip(".")) from None
        finally:
            self._explain(erases)

    def _explain(self, erased: tuple[int, ...]) -> None:
        for target in erased:
            self._unexplained.discard(target)
            # Read it again: the forget may have come while this walk was under way.
            if any(found.content for found in self._ledger.backend.read(target - 1, 1)):
                self._problems.append((target, "it was forgotten, yet its content is there"))
