"""Drills: break what Doxa stands on, and check that it keeps its promises.

A drill is a module with `run(folder, seed, short)`, which works in that empty folder. It returns
its figures, or raises AssertionError.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

Figures: TypeAlias = dict[str, int | float | str]


class UnavailableError(Exception):
    """This machine lacks something that the drill needs."""


@contextmanager
def noting(case: str) -> Iterator[None]:
    """Say in any failure which case it was."""
    try:
        yield
    except Exception as error:
        error.add_note(case)
        raise
