"""Seal memories into an archive's packages."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
import numpy as np

from doxa.core.enums import ANONYMOUS, RECALLED, UNLISTED, Classification, Kind, Space, Surface
from doxa.core.events import Content, Declassified
from doxa.engine.context import Context
from doxa.ledger import packages
from doxa.ledger.keys import Key
from doxa.ledger.packages import Line, Package, PackageItem, Withdrawn
from doxa.sharing import clearance
from doxa.sharing.promote import anonymised
from doxa.view.index_entry import among
from doxa.view.view import View

PACKAGE_ITEMS, PACKAGE_BYTES = 500, 8_000_000


def packed(
    context: Context,
    view: View,
    tiers: Mapping[int, Classification],
    audience: Classification,
    handoff: str,
) -> list[tuple[Package, int]]:
    """Each with its number of memories. The operator's own archivist gets the operator's key."""
    lines: dict[Classification, list[Line]] = {tier: [] for tier in Classification}
    for row, tier in tiers.items():
        sealed_for = audience if audience is Classification.PERSONAL else tier
        lines[sealed_for].append(_item(context, view, row, tier, audience))
    if gone := _gone(context, view, audience):
        lines[audience].append(Withdrawn(gone, context.now()))
    made: list[tuple[Package, int]] = []
    for tier, batch in ((key, each) for key in lines for each in _batches(lines[key])):
        package_id, public = f"{handoff}-{len(made) + 1}", tier is Classification.PUBLIC
        with context.persona.ledger() as ledger:
            key = (
                Key.published(package_id) if public else ledger.current_key(tier, view.team.roster)
            )
        package = packages.pack(package_id, batch, key)
        made.append(
            (package, sum(isinstance(each, PackageItem) for each in packages.unpack(package, key)))
        )
    return made


def _item(
    context: Context, view: View, row: int, tier: Classification, audience: Classification
) -> PackageItem:
    added, memory, content = view.added(row), view.memory(row), view.content(row) or Content("")
    first_id, author = content.archived or added.id, memory.author
    fingerprint = content.fingerprint if added.kind is Kind.TURN else None
    if clearance.is_anonymous(context, added.space, audience):
        content, author, fingerprint = anonymised(content), ANONYMOUS, None
    content = msgspec.structs.replace(content, fingerprint=fingerprint, archived=None)
    space = added.space if audience is Classification.PERSONAL else Space(tier)
    said = author, added.stamp.role, memory.confidence, added.at
    return PackageItem(
        first_id,
        added.kind,
        space,
        tier,
        memory.project,
        *said,
        content,
        context.now(),
        memory.expires,
    )


def _gone(context: Context, view: View, audience: Classification) -> list[str]:
    """The ids of what no longer stands, and could once have gone to this audience."""
    columns, policies = view.index.memories, context.settings.spaces
    fallen = ~among(columns.status, RECALLED)
    fallen &= ~among(columns.kind, UNLISTED) & ~columns.staged
    lowered = {
        each.policy.subject
        for each in view.policies.all(Declassified)
        if each.policy.surface is Surface.ARCHIVE
    }
    return [
        (content.archived if (content := view.content(row)) else None) or added.id
        for row in np.flatnonzero(fallen).tolist()
        if Surface.ARCHIVE in policies.of((added := view.added(row)).space).replication
        and (added.classification.rank <= audience.rank or added.id in lowered)
    ]


def _batches(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    start = size = 0
    for end, line in enumerate(lines, 1):
        size += len(msgspec.json.encode(line))
        if end - start == PACKAGE_ITEMS or size >= PACKAGE_BYTES or end == len(lines):
            yield lines[start:end]
            start, size = end, 0
