"""The closed vocabularies. Each member compares equal to its lower-case name."""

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


RECALLED = frozenset({Status.ACTIVE, Status.STAGED, Status.CONTESTED, Status.DOUBTED})
"""The statuses that recall and listing show."""
