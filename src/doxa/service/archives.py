"""`Doxa.archives`: hand sealed packages to an archivist, and take them back."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal, Unpack

import msgspec

from doxa.core import checks, places
from doxa.core.errors import AccessError, DoxaError, InputError, NotFoundError
from doxa.core.events import ArchivistAdded, Content, Event, PolicyEnded, new_id
from doxa.core.records import Ids
from doxa.core.space_records import Archivist, Handoff, Retrieval
from doxa.core.words import Classification, Ending, Space, Surface
from doxa.domain.erasure import ARCHIVED
from doxa.ledger import packages
from doxa.ledger.keys import Key
from doxa.ledger.packages import Item, Package
from doxa.service import archivists, policies, retrieving, sending
from doxa.service.archivists import Shelf
from doxa.service.observations import recorded
from doxa.service.persona import Change
from doxa.service.promoting import ANONYMOUS, anonymised
from doxa.service.reading import Filters
from doxa.service.verbs import Verbs, operator_only
from doxa.view.view import View

PACKAGE_ITEMS, PACKAGE_BYTES = 500, 8_000_000


class Archives(Verbs):
    """Each step is an observation, whose correlation id is the handoff's or the retrieval's."""

    @operator_only
    def add(self, name: str, url: places.Place, tier: str = "personal") -> Archivist:
        """Know a folder or an fsspec URL by this name. `tier` is the strictest that it may hold."""
        name, url = checks.name(name, "archivist's name"), archivists.address(url)
        added = ArchivistAdded(
            new_id(), name, self._context.stamp_in(None), checks.word(tier, Classification)
        )
        self._context.write(
            lambda view: Change([*self._drop(view, name), Event(added, Content(url))])
        )
        return Archivist(name, archivists.shown(url), added.tier)

    @operator_only
    def remove(self, name: str) -> None:
        """What it holds stays there."""
        known = self._archivist(name)
        self._context.write(lambda view: Change(self._drop(view, known.name)))

    @operator_only
    def archivists(self) -> list[Archivist]:
        return [replace(each, url=archivists.shown(each.url)) for each in self._known()]

    @operator_only
    def packages(self, archivist: str) -> list[str]:
        return Shelf(self._archivist(archivist).url).ids()

    @operator_only
    def send(
        self,
        archivist: str,
        ids: Ids = None,
        *,
        topic: str | None = None,
        **filters: Unpack[Filters],
    ) -> Handoff:
        """Every package is sealed and read back before the first one goes."""
        context, to, handoff = self._context, self._archivist(archivist), new_id()
        prepared: list[Package] = []
        withheld: list[int] = []

        def request(view: View) -> Change:
            found = sending.consign(context, view, ids, filters, Surface.ARCHIVE, to.tier, topic)
            if not found.tiers:
                raise InputError(f"Nothing can be archived there. Withheld: {found.withheld:,}.")
            prepared[:], withheld[:] = (
                self._pack(view, found.tiers, to.tier, handoff),
                [found.withheld],
            )
            fields = {"archivist": to.name, "packages": [each.manifest.id for each in prepared]}
            return Change(
                [*found.spent, recorded(context, "archival-handoff-requested", fields, handoff)]
            )

        context.write(request)
        shelf, gone, memories, problem = Shelf(to.url), [], 0, None
        try:
            for package in prepared:
                shelf.put(package)
                gone.append(package.manifest.id)
                memories += len(package.manifest.items)
        except DoxaError as error:
            problem = str(error)
        state: Literal["accepted", "failed"] = "failed" if problem else "accepted"
        fields: dict[str, Any] = {"archivist": to.name, "packages": gone}
        fields |= {"failed": prepared[len(gone)].manifest.id, "problem": problem} if problem else {}
        self._record(f"archival-handoff-{state}", fields, handoff)
        return Handoff(handoff, state, gone, memories, withheld[0], problem)

    @operator_only
    def retrieve(self, archivist: str, package: str | None = None) -> Retrieval:
        """One package, a handoff's, or all. Each is checked before any memory is learned."""
        source, retrieval = self._archivist(archivist), new_id()
        wanted = None if package is None else checks.name(package, "package").lower()
        fields: dict[str, Any] = {"archivist": source.name, "package": wanted}
        self._record("archival-retrieval-requested", fields, retrieval)
        try:
            items = retrieving.fetch(self._context, Shelf(source.url), wanted)
        except DoxaError as error:
            denied = isinstance(error, AccessError)
            done = Retrieval(retrieval, "denied" if denied else "unavailable", [], 0, 0, str(error))
        else:
            done = retrieving.take_in(self._context, items, retrieval)
        fields |= {"added": done.added, "tombstoned": done.tombstoned, "problem": done.problem}
        self._record(f"archival-retrieval-{done.state}", fields, retrieval)
        return done

    def _pack(
        self,
        view: View,
        tiers: Mapping[int, Classification],
        audience: Classification,
        handoff: str,
    ) -> list[Package]:
        """The operator's own archivist gets the operator's key. Others get each tier's."""
        sealed_for = {
            row: audience if audience is Classification.PERSONAL else tier
            for row, tier in tiers.items()
        }
        made: list[Package] = []
        for tier in Classification:
            rows = [row for row in tiers if sealed_for[row] is tier]
            for items in _batches([self._item(view, row, tiers[row], audience) for row in rows]):
                package_id = f"{handoff}-{len(made) + 1}"
                with self._context.persona.ledger() as ledger:
                    key = (
                        Key.published(package_id)
                        if tier is Classification.PUBLIC
                        else ledger.current_key(tier)
                    )
                made.append(packages.pack(package_id, items, key))
                packages.unpack(made[-1], key)
        return made

    def _item(self, view: View, row: int, tier: Classification, audience: Classification) -> Item:
        added, memory, content = view.added(row), view.memory(row), view.content(row) or Content("")
        came_back = (content.fingerprint or "").startswith(ARCHIVED)
        first_id = (content.fingerprint or "").removeprefix(ARCHIVED) if came_back else added.id
        content, author = msgspec.structs.replace(content, fingerprint=None), memory.author
        if sending.is_anonymous(self._context, added.space, audience):
            content, author = anonymised(content), ANONYMOUS
        space = added.space if audience is Classification.PERSONAL else Space(tier)
        said = author, added.stamp.role, memory.confidence, added.at
        return Item(
            first_id, added.kind, space, tier, memory.project, *said, content, memory.expires
        )

    def _known(self) -> list[Archivist]:
        def look(view: View) -> list[Archivist]:
            return [
                Archivist(filed.policy.subject, url, filed.policy.tier)
                for filed in view.policies.in_force(ArchivistAdded)
                if (url := policies.words_at(view, filed.position))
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


def _batches(items: list[Item]) -> Iterator[list[Item]]:
    start = size = 0
    for end, item in enumerate(items, 1):
        size += len(msgspec.json.encode(item))
        if end - start == PACKAGE_ITEMS or size >= PACKAGE_BYTES or end == len(items):
            yield items[start:end]
            start, size = end, 0
