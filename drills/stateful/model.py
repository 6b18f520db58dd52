"""What the manual says of statuses, as plainly as it can be put. It shares no code with Doxa."""

from dataclasses import dataclass, field
from datetime import datetime

OPERATOR = "operator"
CURRENT = "active", "staged", "contested", "doubted"


@dataclass(eq=False)
class Belief:
    id: str
    text: str
    project: str | None
    authors: set[str]
    kind: str = "fact"
    space: str = "personal"
    key: str | None = None
    tag: str | None = None
    expires: datetime | None = None
    justifications: list[list["Belief"]] = field(default_factory=lambda: [[]])
    refines: list["Belief"] = field(default_factory=list)
    leans_on: list["Belief"] = field(default_factory=list)
    """What it supports or answers."""
    successor: "Belief | None" = None
    rivals: list["Belief"] = field(default_factory=list)
    refuters: set[str] = field(default_factory=set)
    overrides: bool = False
    """It overrides a global memory, or is one that is overridden."""
    repeated: bool = False
    objected: bool = False
    staged: bool = False
    expired: bool = False
    forgotten: bool = False

    def __repr__(self) -> str:
        return f"<{self.text}>"

    @property
    def status(self) -> str:
        if fall := self._fall:
            return fall
        if self.objected or any(rival.current for rival in self.rivals):
            return "contested"
        if not self._justified or not all(each.current for each in self.refines):
            return "doubted"
        return "staged" if self.staged else "active"

    @property
    def current(self) -> bool:
        return not self._fall

    @property
    def latest(self) -> "Belief":
        return self.successor.latest if self.successor else self

    @property
    def bases(self) -> list["Belief"]:
        premises = [premise for each in self.justifications for premise in each]
        return [*premises, *self.refines, *self.leans_on]

    def supported(self, path: tuple["Belief", ...] = ()) -> bool:
        """Some justification has lost no premise. A cycle cannot hold itself up."""
        return not (self.refuters or self in path) and any(
            all(premise.supported((*path, self)) for premise in premises)
            for premises in self.justifications
        )

    def yields_to(self, author: str) -> bool:
        """In a correction that is meant as one."""
        return author == OPERATOR or OPERATOR not in self.authors

    def replace(self, loser: "Belief") -> None:
        self.reconcile(loser)
        loser.successor = self

    def dispute(self, other: "Belief") -> None:
        self.rivals.append(other)
        other.rivals.append(self)

    def reconcile(self, other: "Belief") -> None:
        self.rivals = [each for each in self.rivals if each is not other]
        other.rivals = [each for each in other.rivals if each is not self]

    def confirm(self) -> None:
        """It then rests on its premises' successors."""

        def successors(beliefs: list[Belief]) -> list[Belief]:
            return [b.latest for b in beliefs if b.latest.current and b.latest is not self]

        if not self._justified:
            self.justifications.append(successors(self.justifications[-1]))
        self.refines = successors(self.refines)

    @property
    def _justified(self) -> bool:
        return any(all(each.current for each in premises) for premises in self.justifications)

    @property
    def _fall(self) -> str | None:
        falls = {
            "forgotten": self.forgotten,
            "refuted": self.refuters,
            "superseded": self.successor,
            "expired": self.expired,
            "unsupported": not self.supported(),
        }
        return next((status for status, holds in falls.items() if holds), None)


def take_key(new: Belief, beliefs: list[Belief]) -> None:
    """A slot holds one value. One that is down for now will dispute the new one if it returns."""
    [author] = new.authors
    for old in beliefs:
        if old is not new and not old.successor and _slot(old) == _slot(new):
            if old.current and old.yields_to(author):
                new.replace(old)
            else:
                new.dispute(old)


def lapsed(beliefs: list[Belief], now: datetime) -> list[Belief]:
    """Those whose time is up, unless a current memory depends on them."""
    needed = [p for b in beliefs if b.current for premises in b.justifications for p in premises]
    return [b for b in beliefs if b.current and b.expires and b.expires <= now and b not in needed]


def may_move(belief: Belief, project: str | None, beliefs: list[Belief]) -> bool:
    """A memory may link to its own project and to global memory."""

    def place(each: Belief) -> str | None:
        return project if each is belief else each.project

    return all(
        place(base) in (None, place(each))
        for each in beliefs
        for base in each.bases
        if belief in (each, base) and not (each.forgotten or base.forgotten)
    )


def _slot(belief: Belief) -> tuple[str | None, ...]:
    return belief.key, belief.project, belief.space
