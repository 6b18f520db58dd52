"""A progress bar on standard error, for a person at a terminal and for nobody else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Report: TypeAlias = Callable[[int, int], None]
"""Called with how much is done, and how much there is."""


def silent(done: int, total: int) -> None:
    """The report that nobody hears."""


@contextmanager
def bar(label: str, *, shown: bool = True) -> Iterator[Report]:
    if not (shown and sys.stderr and sys.stderr.isatty()):
        yield silent
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as ui:
        task = ui.add_task(label, total=None)
        yield lambda done, total: ui.update(task, completed=done, total=total or None)
