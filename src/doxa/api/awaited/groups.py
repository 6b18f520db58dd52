"""The groups of `AsyncDoxa`. Each names the methods of its namesake, and says which only read."""

from typing import Self

import doxa
from doxa.api.awaited.layer import AsyncVerbs, Value, reads, value, writes


class AsyncApprovals(AsyncVerbs):
    """`AsyncDoxa.approvals`: the methods of `Approvals`, awaited."""

    waiting = reads(doxa.Approvals.waiting)
    get = reads(doxa.Approvals.get)
    preview = writes(doxa.Approvals.preview)
    approve = writes(doxa.Approvals.approve)
    reject = writes(doxa.Approvals.reject)
    remembered = reads(doxa.Approvals.remembered)
    revoke = writes(doxa.Approvals.revoke)


class AsyncArchives(AsyncVerbs):
    """`AsyncDoxa.archives`: the methods of `Archives`, awaited."""

    add = writes(doxa.Archives.add)
    remove = writes(doxa.Archives.remove)
    archivists = reads(doxa.Archives.archivists)
    packages = reads(doxa.Archives.packages)
    send = writes(doxa.Archives.send)
    retrieve = writes(doxa.Archives.retrieve)


class AsyncCapture(AsyncVerbs):
    """`AsyncDoxa.capture`: the methods of `Capture`, awaited."""

    turn = writes(doxa.Capture.turn)
    is_task = reads(doxa.Capture.is_task)
    state = reads(doxa.Capture.state)
    pause = writes(doxa.Capture.pause)
    resume = writes(doxa.Capture.resume)
    off = writes(doxa.Capture.off)
    on = writes(doxa.Capture.on)


class AsyncConstitution(AsyncVerbs):
    """`AsyncDoxa.constitution`: the methods of `Constitution`, awaited."""

    get = reads(doxa.Constitution.get)
    block = reads(doxa.Constitution.block)
    versions = reads(doxa.Constitution.versions)
    load = writes(doxa.Constitution.load)
    set = writes(doxa.Constitution.set)
    adopt = writes(doxa.Constitution.adopt)


class AsyncCrisis(AsyncVerbs):
    """`AsyncDoxa.crisis`: the methods of `Crisis`, awaited."""

    read = writes(doxa.Crisis.read)
    status = writes(doxa.Crisis.status)
    resolve = writes(doxa.Crisis.resolve)


class AsyncDispatches(AsyncVerbs):
    """`AsyncDoxa.dispatches`: the methods of `Dispatches`, awaited."""

    observe = writes(doxa.Dispatches.observe)
    enrich = reads(doxa.Dispatches.enrich)


class AsyncEntries(AsyncVerbs):
    """`AsyncDoxa.entries`: the methods of `Entries`, awaited."""

    write = writes(doxa.Entries.write)
    get = reads(doxa.Entries.get)
    find = reads(doxa.Entries.find)
    cached = reads(doxa.Entries.cached)
    put = writes(doxa.Entries.put)
    item = reads(doxa.Entries.item)
    delete = writes(doxa.Entries.delete)
    search = reads(doxa.Entries.search)
    namespaces = reads(doxa.Entries.namespaces)


class AsyncImports(AsyncVerbs):
    """`AsyncDoxa.imports`: the methods of `Imports`, awaited."""

    all = reads(doxa.Imports.all)
    undo = writes(doxa.Imports.undo)


class AsyncIntegrity(AsyncVerbs):
    """`AsyncDoxa.ledger`: the methods of `Integrity`, awaited."""

    verify = writes(doxa.Integrity.verify)
    accept = writes(doxa.Integrity.accept)
    erasures = reads(doxa.Integrity.erasures)
    prove = writes(doxa.Integrity.prove)


class AsyncKeys(AsyncVerbs):
    """`AsyncDoxa.keys`: the methods of `Keys`, awaited."""

    info = writes(doxa.Keys.info)
    export = writes(doxa.Keys.export)
    rotate = writes(doxa.Keys.rotate)
    add_generation = writes(doxa.Keys.add_generation)


