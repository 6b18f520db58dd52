"""Put each correction directly before the memory that it outdates."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache

from doxa.core.enums import Relation
from doxa.core.events import Content
from doxa.text.claims import Span
from doxa.text.terms import terms
from doxa.view.beliefs import Beliefs
from doxa.view.table import Array
from doxa.view.view import View

BEFORE = 3  # corrections that are brought in for one memory
AFTER = 2  # partly outdated memories that are brought in for the leader


class Corrections:
    """Among the `wanted` memories. Those that bear most on the `words` of a query come first."""

    def __init__(
        self, view: View, beliefs: Beliefs, wanted: Array, words: Collection[str] = ()
    ) -> None:
        self._view, self._beliefs = view, beliefs
        self._wanted, self._words = wanted, frozenset(words)
        self.of = cache(self._of)

    def arrange(self, chosen: Sequence[int], limit: int) -> list[int]:
        """The rows in their order, except that a correction and what it outdates stand together."""
        pulled = [row for row in self.outdated_by(chosen[0]) if self.rest(row)][:AFTER]
        outdated = [row for row in (*chosen, *pulled) if self.of(row)]
        placed: list[int] = []
        for row in chosen:
            self._place(row, placed, limit)
            for other in outdated:
                if not set(placed).isdisjoint(self.of(other)):
                    self._place(other, placed, limit)
        return placed

    def before(self, row: int) -> list[int]:
        """Its corrections, each after those of its own."""
        seen = {row}

        def leading_up_to(each: int) -> Iterator[int]:
            for correction in self.of(each):
                if correction not in seen and len(seen) <= BEFORE:
                    seen.add(correction)
                    yield from leading_up_to(correction)
                    yield correction

        return list(leading_up_to(row))

    def outdated_by(self, row: int) -> list[int]:
        """The latest first."""
        targets = {edge.target for edge in self._beliefs.graph.out(row, Relation.OUTDATES)}
        return sorted((each for each in targets if self._wanted[each]), reverse=True)

    def rest(self, row: int) -> str:
        """Its text without the outdated claims. Empty if no word is left."""
        text = self._text(row)
        for start, end in self._spans(row):
            text = text[:start] + " " * (end - start) + text[end:]
        return text if any(map(str.isalnum, text)) else ""

    def _place(self, row: int, placed: list[int], limit: int) -> None:
        """Corrections give way before the memory does, unless it is they that were sought."""
        if row in placed or not (room := limit - len(placed)):
            return
        before = [each for each in self.before(row) if each not in placed]
        if before and room == 1 and not self.rest_is_sought(row):
            placed.append(before[0])
        else:
            placed += [*before[: room - 1], row]

    def _of(self, row: int) -> list[int]:
        edges = ((self._beliefs.correction(edge), edge) for edge in self._beliefs.outdated(row))
        found = [(by, edge) for by, edge in edges if by != row and self._wanted[by]][::-1]
        if len({by for by, _ in found}) > 1:
            text = self._text(row)
            found.sort(key=lambda each: -self._matches(text[slice(*each[1].claim or (0, 0))]))
        return list(dict.fromkeys(by for by, _ in found))

    def rest_is_sought(self, row: int) -> bool:
        """Whether what still holds of it has more of the words than its outdated claims do."""
        gone = " ".join(self._text(row)[slice(*span)] for span in self._spans(row))
        return self._matches(self.rest(row)) > self._matches(gone)

    def _matches(self, text: str) -> int:
        return len(self._words.intersection(terms(text))) if self._words else 0

    def _spans(self, row: int) -> list[Span]:
        return [edge.claim for edge in self._beliefs.outdated(row) if edge.claim]

    def _text(self, row: int) -> str:
        return (self._view.content(row) or Content("")).text
