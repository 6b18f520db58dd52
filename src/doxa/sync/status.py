"""How sync stands, from what this machine last saw. Nothing here reaches the location."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from doxa.core.enums import Space
from doxa.core.errors import DoxaError
from doxa.core.records.sessions import Check
from doxa.core.records.sync import SyncMachine, SyncStatus
from doxa.engine.context import Context
from doxa.engine.sync_setup import SyncSetup, read_setup
from doxa.sharing.archive_storage import shown
from doxa.sync import projects, setup
from doxa.sync.envelope import Problem
from doxa.sync.rules.outgoing import spaces_sent
from doxa.sync.state import State

AHEAD = timedelta(hours=1)  # a clock that is further ahead than this is worth a word
FILES_NAMED = 3  # for each problem


def status(context: Context) -> SyncStatus:
    if (chosen := read_setup(context.store)) is None:
        return SyncStatus(None, None, None, [], 0, 0, [], [])
    with setup.opened_state(context) as state:
        return described(context, state, chosen, state.facts().notices)


def described(
    context: Context, state: State, chosen: SyncSetup, notices: Sequence[str]
) -> SyncStatus:
    facts, files, now = state.facts(), state.files().values(), context.now()
    machines = [SyncMachine(*each, each[0] == facts.machine) for each in state.machines()]
    machines.sort(key=lambda each: each.last_heard, reverse=True)
    problems = [
        f"{_named(names)} {problem}"
        for problem in Problem
        if (names := [file.name for file in files if file.problem == problem.name])
    ]
    told = [
        f"The clock of {each.host} ({each.name}) is ahead of this machine's. Set both right: "
        "they decide which of two statements is later, and what expires."
        for each in machines
        if each.last_heard > now + AHEAD
    ]
    if renamed := [file.name for file in files if file.renamed and not file.problem]:
        told.append(f"{_named(renamed)} is a renamed copy. It was read, and does no harm.")
    told += [
        f"The {space} space stays on this machine: spaces.{space}.replication lacks sync."
        for space in Space
        if space not in (*spaces_sent(context.settings), Space.CRISIS)
    ]
    return SyncStatus(
        shown(chosen.location),
        facts.synced_at,
        facts.error,
        machines,
        len(files),
        facts.waiting,
        [*problems, *facts.problems],
        list(dict.fromkeys([*notices, *told])),
    )


def checks(context: Context) -> Iterator[Check]:
    """For the doctor."""
    try:
        found, advice = status(context), projects.other_names(context)
    except DoxaError as error:
        yield Check("sync", "Its state cannot be read.", str(error))
        return
    when = f"last on {found.synced_at:%Y-%m-%d %H:%M}" if found.synced_at else "not yet done"
    failed = found.error and f"The latest sync failed. {found.error}"
    yield Check("sync", f"Through {found.location}, {when}.", failed)
    for each in (each for each in found.machines if not each.is_this):
        heard = each.last_heard.astimezone()
        yield Check("sync", f"{each.host} ({each.name}) was last heard on {heard:%Y-%m-%d %H:%M}.")
    if found.waiting:
        yield Check("sync", f"{found.waiting:,} changes wait for an earlier one to arrive.")
    yield from (Check("sync", "Something was passed over.", each) for each in found.problems)
    yield from (Check("sync", notice) for notice in (*found.notices, *advice))


def _named(names: Sequence[str]) -> str:
    more = f" and {len(names) - FILES_NAMED:,} more" if len(names) > FILES_NAMED else ""
    listed = ", ".join(names[:FILES_NAMED]) + more
    return f"Each of {listed}" if len(names) > 1 else listed
