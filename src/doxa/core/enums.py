"""The closed vocabularies. Each member compares equal to its text."""

from collections.abc import Iterable
from enum import StrEnum, auto

ANONYMOUS = "(anonymous)"  # the author of what a space has anonymised


class Kind(StrEnum):
    """What sort of memory it is."""

    FACT = auto()
    """How things are."""
    PREFERENCE = auto()
    """What someone likes or wants."""
    RULE = auto()
    """What must or must not be done."""
    INSIGHT = auto()
    """A lesson or an explanation."""
    DECISION = auto()
    """A choice that was made. It ranks above an equally relevant fact."""
    AXIOM = auto()
    """A part of the constitution. An agent's is only a proposal."""
    EVIDENCE = auto()
    """A measurement or a source that backs a claim."""
    EVENT = auto()
    """Something that happened."""
    QUESTION = auto()
    """An open question."""
    REJECTED = auto()
    """An idea that was turned down."""
    TURN = auto()
    """One message of a conversation."""
    NOTE = auto()
    """A note in a session's scratchpad."""
    CONSTITUTION = auto()
    """One version of the constitution's document."""
    ENTRY = auto()
    """A payload that a program wrote."""
    OBSERVATION = auto()
    """A structured record of what happened."""


class Status(StrEnum):
    """Whether a memory is still believed. It is derived from the ledger, and never edited."""

    ACTIVE = auto()
    """It is believed."""
    STAGED = auto()
    """It was captured or proposed, and nobody has confirmed it yet."""
    CONTESTED = auto()
    """A current memory contradicts it, or an agent objects to it."""
    DOUBTED = auto()
    """A premise of it was superseded, outdated or forgotten."""
    SUPERSEDED = auto()
    """Another memory replaced it."""
    REFUTED = auto()
    """It was shown to be false."""
    UNSUPPORTED = auto()
    """Each of its justifications has a refuted premise."""
    EXPIRED = auto()
    """Its time ran out."""
    FORGOTTEN = auto()
    """Its content was erased."""
    QUARANTINED = auto()
    """It came with no classification, and waits for the operator."""


class Outcome(StrEnum):
    """What learning a statement did. Of several, the later here is reported."""

    ADDED = auto()
    """It was stored, and changed no other memory."""
    REINFORCED = auto()
    """It repeats a memory, which gains confidence."""
    OUTDATED = auto()
    """It outdates claims of a memory, which stays."""
    SUPERSEDED = auto()
    """It replaced a memory."""
    CONTESTED = auto()
    """It disputes a memory, and both stay."""


class Role(StrEnum):
    """Whether a caller is the person in charge, or an agent."""

    OPERATOR = auto()
    """The person in charge, whom no agent can overrule."""
    AGENT = auto()
    """Anyone else."""


class Classification(StrEnum):
    """The tiers, from the loosest to the strictest."""

    PUBLIC = auto()
    """Anyone may read it."""
    COMMUNITY = auto()
    """The team may read it."""
    PERSONAL = auto()
    """Only the holder of the personal key may read it."""

    @property
    def rank(self) -> int:
        """Its place in the order. The strictest is the highest."""
        return list(Classification).index(self)

    @staticmethod
    def strictest(tiers: "Iterable[Classification]") -> "Classification":
        """Return the strictest of these tiers."""
        return max(tiers, key=lambda tier: tier.rank)


class Space(StrEnum):
    """A part of the store with its own key and its own policy for sharing and forgetting."""

    PERSONAL = auto()
    """Your own memories. This is the default."""
    COMMUNITY = auto()
    """What a team shares."""
    PUBLIC = auto()
    """What may be published."""
    CRISIS = auto()
    """Runbooks, which can be read even when the store is damaged."""

    @property
    def classification(self) -> Classification:
        """The strictest tier that it holds, and the one stamped by default."""
        return Classification.PERSONAL if self is Space.CRISIS else Classification(self.value)


class Level(StrEnum):
    """An agent's autonomy."""

    A0 = "A0"
    """It cannot read, and each of its changes waits for the operator."""
    A1 = "A1"
    """It reads and writes by itself. This is the default."""
    A2 = "A2"
    """It may also read the spaces' indexes."""

    @classmethod
    def _missing_(cls, value: object) -> "Level | None":
        return cls.__members__.get(str(value).upper())


class Capability(StrEnum):
    """One thing that a passport can allow."""

    READ = auto()
    """Search, list and get memories."""
    WRITE = auto()
    """Store and revise memories."""
    INDEX = auto()
    """Read a space's counts and tags."""
    CACHE = auto()
    """Read entries through `Entries.cached`."""
    PROMOTE = auto()
    """Ask to copy a memory into another space."""
    FORGET = auto()
    """Erase memories, or ask to."""
    DECLASSIFY = auto()
    """Ask to lower a memory's tier."""


class Surface(StrEnum):
    """A way out of the store."""

    DATABASE = auto()
    """A PostgreSQL server."""
    ARCHIVE = auto()
    """An archivist's folder or bucket."""
    EXPORT = auto()
    """A file written by `export`."""
    PUBLISH = auto()
    """A file written by `publish`."""
    SYNC = auto()
    """The location that your own machines share."""


class Ending(StrEnum):
    """How a passport, a request or the like came to an end."""

    APPROVED = auto()
    REJECTED = auto()
    REVOKED = auto()
    REPLACED = auto()
    USED = auto()
    FINISHED = auto()


