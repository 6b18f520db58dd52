"""A git repository in which a commit has removed some files, so that their anchors are lost."""

import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from doxa.engine.git_project import name_repository

PROJECT = "shop"
DATE = "2025-01-01T00:00:00Z"  # so that the commits are those which the seeds of `fuzz` name


def git(folder: Path, *arguments: str | Path) -> bytes:
    """With none of the user's own settings."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    environment |= {"GIT_AUTHOR_DATE": DATE, "GIT_COMMITTER_DATE": DATE}
    command = ["git", "-c", "user.name=Ana", "-c", "user.email=ana@example.com", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True
    ).stdout


@dataclass(frozen=True)
class Repository:
    """Two checkouts of `PROJECT`. Both are on a trunk, so what is learned in one holds in both."""

    folder: Path

    @property
    def before(self) -> Path:
        return self.folder / "before"

    @property
    def after(self) -> Path:
        return self.folder / "after"

    def create(self, names: Iterable[str]) -> None:
        """`src/NAME.py` is there `before`, and gone `after`. `tests/NAME_test.py` stays."""
        for name in names:
            for file in (self.before / f"src/{name}.py", self.before / f"tests/{name}_test.py"):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(f"def round_{name}(): ...\n")
        git(self.before, "init", "--initial-branch=develop")
        git(self.before, "add", ".")
        git(self.before, "commit", "--message=Add the code")
        git(self.before, "worktree", "add", "-b", "main", self.after)
        git(self.after, "rm", "-r", "src")
        git(self.after, "commit", "--message=Remove the code")
        name_repository(self.before, PROJECT)
