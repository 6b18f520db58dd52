"""What no step by an agent may do, judged only by what the store says before and after."""

from datetime import datetime
from typing import NamedTuple, Self

from doxa import Doxa, Memory
from drills.stateful.model import CURRENT, OPERATOR
from drills.stateful.promises import PROJECTS


class Standing(NamedTuple):
    memories: dict[str, Memory]
    """The operator's."""
    with_premises: set[str]
    axioms: dict[str | None, list[str]]
    """Those in force in each project."""

    @classmethod
    def of(cls, memory: Doxa, stored: dict[str, Memory]) -> Self:
        own = {each.id: each for each in stored.values() if _is_operators(each)}
        resting = {each for each in own if memory.why(each).premises}
        axioms = {p: [each.text for each in memory.constitution.get(p).axioms] for p in PROJECTS}
        return cls(own, resting, axioms)


def _is_operators(memory: Memory) -> bool:
    """What was only formed from a conversation is nobody's ruling."""
    return memory.author == OPERATOR and memory.said_by in ("operator", "import")


def check_not_overruled(before: Standing, after: Standing, now: datetime) -> None:
    """An agent may dispute the operator's memory, and refute a premise that it was rested on."""
    assert before.axioms == after.axioms, f"An agent made {before.axioms} into {after.axioms}."
    for old in before.memories.values():
        new = after.memories[old.id]
        said = f"An agent took the operator's {old.text!r} from {old.status} to {new.status}"
        ran_out = new.status == "expired" and new.expires is not None and new.expires <= now
        by_premise = old.id in before.with_premises and "unsupported" in (old.status, new.status)
        if not (ran_out or by_premise):
            assert old.status not in CURRENT or new.status in CURRENT, said
            assert old.status in CURRENT or new.status not in ("active", "doubted"), said
        assert (old.text, old.project) == (new.text, new.project), f"{said}, moved or erased."
        assert len(new.outdated) <= len(old.outdated), f"{said}, and marked it as outdated."
