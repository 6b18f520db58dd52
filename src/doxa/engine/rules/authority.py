"""Who may overrule whom. Roles decide this; numeric trust only affects ranking."""

from dataclasses import dataclass

from doxa.core.enums import Role
from doxa.core.records.memory import Caller
from doxa.view.graph import Edge
from doxa.view.index_entry import code
from doxa.view.view import View


@dataclass(frozen=True)
class Authority:
    """Everyone who has stated a memory, and whether the operator is among them."""

    authors: frozenset[str | None]
    operator: bool
    explicit: bool = True
    """Somebody stored it on purpose: it is more than a trace or a proposal."""

    @classmethod
    def of_caller(cls, caller: Caller) -> "Authority":
        return cls(frozenset({caller.name}), caller.role is Role.OPERATOR)

    @classmethod
    def of(cls, view: View, row: int) -> "Authority":
        rows, columns = view.beliefs.wordings(row), view.index.memories
        authors = frozenset(map(view.name, set(columns.author[rows].tolist())))
        meant = ~columns.captured[rows] & ~columns.staged[row]
        operator = meant & (columns.role[rows] == code(Role.OPERATOR))
        return cls(authors, bool(operator.any()), bool(meant.any()))

    @classmethod
    def of_link(cls, view: View, edge: Edge) -> "Authority":
        stamp = view.event(edge.since).structure.stamp
        return cls.of_caller(Caller(stamp.author, stamp.role))

    def outranks(self, other: "Authority", *, tells_of_change: bool) -> bool:
        """An agent may correct itself, and tell another agent that things have changed."""
        if not (self.explicit and other.explicit):
            return self.explicit or not other.explicit
        if self.operator or other.operator:
            return self.operator
        return tells_of_change or other.authors <= self.authors