class Encoding(StrEnum):
    """The form of an entry's payload."""

    JSON = "plaintext-json"
    """Plain JSON, whose text `recall` finds."""
    SEALED_JSON = "sealed-json-v1"
    """JSON that the caller has encrypted."""
    SEALED_BYTES = "sealed-bytes-v1"
    """Bytes that the caller has encrypted."""


class Relation(StrEnum):
    """How one memory stands to another."""

    DEPENDS_ON = auto()
    """It rests on the other."""
    REFINES = auto()
    """It narrows the other."""
    SUPPORTS = auto()
    """It backs the other."""
    CONTRADICTS = auto()
    """It disputes the other."""
    ANSWERS = auto()
    """It answers the other, which is a question."""
    SUPERSEDES = auto()
    """It replaces the other."""
    FORMED_FROM = auto()
    """It was found in the other, which is a note or a turn."""
    REINFORCES = auto()
    """It repeats the other."""
    SHADOWS = auto()
    """A narrower memory overrides a wider one, in its own scope."""
    COMPATIBLE = auto()
    """Both are true, whatever the judge finds."""
    REVIVES = auto()
    """It says again what someone else refuted."""
    PROMOTED_TO = auto()
    """The other is its copy in another space."""
    OUTDATES = auto()
    """It makes one claim of the other untrue. The link names that claim."""

    # The rest are marks: links from a memory to itself.
    OUTRIGHT = auto()
    """It also stands without premises."""
    REFUTED = auto()
    """It was shown to be false."""
    OBJECTED = auto()
    """An agent would refute it, and may not."""
    UNJUDGED = auto()
    """It waits for the audit."""
    JUDGED = auto()
    """It was stored without the trained judge, which has seen it since."""
    STAGED = auto()
    """It is a trace, which is not yet durable."""
    PROPOSED = auto()
    """An agent's axiom, which is staged until the operator adopts it."""
    EXPIRED = auto()
    """Its time ran out."""
    KEPT = auto()
    """Its expiry no longer applies."""
    RETIRED = auto()
    """The file that it came from has stopped saying it."""
    PINNED = auto()
    """Every wake and every profile shows it."""
    ANCHORED = auto()
    """It was confirmed in a checkout, whose branch and anchors it has from then on."""
    QUARANTINED = auto()
    """It waits for the operator to accept it."""
    FORGOTTEN = auto()
    """Its content was erased."""
    UNFORMED = auto()
    """It is a turn that has yet to be read for facts."""


class Act(StrEnum):
    """What was done, in one step of a memory's history."""

    LEARN = auto()
    """A memory was stored."""
    PIN = auto()
    """It was pinned into `wake`."""
    UNPIN = auto()
    """Its pin was taken out."""
    REFUTE = auto()
    """It was marked false."""
    RESTORE = auto()
    """An earlier act was undone."""
    CONFIRM = auto()
    """Someone said that it still holds."""
    SETTLE = auto()
    """A dispute was decided."""
    AUDIT = auto()
    """The judge looked at it again."""
    MOVE = auto()
    """It changed project."""
    FORGET = auto()
    """Its content was erased."""
    GRADUATE = auto()
    """A trace became durable."""
    EXPIRE = auto()
    """Its time ran out."""
    PROMOTE = auto()
    """It was copied into another space."""
    ACCEPT = auto()
    """The operator let it in."""
    LINK = auto()
    """Links were added or removed."""
    RETIRE = auto()
    """Its file stopped saying it."""
    UNDO = auto()
    """Its import, or a decision about it, was undone."""
    FORM = auto()
    """It was read for facts."""
    SYNC = auto()
    """What two machines had done apart was reconciled."""


class Phase(StrEnum):
    """What happens to a session after it has started."""

    WOKE = auto()
    ENDED = auto()
    DISTILLED = auto()


class Delta(StrEnum):
    """How a memory differs between two times."""

    ADDED = "ADDED"
    """It is new."""
    SUPERSEDED = "SUPERSEDED"
    """It was replaced."""
    REFUTED = "REFUTED"
    """It was shown to be false."""
    DECAYED = "DECAYED"
    """It expired."""
    MODIFIED = "MODIFIED"
    """Its confidence, its links, its marks or another status changed."""


class Reason(StrEnum):
    """Why a link was made. Stored as this code, since a quotation could not be forgotten."""

    STATED = auto()
    KEY = auto()
    IDENTICAL = auto()
    REWORDED = auto()
    NEGATION = auto()
    OPPOSITE = auto()
    VALUE = auto()
    HOLDER = auto()
    CHANGE = auto()
    EDIT = auto()
    STANCE = auto()
    GUESS = auto()
    """Made without the stance model, which the audit will ask."""
    APPEAL = auto()
    AMENDED = auto()


DECLARED = frozenset({Reason.STATED, Reason.KEY, Reason.APPEAL, Reason.AMENDED})
"""The reasons of links that somebody asked for. The rest are the judge's."""

RECALLED = frozenset({Status.ACTIVE, Status.STAGED, Status.CONTESTED, Status.DOUBTED})
"""The statuses that recall and listing show."""

UNLISTED = frozenset({Kind.NOTE, Kind.CONSTITUTION, Kind.OBSERVATION})
"""Stored and forgotten as memories are, but never recalled or listed."""

VERBATIM = frozenset({Kind.TURN, Kind.ENTRY})
"""Recalled as they were given, and never merged or replaced."""

CLAIMS = frozenset({Kind.FACT, Kind.PREFERENCE, Kind.RULE, Kind.INSIGHT, Kind.DECISION, Kind.AXIOM})
"""The kinds that say how things are. The others are records, which one claim cannot replace."""