class AsyncLineage(AsyncVerbs):
    """`AsyncDoxa.sessions`: the methods of `Lineage`, awaited."""

    get = reads(doxa.Lineage.get)
    latest = reads(doxa.Lineage.latest)
    of_host = reads(doxa.Lineage.of_host)
    for_host = writes(doxa.Lineage.for_host)
    of_process = reads(doxa.Lineage.of_process)
    end = writes(doxa.Lineage.end)
    export = writes(doxa.Lineage.export)
    load = writes(doxa.Lineage.load)


class AsyncMemoric(AsyncVerbs):
    """`AsyncDoxa.memoric`: the methods of `Memoric`, awaited."""

    code = reads(doxa.Memoric.code)
    codes = reads(doxa.Memoric.codes)
    domains: Value[tuple[str, ...]] = value(doxa.Memoric)
    experiments = writes(doxa.Memoric.experiments)


class AsyncObservations(AsyncVerbs):
    """`AsyncDoxa.observations`: the methods of `Observations`, awaited."""

    record = writes(doxa.Observations.record)
    query = reads(doxa.Observations.query)


class AsyncOverview(AsyncVerbs):
    """`AsyncDoxa.overview`: the methods of `Overview`, awaited."""

    search = reads(doxa.Overview.search)
    web = reads(doxa.Overview.web)
    inbox = reads(doxa.Overview.inbox)
    census = reads(doxa.Overview.census)
    questions = reads(doxa.Overview.questions)
    authors = reads(doxa.Overview.authors)
    projects = reads(doxa.Overview.projects)
    position = reads(doxa.Overview.position)
    sessions = reads(doxa.Overview.sessions)
    notes = reads(doxa.Overview.notes)
    wake = reads(doxa.Overview.wake)


class AsyncPassports(AsyncVerbs):
    """`AsyncDoxa.passports`: the methods of `Passports`, awaited."""

    issue = writes(doxa.Passports.issue)
    revoke = writes(doxa.Passports.revoke)
    all = reads(doxa.Passports.all)


class AsyncQuarantine(AsyncVerbs):
    """`AsyncDoxa.quarantine`: the methods of `Quarantine`, awaited."""

    waiting = reads(doxa.Quarantine.waiting)
    accept = writes(doxa.Quarantine.accept)
    reject = writes(doxa.Quarantine.reject)


class AsyncSpaces(AsyncVerbs):
    """`AsyncDoxa.spaces`: the methods of `Spaces`, awaited."""

    policies = reads(doxa.Spaces.policies)
    index = reads(doxa.Spaces.index)
    promote = writes(doxa.Spaces.promote)
    declassify = writes(doxa.Spaces.declassify)
    declassifications = reads(doxa.Spaces.declassifications)
    revoke = writes(doxa.Spaces.revoke)
    export = writes(doxa.Spaces.export)
    publish = writes(doxa.Spaces.publish)


class AsyncTeam(AsyncVerbs):
    """`AsyncDoxa.team`: the methods of `Team`, awaited."""

    join = writes(doxa.Team.join)
    members = reads(doxa.Team.members)
    remove = writes(doxa.Team.remove)
    ignored = reads(doxa.Team.ignored)


class AsyncObserver(AsyncVerbs):
    """An `Observer`, whose methods are awaited. Get one from `AsyncDoxa.observer`."""

    observe_dispatch = reads(doxa.Observer.observe_dispatch)
    observe_phase = reads(doxa.Observer.observe_phase)
    enrich = reads(doxa.Observer.enrich)
    flush = writes(doxa.Observer.flush)
    close = writes(doxa.Observer.close)
    counts: Value[doxa.Counts] = value(doxa.Observer)

    async def __aenter__(self) -> Self:
        await self._threads.read(self._plain)
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()
