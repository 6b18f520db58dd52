"""`Doxa.archives`: hand sealed packages to an archivist, and take them back."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Unpack

from doxa.core import checks, paths
from doxa.core.enums import Classification, Ending, Surface
from doxa.core.errors import AccessError, DoxaError, InputError, NotFoundError
from doxa.core.events import ArchivistAdded, Content, Event, PolicyEnded, new_id
from doxa.core.records.memory import Ids
from doxa.core.records.spaces import Archivist, Handoff, Retrieval
from doxa.engine import policy_records
from doxa.engine.change import Change
from doxa.engine.get_and_list import Filters
from doxa.engine.guards import Verbs, operator_only
from doxa.ledger.packages import Package
from doxa.observations.records import recorded
from doxa.sharing import archive_pack, archive_retrieve, archive_storage, clearance
from doxa.sharing.archive_storage import ArchiveStorage
from doxa.view.view import View


class Archives(Verbs):
    """`Doxa.archives`: send sealed packages of memories to a folder or a bucket, and take them
    back.

    Each step is recorded as an observation, whose correlation id is the handoff's or the
    retrieval's.
    """

    @operator_only
    def add(self, name: str, url: paths.Place, tier: str = "personal") -> Archivist:
        """Register a folder or an fsspec URL under a name. `tier` is the strictest that it may
        hold.
        """
        name, url = checks.name(name, "archivist's name"), archive_storage.address(url)
        added = ArchivistAdded(
            new_id(), name, self._context.stamp_in(None), checks.word(tier, Classification)
        )
        self._context.write(
            lambda view: Change([*self._drop(view, name), Event(added, Content(url))])
        )
        return Archivist(name, archive_storage.shown(url), added.tier)

    @operator_only
    def remove(self, name: str) -> None:
        """Unregister an archivist. What it holds stays there."""
        known = self._archivist(name)
        self._context.write(lambda view: Change(self._drop(view, known.name)))

    @operator_only
    def archivists(self) -> list[Archivist]:
        """List the registered archivists."""
        return [replace(each, url=archive_storage.shown(each.url)) for each in self._known()]

    @operator_only
    def packages(self, archivist: str) -> list[str]:
        """List the ids of the packages that an archivist holds."""
        return ArchiveStorage(self._archivist(archivist).url).ids()

    @operator_only
    def send(
        self,
        archivist: str,
        ids: Ids = None,
        *,
        topic: str | None = None,
        **filters: Unpack[Filters],
    ) -> Handoff:
        """Send memories to an archivist. All are sealed and checked before the first goes."""
        context, to, handoff = self._context, self._archivist(archivist), new_id()

        def request(view: View) -> Change[tuple[list[tuple[Package, int]], int]]:
            found = clearance.clear_to_send(
                context, view, ids, filters, Surface.ARCHIVE, to.tier, topic, sure=True
            )
            prepared = list(archive_pack.packed(context, view, found.tiers, to.tier, handoff))
            if not prepared:
                raise InputError(f"Nothing can be archived there. Withheld: {found.withheld:,}.")
            fields = {"archivist": to.name, "packages": [each.manifest.id for each, _ in prepared]}
            events = [
                *found.spent,
                recorded(context, "archival-handoff-requested", fields, handoff),
            ]
            return Change(events, result=(prepared, found.withheld))

        prepared, withheld = context.write(request).result
        shelf, gone, memories, problem = ArchiveStorage(to.url), [], 0, None
        try:
            for package, count in prepared:
                shelf.put(package)
                gone.append(package.manifest.id)
                memories += count
        except DoxaError as error:
            problem = str(error)
        state: Literal["accepted", "failed"] = "failed" if problem else "accepted"
        fields: dict[str, Any] = {"archivist": to.name, "packages": gone}
        fields |= (
            {"failed": prepared[len(gone)][0].manifest.id, "problem": problem} if problem else {}
        )
        self._record(f"archival-handoff-{state}", fields, handoff)
        return Handoff(handoff, state, gone, memories, withheld, problem)

    @operator_only
    def retrieve(self, archivist: str, package: str | None = None) -> Retrieval:
        """Learn back the memories of one package, of one handoff, or of all that it holds."""
        source, retrieval = self._archivist(archivist), new_id()
        wanted = None if package is None else checks.name(package, "package").lower()
        fields: dict[str, Any] = {"archivist": source.name, "package": wanted}
        self._record("archival-retrieval-requested", fields, retrieval)
        try:
            items = archive_retrieve.fetch(self._context, ArchiveStorage(source.url), wanted)
        except DoxaError as error:
            denied = isinstance(error, AccessError)
            done = Retrieval(retrieval, "denied" if denied else "unavailable", [], 0, 0, str(error))
        else:
            done = archive_retrieve.take_in(self._context, items, retrieval)
        fields |= {"added": done.added, "tombstoned": done.tombstoned, "problem": done.problem}
        self._record(f"archival-retrieval-{done.state}", fields, retrieval)
        return done

    def _known(self) -> list[Archivist]:
        def look(view: View) -> list[Archivist]:
            return [
                Archivist(filed.policy.subject, url, filed.policy.tier)
                for filed in view.policies.in_force(ArchivistAdded)
                if (url := policy_records.words_at(view, filed.position))
            ]

        return self._context.read(look)

    def _archivist(self, name: str) -> Archivist:
        known = {each.name: each for each in self._known()}
        if (name := checks.name(name, "archivist's name")) not in known:
            raise NotFoundError(
                f"No archivist is called {checks.shown(name)}. `doxa archive add` adds one."
            )
        return known[name]

    def _drop(self, view: View, name: str) -> list[Event]:
        held, stamp = view.policies.in_force(ArchivistAdded, name), self._context.stamp_in(None)
        return [
            Event(PolicyEnded(f.policy.id, Ending.REVOKED, stamp), erases=(f.position,))
            for f in held
        ]

    def _record(self, kind: str, fields: Mapping[str, Any], correlation: str) -> None:
        self._context.write(
            lambda view: Change([recorded(self._context, kind, fields, correlation)])
        )
