"""One caller's checkout, as the rest of Doxa asks about it."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import structs

from doxa.checkout.anchors import AnchorCheck, find_anchors
from doxa.checkout.code_search import Tree
from doxa.checkout.merges import Merges
from doxa.checkout.names import mentions
from doxa.checkout.repository import TRUNKS, Head, Repository
from doxa.core.enums import RECALLED, UNLISTED, VERBATIM, Kind, Relation
from doxa.core.events import Anchor, Content
from doxa.core.records.memory import Outdated
from doxa.view.graph import Edge
from doxa.view.view import View

BATCH = 200  # memories that git is asked about together
_CORRECTIONS = Relation.SUPERSEDES, Relation.OUTDATES, Relation.CONTRADICTS
_HABITS = Kind.PREFERENCE, Kind.RULE, Kind.AXIOM
_PREFERS = re.compile(r"\bprefer(?:s|red|ence)?\b", re.IGNORECASE)


class Checkout:
    """Where there is no git, no repository or no commit, it has nothing to say."""

    def __init__(self, folder: Path, find_project: Callable[[], str | None]) -> None:
        self._folder, self._find_project = folder, find_project
        self._merges: Merges | None = None
        self._withheld: tuple[object, tuple[Edge, ...]] = None, ()

    @cached_property
    def repository(self) -> Repository | None:
        return Repository.around(self._folder)

    @cached_property
    def project(self) -> str | None:
        """The one whose memories are about this repository."""
        return self._find_project() if self.repository else None

    def head(self) -> Head | None:
        return self.repository.head() if self.repository and self.project else None

    def is_on_side_branch(self) -> bool:
        head = self.head()
        return bool(head and head.branch and head.trunks and not head.is_trunk(head.branch))

    def placed(self, content: Content, *, anchored: bool = True) -> Content:
        """As it is learned here. A branch or a commit that the caller gave stays."""
        if not (self.repository and (head := self.head())):
            return content
        if content.commit not in (None, head.commit) or content.branch not in (None, head.branch):
            return content
        anchors = content.anchors
        if anchored and (
            found := find_anchors(Tree(self.repository, None), head.commit, [content.text])
        ):
            anchors = tuple({each.name: each for each in (*(anchors or ()), *found[0])}.values())
        place = {"branch": head.branch, "commit": head.commit, "fork": self.repository.fork(head)}
        return structs.replace(content, **place, anchors=anchors)

    def carried_anchors(self, view: View, row: int, text: str) -> tuple[Anchor, ...] | None:
        """Those of a memory that its next version still names."""
        anchors = self.anchors(view, [row]).get(row, ())
        return tuple(each for each in anchors if mentions(each.name, text)) or None

    def anchors(self, view: View, rows: Iterable[int]) -> dict[int, list[Anchor]]:
        check = self._check(view, rows)
        return check.anchors() if check else {}

    def lost_anchors(self, view: View, rows: Sequence[int]) -> dict[int, list[Outdated]]:
        """The marks of those that have any. An unsettled head marks nothing."""
        check, head = self._check(view, rows), self.head()
        return check.outdated() if check and head and head.is_settled else {}

    def sweep(self, view: View, rows: Sequence[int], seconds: float) -> list[int]:
        """Those that have lost an anchor, the latest first. Git's answers are kept for the next."""
        found, until = list[int](), time.monotonic() + seconds
        for end in range(len(rows), 0, -BATCH):
            found += sorted(self.lost_anchors(view, rows[max(end - BATCH, 0) : end]), reverse=True)
            if time.monotonic() > until:
                break
        return found

    def is_unmerged(self, view: View, row: int) -> bool:
        """Whether it has only been said on branches that have not reached this one."""
        if not (self._is_ours(view, row) and (merges := self._merges_now(view))):
            return False
        places = [place_of(view, each) for each in view.beliefs.wordings(row)]
        if any(merges.has(view.git_cache, each) for each in places):
            return False
        is_habit = view.added(row).kind in _HABITS or _PREFERS.search(places[0].text)
        return not is_habit or bool(self.anchors(view, [row]).get(row))

    def withheld(self, view: View) -> tuple[Edge, ...]:
        """The corrections that do not hold here yet."""
        if not (merges := self._merges_now(view)):
            return ()
        if self._withheld[0] != (state := (id(view), view.position, merges.head)):
            edges = view.links(view.position).all(*_CORRECTIONS)
            branches = view.branches_of(list({edge.source for edge in edges}))
            apart = (r for r, name in branches.items() if name not in (*TRUNKS, merges.head.branch))
            unmerged = {row for row in apart if self.is_unmerged(view, row)}
            self._withheld = state, tuple(edge for edge in edges if edge.source in unmerged)
        return self._withheld[1]

    def _merges_now(self, view: View) -> Merges | None:
        if not (self.repository and (head := self.head())):
            return None
        if self._merges is None or self._merges.head != head:
            self._merges = Merges(self.repository, head)
            self._merges.remember_tip(view.git_cache)
        return self._merges

    def _is_ours(self, view: View, row: int) -> bool:
        return bool(self.project) and view.name(view.index.memories.project[row]) == self.project

    def _check(self, view: View, rows: Iterable[int]) -> AnchorCheck | None:
        places = {
            row: place
            for row in rows
            if self._is_ours(view, row)
            and view.beliefs.status(row) in RECALLED
            and view.added(row).kind not in UNLISTED | VERBATIM | {Kind.EVENT, Kind.REJECTED}
            and (place := place_of(view, row)).commit
            and place.anchors != ()
        }
        if not (places and self.repository and (head := self.head())):
            return None
        return AnchorCheck(view, self.repository, head.commit, places)


def place_of(view: View, row: int) -> Content:
    """A memory's text, with the branch, commit and anchors of its latest confirmation if any."""
    content = view.content(row) or Content("")
    for edge in view.beliefs.graph.out(row, Relation.ANCHORED)[-1:]:
        if content.text and (confirmed := view.event(edge.since).content):
            return structs.replace(confirmed, text=content.text)
    return content
