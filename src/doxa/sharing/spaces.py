"""`Doxa.spaces`: each space's policy, and the ways across and out."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from typing import BinaryIO, Unpack

import numpy as np

from doxa.core import checks, paths
from doxa.core.enums import Capability, Classification, Kind, Space
from doxa.core.progress import Report, silent
from doxa.core.records.memory import Ids, Learned, Moment
from doxa.core.records.spaces import Declassification, Sent, SpaceIndex, SpaceInfo
from doxa.engine.get_and_list import Filters
from doxa.engine.guards import Verbs, needs, operator_only
from doxa.engine.rules.filters import Selection, wanted
from doxa.sharing import clearance
from doxa.sharing.promote import declassifications, declassify, promote, revoke
from doxa.view.index_entry import code
from doxa.view.view import View

COMMONEST = 1000  # tags in an index, and kinds likewise
_FIXED = {
    Space.PERSONAL: ("the operator's key", "at once"),
    Space.COMMUNITY: ("the group's key", "on the group's approval"),
    Space.PUBLIC: ("integrity only", "by the operator, leaving a tombstone"),
    Space.CRISIS: ("the operator's key", "by an override with a reason"),
}


class Spaces(Verbs):
    """`Doxa.spaces`: each space's policy, and the ways between spaces and out of the store."""

    def policies(self) -> list[SpaceInfo]:
        """List each space's policy."""
        return [
            SpaceInfo(
                space=space,
                classification=space.classification,
                encryption=encryption,
                replication=list(policy.replication),
                retention_days=policy.retention_days or None,
                anonymise=policy.anonymise,
                forget=forget,
            )
            for space, (encryption, forget) in _FIXED.items()
            for policy in [self._context.settings.spaces.of(space)]
        ]

    @needs(Capability.INDEX)
    def index(self, space: str) -> SpaceIndex:
        """Count a space's memories, kinds and tags, over all the caller's projects."""
        context, chosen = self._context, checks.word(space, Space)

        def look(view: View) -> SpaceIndex:
            context.access(view).check_reading([chosen])
            with view.seen_with(view.sight._replace(blind=False)):
                return view.index.cached(
                    ("index", view.sight, chosen), lambda: _index(view, chosen)
                )

        return context.read(look)

    @needs(Capability.PROMOTE, "spaces.promote")
    def promote(self, memory_id: str, to: str, reason: str | None = None) -> Learned:
        """Copy a memory into another space, and record where the copy came from."""
        return promote(self._context, memory_id, to, reason)

    @needs(Capability.DECLASSIFY, "spaces.declassify")
    def declassify(
        self,
        memory_id: str,
        surface: str,
        topic: str,
        *,
        expires: Moment | None = None,
        reason: str | None = None,
    ) -> Declassification:
        """Lower a memory by one tier, for this surface and topic: once, or until `expires`."""
        return declassify(self._context, memory_id, surface, topic, expires, reason)

    @operator_only
    def declassifications(self) -> list[Declassification]:
        """List the declassifications."""
        return declassifications(self._context)

    @operator_only
    def revoke(self, declassification_id: str) -> Declassification:
        """End a declassification."""
        return revoke(self._context, declassification_id)

    @operator_only
    def export(
        self,
        path: paths.Place | BinaryIO,
        ids: Ids = None,
        *,
        format: str | None = None,  # noqa: A002 - the word that users expect
        audience: str = "personal",
        topic: str | None = None,
        progress: Report = silent,
        **filters: Unpack[Filters],
    ) -> Sent:
        """Write what this audience may see to a new file or a stream. With no filter, all of it.

        `jsonl` has the history, and loads into another store. `markdown` and `csv` list what is
        current. By default the file's extension decides.
        """
        from doxa.sharing.export import ExportRequest, export

        order = ExportRequest(ids, filters, checks.word(audience, Classification), topic)
        # What leaves is the ledger's own state, whatever branch the caller is on.
        return export(replace(self._context, checkout=None), path, format, order, progress)

    @operator_only
    def publish(
        self,
        path: paths.Place,
        ids: Ids = None,
        *,
        topic: str | None = None,
        **filters: Unpack[Filters],
    ) -> Sent:
        """Write the current memories that anyone may see, and the public space's tombstones."""
        return clearance.publish(self._context, paths.path(path), ids, filters, topic)


def _index(view: View, space: Space) -> SpaceIndex:
    columns = view.index.memories
    here = view.in_sight & (columns.space == code(space))
    rows = np.flatnonzero(wanted(view, Selection(all_projects=True, spaces=(space,)))).tolist()
    kinds: Counter[str] = Counter()
    tags: Counter[str] = Counter()
    for row in rows:
        if content := view.content(row):
            kinds[content.artifact or list(Kind)[columns.kind[row]].value] += 1
            tags.update(content.tags)
    observed = here & (columns.kind == code(Kind.OBSERVATION)) & (columns.passages > 0)
    last = columns.recorded[here].max(initial=0)
    return SpaceIndex(
        space=space,
        entry_count=len(rows),
        observation_count=int(observed.sum()),
        kinds=dict(kinds.most_common(COMMONEST)),
        tags=dict(tags.most_common(COMMONEST)),
        last_updated_at=datetime.fromtimestamp(last, UTC) if last else None,
    )
