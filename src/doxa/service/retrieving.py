"""Open an archive's packages, and learn what the store neither holds nor has forgotten."""

from collections.abc import Sequence
from itertools import groupby

import msgspec

from doxa.core import checks
from doxa.core.errors import AccessError, DoxaError, IntegrityError, NotFoundError
from doxa.core.records import Caller
from doxa.core.space_records import Retrieval
from doxa.core.words import Classification, Kind, Role, Space, Status
from doxa.domain.erasure import ARCHIVED, sources
from doxa.ledger import packages
from doxa.ledger.keys import Key
from doxa.ledger.packages import Item
from doxa.service.archivists import Shelf
from doxa.service.context import Context
from doxa.service.drafts import Draft, Origin
from doxa.service.learner import Learner, fingerprinted
from doxa.view.view import View


def fetch(context: Context, shelf: Shelf, wanted: str | None) -> list[Item]:
    held = [each for each in shelf.ids() if wanted in (None, each, each.partition("-")[0])]
    if not held:
        raise NotFoundError("The archivist holds no such package.")
    items = []
    for package_id in held:
        try:
            items += _open(context, shelf, package_id)
        except DoxaError as error:
            raise type(error)(f"Package {package_id}: {error}") from None
    return items


def take_in(context: Context, items: Sequence[Item], retrieval: str) -> Retrieval:
    """Oldest first, so that the judge meets them as they were first met."""
    ordered = sorted({item.id: item for item in items}.values(), key=lambda item: item.at)
    context = context.unguarded()
    known = context.read(lambda view: {item.id: _known(view, item) for item in ordered})
    ids = [row[0] for row in known.values() if row and not row[1]]
    tombstoned, added = sum(1 for row in known.values() if row and row[1]), []
    new = [item for item in ordered if not known[item.id]]
    for (project, space, _), group in groupby(
        new, lambda i: (i.project, i.space, i.kind is Kind.OBSERVATION)
    ):
        added += [each.id for each in Learner(context, project, space).learn([*map(_draft, group)])]
    found = bool(ids or added) or not tombstoned
    return Retrieval(
        retrieval, "found" if found else "tombstoned", ids + added, len(added), tombstoned, None
    )


def _open(context: Context, shelf: Shelf, package_id: str) -> list[Item]:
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
    return items if tier is Classification.PERSONAL else [_foreign(item, tier) for item in items]


def _foreign(item: Item, tier: Classification) -> Item:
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


def _is_whole(item: Item) -> bool:
    try:
        return item.kind is not Kind.OBSERVATION or isinstance(
            checks.document(msgspec.json.decode(item.content.text), "fields"), dict
        )
    except (msgspec.DecodeError, RecursionError):
        return False


def _known(view: View, item: Item) -> tuple[str, bool] | None:
    """The id that it has here, and whether it is forgotten."""
    rows = [view.row(item.id), *fingerprinted(view, ARCHIVED + item.id).tolist()]
    for row in (row for row in rows if row is not None):
        return view.id(row), view.beliefs.status(row) is Status.FORGOTTEN
    places = sources(item.content, item.project, item.at) if item.kind is Kind.TURN else []
    grave = next(filter(None, map(view.policies.buried, [ARCHIVED + item.id, *places])), None)
    return (grave, True) if grave else None


def _draft(item: Item) -> Draft:
    content = msgspec.structs.replace(item.content, fingerprint=ARCHIVED + item.id)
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
