"""A working tree, and where its head stands."""

import os
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from doxa.core.git import git

TRUNKS = "main", "master", "trunk", "develop"
_COMMIT = re.compile(r"[0-9a-f]{7,64}")


@dataclass(frozen=True)
class Head:
    commit: str
    branch: str | None
    """During a rebase, the branch that is being rebased."""
    is_settled: bool
    """On a branch, with its whole history, and in no rebase."""
    trunks: dict[str, str]
    """The commits of the branches that work is merged into, by full name."""

    def is_trunk(self, branch: str) -> bool:
        return branch in TRUNKS or f"refs/remotes/origin/{branch}" in self.trunks


class Repository:
    def __init__(self, root: Path, own: Path, common: Path) -> None:
        self.root = root
        self._own, self._common = own, common
        self._last: tuple[object, Head | None] = None, None
        self._fork: tuple[object, str | None] = None, None

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        found = git(folder, "rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir")
        places = (found or "").split("\n")
        return cls(*((folder / each).resolve() for each in places)) if len(places) == 3 else None

    def git(self, *arguments: str, given: str = "", fine: int = 0) -> str | None:
        return git(self.root, *arguments, given=given, fine=fine)

    def head(self) -> Head | None:
        """None before the first commit. Git is asked again only once its own files have changed."""
        before, head = self._last
        if (now := self._state(head)) != before:
            head = self._read_head()
            self._last = now, head
        return head

    def is_only_worktree(self) -> bool:
        return not any(self._common.glob("worktrees/*"))

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.git("merge-base", "--is-ancestor", commit, of) is not None

    def fork(self, head: Head) -> str | None:
        """Where the head left the trunk."""
        if head.branch is None or head.is_trunk(head.branch) or not head.trunks:
            return None
        commits = head.commit, *head.trunks.values()
        if self._fork[0] != commits:
            self._fork = commits, self.git("merge-base", *commits)
        return self._fork[1]

    def tips(self) -> dict[str, str]:
        """Each branch's commit. For a deleted one, that at which this worktree last left it."""
        tips: dict[str, str] = {}
        moves = (self.git("reflog", "-n", "2000", "--format=%H %gs") or "").splitlines()
        for move, before in pairwise(moves):
            if left := re.match(r"\w+ checkout: moving from (\S+) to ", move):
                tips.setdefault(left[1], before.partition(" ")[0])
        for place, depth in (("refs/remotes", 3), ("refs/heads", 2)):
            listed = self.git(
                "for-each-ref", f"--format=%(refname:lstrip={depth}) %(objectname)", place
            )
            tips |= dict(line.split(" ") for line in (listed or "").splitlines())
        return tips

    def _state(self, head: Head | None) -> object:
        """Git replaces these files whenever the head moves."""
        own = "HEAD", "logs/HEAD", "reftable", "rebase-merge", "rebase-apply"
        common = "packed-refs", "reftable", "shallow", f"refs/heads/{head and head.branch}"
        # Every hit asks, and a Path is slow to make.
        files = [f"{self._own}/{each}" for each in own]
        files += (f"{self._common}/{each}" for each in common)
        return [_stamp(each) for each in files]

    def _read_head(self) -> Head | None:
        found = self.git(
            "rev-parse", "--is-shallow-repository", "HEAD", "--symbolic-full-name", "HEAD"
        )
        if found is None or len(lines := found.split("\n")) != 3:
            return None
        shallow, commit, name = lines
        rebases = [self._own / each for each in ("rebase-merge", "rebase-apply")]
        rebases = [each for each in rebases if _stamp(each)]
        for file in (each / "head-name" for each in rebases if _stamp(each / "head-name")):
            name = file.read_text(errors="replace").strip()
        branch = name.removeprefix("refs/heads/") if name.startswith("refs/heads/") else None
        return Head(
            commit, branch, bool(branch) and shallow == "false" and not rebases, self._trunks()
        )

    def _trunks(self) -> dict[str, str]:
        names = [f"refs/{place}/{each}" for place in ("heads", "remotes/origin") for each in TRUNKS]
        layout = "--format=%(objectname) %(refname) %(symref)"
        listed = self.git("for-each-ref", layout, *names, "refs/remotes/origin/HEAD") or ""
        return {line.split()[-1]: line.split()[0] for line in listed.splitlines()}


def is_commit(text: str | None) -> bool:
    """Only such a text from a memory may be given to git as a revision."""
    return bool(text and _COMMIT.fullmatch(text))


def _stamp(file: Path | str) -> tuple[int, int, int] | None:
    try:
        found = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size
