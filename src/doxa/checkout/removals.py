"""Find the commit that took an anchor out of the repository."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from doxa.checkout.code_search import Tree
from doxa.checkout.names import Name, Shape
from doxa.checkout.repository import Repository
from doxa.core.events import Anchor

MOVES = 5  # from file to file, that an identifier is followed through


class Removal(Struct, frozen=True, array_like=True):
    commit: str
    renamed: str | None = None
    """The path that it has now."""


class _Step(NamedTuple):
    commit: str
    old: str
    new: str | None


class Removals:
    """Among the commits that `head` has gained since an anchor was seen."""

    def __init__(self, repository: Repository, head: str) -> None:
        self._repository, self._head = repository, head
        self._steps = cache(self._read_steps)

    def of(self, anchor: Anchor) -> Removal | None:
        """None if this history never had it, as where it was added on another branch."""
        if not anchor.is_path:
            return self._of_identifier(anchor)
        return self._of_folder(anchor) if anchor.file.endswith("/") else self._of_file(anchor)

    def _of_file(self, anchor: Anchor) -> Removal | None:
        found = None
        for commit, old, new in self._steps(anchor.commit):
            if old == (found.renamed if found else anchor.file):
                found = Removal(commit, new)
        return found

    def _of_folder(self, anchor: Anchor) -> Removal | None:
        steps = [each for each in self._steps(anchor.commit) if each.old.startswith(anchor.file)]
        homes = Counter(
            new.removesuffix(rest)
            for _, old, new in steps
            if new and new.endswith(f"/{(rest := old.removeprefix(anchor.file))}")
        )
        home = next((each for each, count in homes.items() if 2 * count > len(steps)), None)
        return Removal(steps[-1].commit, home) if steps else None

    def _of_identifier(self, anchor: Anchor) -> Removal | None:
        if not re.fullmatch(r"[\w-]+", anchor.name, re.A):
            return None
        name, file, since = Name(anchor.name, Shape.IDENTIFIER), anchor.file, anchor.commit
        changes, found = f"-G(^|[^A-Za-z0-9_]){anchor.name}([^A-Za-z0-9_]|$)", None
        for _ in range(MOVES):
            options = "-1", "--format=%H", "--no-textconv", "--no-renames", "--no-follow", changes
            span, path = f"{since}..{self._head}", f":(literal){file}"
            if not (commit := self._repository.git("log", *options, span, "--", path)):
                break
            found, since = Removal(commit), commit
            if not (elsewhere := Tree(self._repository, commit).find([name])):
                break
            file = elsewhere[name]
        return found

    def _read_steps(self, since: str) -> list[_Step]:
        """Every deletion and rename, oldest first."""
        options = "--reverse", "--topo-order", "-M", "--diff-filter=DR", "--name-status", "-z"
        said = self._repository.git("log", *options, "--format=%H", f"{since}..{self._head}", "--")
        fields, steps, commit = iter((said or "").split("\0")), [], ""
        for field in (each.strip() for each in fields):
            if field == "D" or re.fullmatch(r"R\d*", field):
                steps.append(_Step(commit, next(fields), None if field == "D" else next(fields)))
            else:
                commit = field
        return steps
