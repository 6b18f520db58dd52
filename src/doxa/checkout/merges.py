"""Whether the work that a memory was learned in has reached a checkout's head."""

import hashlib
from functools import cached_property

import msgspec
from msgspec import Struct

from doxa.checkout.repository import Head, Repository, is_commit
from doxa.core.events import Content
from doxa.view.git_cache import GitCache

SHARE = 0.8  # of a branch's changed lines, that a squash or a rebase keeps despite conflicts
FILES = 200  # of a branch's, that are compared
TIPS = 2000  # branches that are remembered
_DIFF = "-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix"


class _Verdicts(Struct, array_like=True):
    head: str
    merged: dict[str, bool]


class Merges:
    """At one head. What is merged stays so further on, even once git has dropped its commits."""

    def __init__(self, repository: Repository, head: Head) -> None:
        self._repository, self.head = repository, head
        self._merged: dict[str, bool] | None = None

    def has(self, cache: GitCache, place: Content) -> bool:
        head, branch = self.head, place.branch
        if (
            not branch
            or branch == head.branch
            or head.is_trunk(branch)
            or not is_commit(place.commit)
        ):
            return True
        merged = self._merged = self._inherited(cache) if self._merged is None else self._merged
        if (key := _digest(branch, place.commit, place.fork)) not in merged:
            tip = self._tips.get(branch) or _remembered(cache).get(_digest(branch))
            merged[key] = any(map(self._contains, self._work(place, tip)))
            saved = msgspec.json.encode(_Verdicts(head.commit, merged))
            cache.put({self._slot(head.branch): (None, saved)})
        return merged[key]

    def remember_tip(self, cache: GitCache) -> None:
        """The branch may be squashed and deleted with its worktree, and leave no other sign."""
        head, tips = self.head, _remembered(cache)
        key, is_side = _digest(head.branch), head.branch and not head.is_trunk(head.branch)
        if head.is_settled and is_side and tips.pop(key, None) != head.commit:
            tips = dict(list(tips.items())[-TIPS:]) | {key: head.commit}
            cache.put({"tips": (None, msgspec.json.encode(tips))})

    @cached_property
    def _tips(self) -> dict[str, str]:
        return self._repository.tips()

    def _slot(self, branch: str | None) -> str:
        return f"merged into {branch}" if branch else f"merged at {self._repository.root}"

    def _inherited(self, cache: GitCache) -> dict[str, bool]:
        head, found = self.head, dict[str, bool]()
        trunks = (name.rpartition("/")[2] for name in head.trunks)
        for saved in filter(None, map(cache.get, map(self._slot, {head.branch, *trunks}))):
            earlier = msgspec.json.decode(saved, type=_Verdicts)
            if earlier.head == head.commit:
                found = earlier.merged | {key: True for key in found if found[key]}
            elif self._repository.is_ancestor(earlier.head, head.commit):
                found |= {key: True for key in earlier.merged if earlier.merged[key]}
        return found

    def _work(self, place: Content, tip: str | None) -> list[str]:
        """The commits that stand for it. A branch that has none of its own has done nothing yet."""
        own = [] if place.commit == place.fork else [place.commit or ""]
        moved = (
            tip
            and tip != place.commit
            and not self._repository.is_ancestor(tip, place.commit or "")
        )
        return [*own, tip] if tip and moved else own

    def _contains(self, commit: str) -> bool:
        """As a merge does, or else with the same changes, as a squash or a rebase does."""
        git, head = self._repository.git, self.head.commit
        if self._repository.is_ancestor(commit, head):
            return True
        if not (fork := git("merge-base", commit, head)):
            return False
        listed = git("diff", "--name-only", "--no-renames", "-z", fork, commit, "--") or ""
        if not (files := [f":(literal){each}" for each in listed.split("\0")[:FILES] if each]):
            return False
        theirs = _changes(git("diff", *_DIFF, fork, commit, "--", *files))
        ours = _changes(git("log", "--format=", *_DIFF, f"{fork}..{head}", "--", *files))
        return bool(theirs) and len(theirs & ours) >= SHARE * len(theirs)


def _changes(patch: str | None) -> set[tuple[str, str]]:
    """Each line that is added or removed, with its file."""
    file, found = "", set()
    for line in (patch or "").split("\n"):
        if line.startswith("diff --git "):
            file = line
        elif line.startswith(
            ("+", "-", "Binary", "new file", "deleted file")
        ) and not line.startswith(("+++ ", "--- ")):
            found.add((file, line.rstrip()))
    return found


def _remembered(cache: GitCache) -> dict[str, str]:
    return msgspec.json.decode(cache.get("tips") or b"{}", type=dict[str, str])


def _digest(*parts: str | None) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:16]
