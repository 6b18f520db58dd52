"""The closed vocabularies. Each member compares equal to its text."""

from enum import StrEnum, auto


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


class Outcome(StrEnum):
    ADDED = auto()
    REINFORCED = auto()
    SUPERSEDED = auto()
    CONTESTED = auto()


class Role(StrEnum):
    OPERATOR = auto()
    AGENT = auto()


class Classification(StrEnum):
    PUBLIC = auto()
    COMMUNITY = auto()
    PERSONAL = auto()


class Space(StrEnum):
    PERSONAL = auto()
    COMMUNITY = auto()
    PUBLIC = auto()
    CRISIS = auto()

    @property
    def classification(self) -> Classification:
        """The tier stamped on what is written to this space."""
        return Classification.PERSONAL if self is Space.CRISIS else Classification(self.value)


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

    # The rest are marks: links from a memory to itself.
    OUTRIGHT = auto()
    """It also stands without premises."""
    REFUTED = auto()
    OBJECTED = auto()
    """An agent would refute it, and may not."""
    UNJUDGED = auto()
    STAGED = auto()
    PROPOSED = auto()
    """An agent's axiom, which is staged until the operator adopts it."""
    EXPIRED = auto()
    KEPT = auto()
    """Its expiry no longer applies."""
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


RECALLED = frozenset({Status.ACTIVE, Status.STAGED, Status.CONTESTED, Status.DOUBTED})
"""The statuses that recall and listing show."""

UNLISTED = frozenset({Kind.NOTE, Kind.CONSTITUTION})
"""Stored and forgotten as memories are, but never recalled or listed."""

CLAIMS = frozenset({Kind.FACT, Kind.PREFERENCE, Kind.RULE, Kind.INSIGHT, Kind.DECISION, Kind.AXIOM})
"""The kinds that say how things are. The others are records, which one claim cannot replace."""
