"""The command that keeps several machines in step."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.core.errors import InputError
from doxa.core.progress import bar
from doxa.doors.cli import render
from doxa.doors.cli.frame import Reply, StoreOptions, command, group

if TYPE_CHECKING:
    from doxa import SyncStatus

app = group()


@command(app)
def sync(
    store: StoreOptions,
    location: Annotated[
        str | None, Argument(help="A folder or an s3:// URL. It is remembered.")
    ] = None,
    status: Annotated[
        bool, Option("--status", help="Only show when each machine was last heard from.")
    ] = False,
    stop: Annotated[bool, Option("--stop", help="Stop syncing on this machine.")] = False,
) -> Reply:
    """Exchange memories with your other machines, through a folder or a bucket."""
    if status + stop + (location is not None) > 1:
        raise InputError("Give only one of a location, --status and --stop.")
    memory = store.open(create=location is not None)
    if stop:
        memory.stop_sync()
        return Reply(memory.sync_status(), ["This machine no longer syncs. No file was deleted."])
    if status:
        found = memory.sync_status()
        if found.location is None:
            return Reply(found, ["This store does not sync. `doxa sync LOCATION` starts that."])
        when = f"last on {found.synced_at:%Y-%m-%d %H:%M}" if found.synced_at else "not yet done"
        files = render.count(found.files, "file", "files")
        return Reply(found, [f"Syncs through {found.location} ({files}), {when}.", *_lines(found)])
    with bar("Syncing") as report:
        done = memory.sync(location, progress=report)
    judged = f" Judged {render.count(done.judged, 'memory', 'memories')}." if done.judged else ""
    received = render.count(done.received, "change", "changes")
    told = f"Received {received} and sent {done.sent:,}, through {done.location}.{judged}"
    return Reply(done, [told, *_lines(done)])


def _lines(found: "SyncStatus") -> Iterator[str]:
    from doxa.core.records.memory import Degraded

    if found.error:
        yield f"The latest sync failed. {found.error}"
    for each in (each for each in found.machines if not each.is_this):
        heard = each.last_heard.astimezone()
        yield f"{each.host} ({each.name}) was last heard on {heard:%Y-%m-%d %H:%M}."
    if len(found.machines) < 2:
        yield "No other machine has been heard from yet."
    if found.waiting:
        yield f"Waiting for an earlier file: {render.count(found.waiting, 'change', 'changes')}."
    yield from found.problems
    yield from (each for each in found.notices if not isinstance(each, Degraded))  # logged
