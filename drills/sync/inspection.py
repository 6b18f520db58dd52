"""What a store and a location hold, in a form that machines can be compared by."""

from pathlib import Path
from typing import NamedTuple

from doxa import Doxa, Status
from doxa.beliefs.rules.pins import pinned_rows
from doxa.ledger.keys import parse
from doxa.sync import envelope
from doxa.sync.rules.records import has_content
from doxa.view.view import View


class Fate(NamedTuple):
    text: str
    status: Status
    project: str | None
    author: str
    at: str
    confidence: float
    successor: str | None
    reinforces: str | None
    rivals: frozenset[str]
    outdated: tuple[tuple[str, str | None], ...]
    pinned: bool
    has_vectors: bool


def fates(memory: Doxa) -> dict[str, Fate]:
    """Of every memory by its id, notes too, as the ledger has it: no clock plays a part."""

    def look(view: View) -> dict[str, Fate]:
        pinned, unembedded = pinned_rows(view), set(view.index.unembedded().tolist())
        held = ((row, view.memory(row)) for row in range(len(view.index.memories)))
        return {
            each.id: Fate(
                *(each.text, each.status, each.project, each.author, each.at.isoformat()),
                *(each.confidence, each.successor, each.reinforces, frozenset(each.rivals)),
                tuple((claim.text, claim.by) for claim in each.outdated),
                row in pinned,
                row not in unembedded,
            )
            for row, each in held
        }

    return memory._context.persona.read(look)


def contents_in(location: Path, keys: str) -> set[str]:
    """The ids of the memories of which the key can read anything there: text, vector or reason."""
    found, family = set[str](), parse(keys, "the keys")
    for file in location.iterdir():
        try:
            records = envelope.opened(file.read_bytes(), family).records.values()
        except envelope.UnreadableError:  # a sync reports those
            continue
        for record in filter(has_content, (each for held in records for each in held)):
            done = getattr(record, "structure", None)
            if done is None or done.__struct_config__.tag != "memory.forgotten":
                found.add(getattr(done, "id", record.content_name))
    return found
