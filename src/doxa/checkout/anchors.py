"""Which claims name a path or an identifier that the checkout has lost."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial

import msgspec
from msgspec import Struct

from doxa.checkout.code_search import Tree, words_on_disk
from doxa.checkout.names import Name, Shape, mentions, names_in, reports_removal
from doxa.checkout.removals import Removal, Removals
from doxa.checkout.repository import Repository, is_commit
from doxa.core.events import Anchor, Content
from doxa.core.records.memory import Outdated
from doxa.text.claims import claims
from doxa.view.view import View

HEADS = 4  # whose findings are kept for a memory, since worktrees share a store

Losses = list[tuple[Anchor, Removal]]


class _Known(Struct, array_like=True):
    """What git has said of one memory."""

    anchors: list[Anchor] | None
    lost: dict[str, Losses] = {}
    """By the head's commit."""


def find_anchors(tree: Tree, commit: str, texts: Sequence[str]) -> list[list[Anchor]] | None:
    """For each text, what it names that the tree holds. None if git cannot say."""
    named = [[n for n in names_in(text) if not reports_removal(n.text, text)] for text in texts]
    if (held := tree.find({name for names in named for name in names})) is None:
        return None
    return [
        [Anchor(n.text, held[n], commit, n.shape is Shape.PATH) for n in names if n in held]
        for names in named
    ]


class AnchorCheck:
    """Of some memories, at one head. Git is asked only about what is not where it was last seen."""

    def __init__(
        self, view: View, repository: Repository, head: str, contents: Mapping[int, Content]
    ) -> None:
        self._view, self._repository, self._head = view, repository, head
        self._contents = contents
        self._words = cache(partial(words_on_disk, repository))
        self._names = {row: self._name(row) for row in contents}
        saved = zip(contents, view.git_cache.get_many(self._names.values()), strict=True)
        self._known = {row: self._load(row, each) for row, each in saved}
        self._changed: set[int] = set()

    def anchors(self) -> dict[int, list[Anchor]]:
        self._look_back()
        self._save()
        return {row: known.anchors or [] for row, known in self._known.items()}

    def outdated(self) -> dict[int, list[Outdated]]:
        self._look_back()
        missing = {
            row: [each for each in known.anchors or () if not self._is_on_disk(each)]
            for row, known in self._known.items()
        }
        self._search({row: each for row, each in missing.items() if self._is_unasked(row, each)})
        self._save()
        found = {
            row: [each for each in self._known[row].lost.get(self._head, ()) if each[0] in anchors]
            for row, anchors in missing.items()
        }
        return {row: _marks(self._contents[row].text, lost) for row, lost in found.items() if lost}

    def _is_unasked(self, row: int, missing: list[Anchor]) -> bool:
        return bool(missing) and self._head not in self._known[row].lost

    def _look_back(self) -> None:
        """Find the anchors of memories that were stored with a commit and none."""
        waiting = defaultdict[str, list[int]](list)
        for row, known in self._known.items():
            if known.anchors is None and is_commit(commit := self._contents[row].commit):
                waiting[commit or ""].append(row)
        for commit, rows in waiting.items():
            texts = [self._contents[row].text for row in rows]
            found = find_anchors(Tree(self._repository, commit), commit, texts)
            for row, anchors in zip(rows, found or (), strict=False):
                self._known[row].anchors = anchors
                self._changed.add(row)

    def _is_on_disk(self, anchor: Anchor) -> bool:
        if anchor.is_path:
            return os.path.lexists(self._repository.root / anchor.file)
        return anchor.name in self._words(anchor.file)

    def _search(self, missing: Mapping[int, list[Anchor]]) -> None:
        names = {_as_name(anchor) for anchors in missing.values() for anchor in anchors}
        if not names or (held := Tree(self._repository, self._head).find(names)) is None:
            return
        removals = Removals(self._repository, self._head)
        removal_of = cache(removals.of)
        for row, anchors in missing.items():
            known, lost = self._known[row], Losses()
            earlier = {anchor: it for losses in known.lost.values() for anchor, it in losses}
            for anchor in anchors:
                if _as_name(anchor) in held or not is_commit(anchor.commit):
                    continue
                removal = None if anchor.is_path else earlier.get(anchor)
                if not (removal and self._repository.is_ancestor(removal.commit, self._head)):
                    removal = removal_of(anchor)
                lost += [(anchor, removal)] if removal else []
            known.lost = dict(list(known.lost.items())[1 - HEADS :]) | {self._head: lost}
            self._changed.add(row)

    def _name(self, row: int) -> str:
        content = self._contents[row]
        return repr((self._view.id(row), content.text, content.commit, content.anchors))

    def _load(self, row: int, saved: bytes | None) -> _Known:
        if saved:
            return msgspec.json.decode(saved, type=_Known)
        stored = self._contents[row].anchors
        return _Known(None if stored is None else list(stored))

    def _save(self) -> None:
        encode = msgspec.json.encode
        self._view.git_cache.put(
            {self._names[r]: (r, encode(self._known[r])) for r in self._changed}
        )
        self._changed.clear()


def _as_name(anchor: Anchor) -> Name:
    return Name(anchor.name, Shape.PATH if anchor.is_path else Shape.IDENTIFIER)


def _marks(text: str, lost: Losses) -> list[Outdated]:
    found = (
        (claim, [each for each in lost if mentions(each[0].name, claim.text)])
        for claim in claims(text)
    )
    return [
        Outdated(text[claim.start : claim.end], None, _reason(named), claim.start)
        for claim, named in found
        if named
    ]


def _reason(lost: Iterable[tuple[Anchor, Removal]]) -> str:
    return " ".join(
        f"{anchor.name} was {f'renamed to {it.renamed}' if it.renamed else 'removed'} "
        f"in commit {it.commit[:10]}."
        for anchor, it in lost
    )
