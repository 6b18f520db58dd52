"""Read again the files that were imported from the caller's repository, once they have changed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from doxa.beliefs.rules.documents import filed_documents, said_here
from doxa.checkout.checkout import Checkout
from doxa.checkout.removals import Removals
from doxa.checkout.repository import Head, Repository, is_commit
from doxa.core.enums import Role
from doxa.core.errors import AccessError, InputError
from doxa.core.events import Anchor, Content
from doxa.core.records.memory import Caller
from doxa.engine.context import Context
from doxa.engine.git_project import repository_name
from doxa.imports.pending import Scope
from doxa.view.view import View

AT_WAKE = 10, 100_000  # files, and bytes in each. The rest waits for `maintain`.


class _Change(NamedTuple):
    importer: Caller
    scope: Scope
    file: Path | None
    """Where to read it now. None if it was deleted."""
    gone: list[int]
    """Its wordings, if it is no longer under its name."""
    seen: tuple[str, bytes]
    """What to put in the cache, once it has been read."""


def refresh(context: Context, *, whole: bool) -> list[str]:
    """Each is read as whoever first imported it. Returns what the user should know."""
    checkout = context.checkout
    if not (checkout and context.settings.refresh_imports and checkout.repository):
        return []
    if not ((head := checkout.head()) and head.is_settled):
        return []
    operator = replace(
        context, caller=Caller("operator", Role.OPERATOR), guarded=True, session=None, verb=None
    )
    most, largest = (None, None) if whole else AT_WAKE
    changed = partial(_changes, checkout, checkout.repository, head, largest)
    groups, notices = defaultdict[tuple[Caller, Scope], list[_Change]](list), []
    for change in operator.read(lambda view: list(islice(changed(view), most))):
        groups[change.importer, change.scope].append(change)
    for (importer, scope), changes in groups.items():
        notices += _read_again(replace(operator, caller=importer), scope, changes)
        seen = {name: (None, state) for name, state in (each.seen for each in changes)}
        operator.read(partial(_remember, seen))
    return notices


def _remember(seen: dict[str, tuple[None, bytes]], view: View) -> None:
    view.git_cache.put(seen)


def _read_again(context: Context, scope: Scope, changes: list[_Change]) -> list[str]:
    from doxa.imports.import_files import import_again

    files = [each.file for each in changes if each.file]
    gone = {row for each in changes for row in each.gone}
    if not (files or gone):
        return []
    try:
        done = import_again(context, files, gone, scope)
    except (InputError, AccessError) as error:
        return [f"Imported files have changed, and were not read again. {error}"] if files else []
    told = f"Imported files have changed: {done.added} added, {done.retired} retired."
    return [told, *map(str, done.problems[:3])] if done.id else []


def _changes(
    checkout: Checkout, repository: Repository, head: Head, largest: int | None, view: View
) -> Iterator[_Change]:
    owner, removals = repository_name(repository.root), Removals(repository, head.commit)
    for name, document, row in filed_documents(view, checkout.project):
        added, file = view.added(row), repository.root / name
        scope = Scope(checkout.project, added.space)
        if document not in (scope.document(f"{owner}:{name}", edited=e) for e in (True, False)):
            continue
        slot, state = f"read {document} {repository.root} {head.branch}", _state(file, largest)
        if state is None or view.git_cache.get(slot) == (state := state or head.commit.encode()):
            continue
        change = partial(_Change, Caller(added.stamp.author, added.stamp.role), scope)
        if file.is_file():
            yield change(file, [], (slot, state))
            continue
        since = (view.content(row) or Content("")).commit or ""
        removal = removals.of(Anchor(name, name, since, True)) if is_commit(since) else None
        # Another worktree may have a file that git does not track.
        gone = said_here(view, document) if removal or repository.is_only_worktree() else []
        moved = repository.root / removal.renamed if gone and removal and removal.renamed else None
        yield change(moved if moved and _state(moved, None) else None, gone, (slot, state))


def _state(file: Path, largest: int | None) -> bytes | None:
    """A digest, which is empty for a missing file. None if it is not to be read now."""
    try:
        if file.resolve() != file or (largest and file.stat().st_size > largest):
            return None  # a link could lead anywhere
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").digest()
    except FileNotFoundError:
        return b""
    except (OSError, ValueError):
        return None
