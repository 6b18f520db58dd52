"""Which checkout an agent works in, where a repository has several worktrees."""

import os
from pathlib import Path

from doxa.engine.git_project import repository_name


def top(folder: Path) -> Path | None:
    """The top of the checkout around a folder, or None if it is in none."""
    folder = Path(os.path.realpath(folder))
    places = (folder, *folder.parents)
    return next((place for place in places if os.path.lexists(place / ".git")), None)


def working_checkout(project_folder: Path, *places: Path) -> Path:
    """The checkout of the first place that is in the project's repository, or else its own."""
    home = top(project_folder)
    if home is None:
        return Path(os.path.realpath(project_folder))
    for checkout in filter(None, map(top, places)):
        if checkout == home or repository_name(checkout) == repository_name(home):
            return checkout
    return home


def from_top(checkout: Path, path: Path) -> str | None:
    """A path from the top of the checkout, through any links. None if it lies outside."""
    real = Path(os.path.realpath(path))
    return real.relative_to(checkout).as_posix() if real.is_relative_to(checkout) else None
