"""The closed vocabularies. Each member compares equal to its text."""

from collections.abc import Iterable
from enum import StrEnum, auto

ANONYMOUS = "(anonymous)"  # the author of what a space has anonymised


class Kind(StrEnum):
    FACT = auto()
    PREFERENCE = auto()
    RULE = auto()
    INSIGHT = auto()
    DECISION = auto()
    AXIOM = auto()
    EVIDENCE = auto()
    EVENT = auto()
    QUESTION = auto()
    REJECTED = auto()
    TURN = auto()
    NOTE = auto()
    CONSTITUTION = auto()
    ENTRY = auto()
    OBSERVATION = auto()


class Status(StrEnum):
    ACTIVE = auto()
    STAGED = auto()
    CONTESTED = auto()
    DOUBTED = auto()
    SUPERSEDED = auto()
    REFUTED = auto()
    UNSUPPORTED = auto()
    EXPIRED = auto()
    FORGOTTEN = auto()
    QUARANTINED = auto()


class Outcome(StrEnum):
    ADDED = auto()
    REINFORCED = auto()
    OUTDATED = auto()
    """It outdates claims of a memory, which stays."""
    SUPERSEDED = auto()
    CONTESTED = auto()


class Role(StrEnum):
    OPERATOR = auto()
    AGENT = auto()


class Classification(StrEnum):
    """The tiers, from the loosest to the strictest."""

    PUBLIC = auto()
    COMMUNITY = auto()
    PERSONAL = auto()

    @property
    def rank(self) -> int:
        return list(Classification).index(self)

    @staticmethod
    def strictest(tiers: "Iterable[Classification]") -> "Classification":
        return max(tiers, key=lambda tier: tier.rank)


class Space(StrEnum):
    PERSONAL = auto()
    COMMUNITY = auto()
    PUBLIC = auto()
    CRISIS = auto()

    @property
    def classification(self) -> Classification:
        """The strictest tier that it holds, and the one stamped by default."""
        return Classification.PERSONAL if self is Space.CRISIS else Classification(self.value)


class Level(StrEnum):
    """An agent's autonomy."""

    A0 = "A0"
    A1 = "A1"
    A2 = "A2"

    @classmethod
    def _missing_(cls, value: object) -> "Level | None":
        return cls.__members__.get(str(value).upper())


class Capability(StrEnum):
    READ = auto()
    WRITE = auto()
    INDEX = auto()
    CACHE = auto()
    PROMOTE = auto()
    FORGET = auto()
    DECLASSIFY = auto()


class Surface(StrEnum):
    """A way out of the store."""

    DATABASE = auto()
    ARCHIVE = auto()
    EXPORT = auto()
    PUBLISH = auto()


class Ending(StrEnum):
    """How a passport, a request or the like came to an end."""

    APPROVED = auto()
    REJECTED = auto()
    REVOKED = auto()
    REPLACED = auto()
    USED = auto()
    FINISHED = auto()


class Encoding(StrEnum):
    """Of an entry's payload. What is sealed was sealed by the caller."""

    JSON = "plaintext-json"
    SEALED_JSON = "sealed-json-v1"
    SEALED_BYTES = "sealed-bytes-v1"


class Relation(StrEnum):
    """How one memory stands to another."""

    DEPENDS_ON = auto()
    REFINES = auto()
    SUPPORTS = auto()
    CONTRADICTS = auto()
    ANSWERS = auto()
    SUPERSEDES = auto()
    FORMED_FROM = auto()
    REINFORCES = auto()
    SHADOWS = auto()
    """A narrower memory overrides a wider one, in its own scope."""
    COMPATIBLE = auto()
    REVIVES = auto()
    """It says again what someone else refuted."""
    PROMOTED_TO = auto()
    OUTDATES = auto()
    """It makes one claim of the other untrue. The link names that claim."""

    # The rest are marks: links from a memory to itself.
    OUTRIGHT = auto()
    """It also stands without premises."""
    REFUTED = auto()
    OBJECTED = auto()
    """An agent would refute it, and may not."""
    UNJUDGED = auto()
    JUDGED = auto()
    """It was stored without the trained judge, which has seen it since."""
    STAGED = auto()
    PROPOSED = auto()
    """An agent's axiom, which is staged until the operator adopts it."""
    EXPIRED = auto()
    KEPT = auto()
    """Its expiry no longer applies."""
    RETIRED = auto()
    """The file that it came from has stopped saying it."""
    QUARANTINED = auto()
    FORGOTTEN = auto()


class Act(StrEnum):
    LEARN = auto()
    REFUTE = auto()
    RESTORE = auto()
    CONFIRM = auto()
    SETTLE = auto()
    AUDIT = auto()
    MOVE = auto()
    FORGET = auto()
    GRADUATE = auto()
    EXPIRE = auto()
    PROMOTE = auto()
    ACCEPT = auto()
    LINK = auto()
    RETIRE = auto()
    UNDO = auto()


class Phase(StrEnum):
    """What happens to a session after it has started."""

    WOKE = auto()
    ENDED = auto()
    DISTILLED = auto()


class Delta(StrEnum):
    """How a memory differs between two times."""

    ADDED = "ADDED"
    SUPERSEDED = "SUPERSEDED"
    REFUTED = "REFUTED"
    DECAYED = "DECAYED"
    MODIFIED = "MODIFIED"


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
"""Recalled as they were given, and never judged."""

CLAIMS = frozenset({Kind.FACT, Kind.PREFERENCE, Kind.RULE, Kind.INSIGHT, Kind.DECISION, Kind.AXIOM})
"""The kinds that say how things are. The others are records, which one claim cannot replace."""
