"""Open an archive's packages, and learn what the store neither holds nor has forgotten."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import msgspec

from doxa.beliefs.draft import Draft, Origin
from doxa.beliefs.learner import Learner, fingerprinted
from doxa.core import checks
from doxa.core.enums import Classification, Kind, Role, Space, Status
from doxa.core.errors import AccessError, DoxaError, IntegrityError, NotFoundError
from doxa.core.parse_errors import BAD_JSON
from doxa.core.records.memory import Caller
from doxa.core.records.spaces import Retrieval
from doxa.engine.context import Context
from doxa.engine.rules.link_changes import same_scope
from doxa.forget.rules.erasure import sources
from doxa.ledger import packages
from doxa.ledger.keys import Key
from doxa.ledger.packages import Line, PackageItem, Withdrawn
from doxa.sharing.archive_storage import ArchiveStorage
from doxa.view.index_entry import label
from doxa.view.view import View


class _Held(NamedTuple):
    id: str
    forgotten: bool


def fetch(context: Context, shelf: ArchiveStorage, wanted: str | None) -> list[Line]:
    held = [each for each in shelf.ids() if wanted in (None, each, each.partition("-")[0])]
    if not held:
        raise NotFoundError("The archivist holds no such package.")
    lines = []
    for package_id in held:
        try:
            lines += _open(context, shelf, package_id)
        except DoxaError as error:
            raise type(error)(f"Package {package_id}: {error}") from None
    return lines


def take_in(context: Context, lines: Sequence[Line], retrieval: str) -> Retrieval:
    """Oldest first, so that the judge meets them as they were first met."""
    context, latest, withdrawn = context.unguarded(), dict[str, PackageItem](), set[str]()
    for line in sorted(
        lines, key=lambda line: (line.sent.timestamp(), isinstance(line, Withdrawn))
    ):
        if isinstance(line, Withdrawn):
            withdrawn.update(line.ids)
        else:
            latest[line.id] = line
            withdrawn.discard(line.id)
    items = sorted(
        (each for each in latest.values() if each.id not in withdrawn),
        key=lambda each: each.at.timestamp(),
    )
    known = context.read(lambda view: {item.id: _known(view, item) for item in items})
    ids = [held.id for held in known.values() if held and not held.forgotten]
    new, added = [item for item in items if not known[item.id]], []
    for (project, space, _), group in groupby(
        new, lambda each: (each.project, each.space, each.kind is Kind.OBSERVATION)
    ):
        added += [each.id for each in Learner(context, project, space).learn([*map(_draft, group)])]
    tombstoned = len(latest) - len(ids) - len(new)
    state: Literal["found", "tombstoned"] = (
        "found" if ids or added or not tombstoned else "tombstoned"
    )
    return Retrieval(retrieval, state, ids + added, len(added), tombstoned, None)


def _open(context: Context, shelf: ArchiveStorage, package_id: str) -> list[Line]:
    package, published = shelf.get(package_id), Key.published(package_id)
    with context.persona.ledger() as ledger:
        key = (
            published
            if package.manifest.key == published.id
            else ledger.find_key(package.manifest.key)
        )
    if key is None:
        raise AccessError(
            f"It is sealed under key {checks.shown(package.manifest.key)}, which is not in the "
            "keyring. Add that with `doxa key import`."
        )
    items = packages.unpack(package, key)
    tier = Classification(key.purpose)
    own = tier is Classification.PERSONAL
    return [each if own or isinstance(each, Withdrawn) else _foreign(each, tier) for each in items]


def _foreign(item: PackageItem, tier: Classification) -> PackageItem:
    """Others can seal under this key. So it has no more than an agent's voice, in that space."""
    content = item.content
    checks.text(content.text), checks.tags(content.tags), checks.attributes(content.attributes)
    checks.share(item.confidence, "confidence"), checks.moment(item.at, "at")
    checks.project(item.project), checks.name(item.id, "id")
    if item.kind in (Kind.NOTE, Kind.CONSTITUTION) or not _is_whole(item):
        raise IntegrityError(f"It holds a {item.kind} that Doxa did not write.")
    author = checks.name(item.author, "author").removesuffix(" (archive)") + " (archive)"
    scope = {"space": Space(tier), "classification": tier}
    return msgspec.structs.replace(item, **scope, author=author, role=Role.AGENT)


def _is_whole(item: PackageItem) -> bool:
    try:
        return item.kind is not Kind.OBSERVATION or isinstance(
            checks.document(msgspec.json.decode(item.content.text), "fields"), dict
        )
    except BAD_JSON:
        return False


def _known(view: View, item: PackageItem) -> _Held | None:
    rows = [view.row(item.id), *view.index.holders([label("archived", item.id)])[0].tolist()]
    if item.content.fingerprint:
        twins = fingerprinted(view, item.content.fingerprint).tolist()
        rows += [
            row for row in twins if same_scope(view, view.number(item.project), item.space, row)
        ]
    for row in (row for row in rows if row is not None):
        return _Held(view.id(row), view.beliefs.status(row) is Status.FORGOTTEN)
    places = sources(item.content, item.project, item.at) if item.kind is Kind.TURN else []
    grave = next(filter(None, map(view.policies.buried, [item.id, *places])), None)
    return _Held(grave, forgotten=True) if grave else None


def _draft(item: PackageItem) -> Draft:
    content = msgspec.structs.replace(item.content, archived=item.id)
    origin = Origin(Caller(item.author, item.role))
    at = checks.moment(item.at, "at")
    expires = item.expires and checks.moment(item.expires, "expires")
    return Draft(
        content,
        item.kind,
        item.confidence,
        at,
        {},
        expires,
        [],
        classification=item.classification,
        origin=origin,
    )
