"""Run the stance model outside the lock, and remember what it said."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar

import numpy as np

from doxa.beliefs.rules.judge import Comparison, Judgement, ModelRequest, Pair
from doxa.core.errors import ModelError
from doxa.engine.change import Change, Written
from doxa.engine.context import Context
from doxa.engine.embed import degraded
from doxa.models.stance import StanceModel, judges_claims
from doxa.view.table import Array
from doxa.view.view import View

ROUNDS = 3  # times that a write goes back to the model because a new rival has appeared

Key = TypeVar("Key")
Result = TypeVar("Result")


class _ModelNeededError(Exception):
    """Ends an attempt to write, so that the lock is free while the model runs."""

    def __init__(self, comparisons: list[Comparison]) -> None:
        self.comparisons = comparisons


class StanceLoop:
    """For one call. `allowance` is how many questions one write may put to the model."""

    def __init__(self, context: Context, allowance: int) -> None:
        self.notices: list[str] = []
        self.trained = judges_claims(context.stance)
        self._context = context
        self._allowance = allowance
        self._stances: dict[Pair, tuple[float, float]] = {}

    def write(
        self,
        compare: Callable[[View], Mapping[int, Comparison]],
        decide: Callable[[View, dict[int, Judgement], bool], Change[Result]],
    ) -> Written[Result]:
        """Append what `decide` makes of the judgements. It is told whether any is provisional."""
        left, rounds = self._allowance, ROUNDS
        compared: dict[object, Mapping[int, Comparison]] = {}

        def attempt(view: View) -> Change[Result]:
            # Usually nobody wrote while the model ran, and then the same rivals stand.
            if (state := (view, view.position, view.sight)) not in compared:
                compared[state] = compare(view)
            comparisons = compared[state]
            unanswered = bool(self._requests(comparisons.values()))
            if unanswered and left and rounds and not self.notices:
                raise _ModelNeededError(list(comparisons.values()))
            return decide(view, self.judgements(comparisons), unanswered)

        while True:
            try:
                return self._context.write(attempt)
            except _ModelNeededError as needed:
                waiting = needed.comparisons
            left, rounds = left - self.ask_model(waiting, left), rounds - 1

    def judgements(self, comparisons: Mapping[Key, Comparison]) -> dict[Key, Judgement]:
        return {key: comparison.judgement(self._stances) for key, comparison in comparisons.items()}

    def ask_model(self, comparisons: Collection[Comparison], most: int) -> int:
        """Put the most urgent questions to the model, and return how many those were."""
        asked = 0
        while not self.notices and (requests := self._requests(comparisons)[: most - asked]):
            self._weigh(sorted({pair for request in requests for pair in request.pairs}))
            asked += len(requests)
        return asked

    def _requests(self, comparisons: Iterable[Comparison]) -> list[ModelRequest]:
        requests = (
            each for comparison in comparisons for each in comparison.requests(self._stances)
        )
        return sorted(requests, key=lambda request: -request.urgency)

    def _weigh(self, pairs: list[Pair]) -> None:
        pairs = [pair for pair in pairs if pair not in self._stances]
        try:
            chances = weigh(self._context.stance, pairs)
        except ModelError as error:
            self.notices = degraded(f"Judged by rules only, until `doxa audit`. {error}")
        else:
            self._stances.update(zip(pairs, map(tuple, chances.tolist()), strict=True))


def weigh(stance: StanceModel, pairs: list[Pair], *, turns: bool = False) -> Array:
    """A model may have a way of its own for turns."""
    ask = getattr(stance, "weigh_turns", stance.weigh) if turns else stance.weigh
    chances = np.asarray(ask(pairs), np.float32)
    if chances.shape != (len(pairs), 2) or not np.isfinite(chances).all():
        raise ModelError("The stance model must return two chances for each pair.")
    return chances
