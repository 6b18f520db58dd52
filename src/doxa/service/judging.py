"""Run the stance model outside the lock, and remember what it said."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from doxa.core.errors import ModelError
from doxa.domain.judge import Finding, Pair, Ruling
from doxa.service.change import Change
from doxa.service.context import Context
from doxa.service.embedding import degraded
from doxa.view.view import View

ROUNDS = 3  # times that a write goes back to the model because a new rival has appeared


class Court:
    """For one call. `allowance` is how many pairs one write may put to the model."""

    def __init__(self, context: Context, allowance: int) -> None:
        self.notices: list[str] = []
        self._context = context
        self._allowance = allowance
        self._stances: dict[Pair, tuple[float, float]] = {}

    def write(
        self,
        hear: Callable[[View], Mapping[int, Ruling]],
        decide: Callable[[View, dict[int, Finding], bool], Change],
    ) -> range:
        """Append what `decide` makes of the findings. It is told whether any is provisional."""
        left, rounds = self._allowance, ROUNDS
        waiting: list[Ruling] = []

        def attempt(view: View) -> Change:
            rulings = hear(view)
            unheard = self.unheard(rulings.values())
            waiting[:] = unheard[:left] if rounds and not self.notices else []
            if waiting:
                return Change()
            findings = {row: self.finding(ruling) for row, ruling in rulings.items()}
            return decide(view, findings, bool(unheard))

        while True:
            positions = self._context.write(attempt)
            if not waiting:
                return positions
            self.weigh(waiting)
            left, rounds = left - len(waiting), rounds - 1

    def finding(self, ruling: Ruling) -> Finding:
        return ruling.finding(self._stances)

    def unheard(self, rulings: Iterable[Ruling]) -> list[Ruling]:
        return [ruling for ruling in rulings if not ruling.pairs <= self._stances.keys()]

    def weigh(self, rulings: Iterable[Ruling]) -> None:
        pairs = sorted({pair for ruling in rulings for pair in ruling.pairs} - self._stances.keys())
        if not pairs or self.notices:
            return
        try:
            chances = np.asarray(self._context.stance.weigh(pairs), np.float32)
            if chances.shape != (len(pairs), 2) or not np.isfinite(chances).all():
                raise ModelError("The stance model must return two chances for each pair.")
        except ModelError as error:
            self.notices = degraded(f"Judged by rules only, until `doxa audit`. {error}")
        else:
            self._stances.update(zip(pairs, map(tuple, chances.tolist()), strict=True))
