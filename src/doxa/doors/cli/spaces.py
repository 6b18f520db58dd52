"""The commands that move memories across spaces, and out of the store."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.core import progress
from doxa.doors.cli import forgetting, options, render
from doxa.doors.cli.frame import Reply, StoreOptions, command, group
from doxa.doors.cli.options import (
    AllProjects,
    Global,
    Id,
    Ids,
    Limit,
    Offset,
    Project,
    Reason,
    Spaces,
    Tags,
    Topic,
    Yes,
)

if TYPE_CHECKING:
    from doxa.core.records.spaces import Declassification, Sent, SpaceInfo

app = group()
quarantine = group("Accept or reject what came from outside with no classification.")
app.add_typer(quarantine, name="quarantine")

NewFile = Annotated[Path, Argument(help="A new file, which is not encrypted.")]


@command(app)
def spaces(
    store: StoreOptions,
    space: Annotated[str | None, Argument(help="Show this one's counts and tags instead.")] = None,
) -> Reply:
    """Show each space's policy."""
    if space is None:
        found = store.open().spaces.policies()
        return Reply({"spaces": found}, [line for each in found for line in _policy(each)])
    index = store.open().spaces.index(space)
    held = render.count(index.entry_count, "memory", "memories")
    lines = [f"{held}, {render.count(index.observation_count, 'observation')}."]
    for title, counts in (("Kinds", index.kinds), ("Tags", index.tags)):
        commonest = [f"{name} {count:,}" for name, count in counts.items()][:20]
        lines += [f"{title}: {', '.join(commonest)}"] if commonest else []
    last = index.last_updated_at
    return Reply(index, lines + ([f"Last written to: {render.minute(last)}"] if last else []))


@command(app)
def promote(
    store: StoreOptions,
    memory_id: Id,
    to: Annotated[str, Option(metavar="SPACE", help="The space to copy it into.")],
    reason: Reason = None,
) -> Reply:
    """Copy a memory into another space."""
    copy = store.open().spaces.promote(memory_id, to, reason)
    return Reply(
        copy, [*render.learned(copy), f"It is in the {copy.space} space, by {copy.author}."]
    )


@command(app)
def declassify(
    store: StoreOptions,
    memory_id: Id,
    surface: Annotated[str, Option(help="export, publish or archive.")],
    topic: Annotated[str, Option(help="What it is released for. A sending must name it.")],
    expires: Annotated[str | None, Option(metavar="DATE", help="[default: after one use]")] = None,
    reason: Reason = None,
) -> Reply:
    """Lower a memory by one tier, for one surface and topic."""
    done = store.open().spaces.declassify(memory_id, surface, topic, expires=expires, reason=reason)
    return Reply(done, [_lowering(done)])


@command(app)
def declassifications(
    store: StoreOptions,
    revoke: Annotated[str | None, Option(metavar="ID", help="Take this one back.")] = None,
) -> Reply:
    """List the declassifications, or revoke one."""
    held = store.open().spaces
    found = held.declassifications() if revoke is None else [held.revoke(revoke)]
    return Reply({"declassifications": found}, [*map(_lowering, found)] or ["There are none."])


@command(app)
def export(
    store: StoreOptions,
    file: Annotated[
        str, Argument(help="A new file, which is not encrypted, or - for standard output.")
    ],
    ids: Ids = None,
    form: Annotated[
        str | None,
        Option("--format", help="jsonl, markdown or csv. [default: by the extension, or jsonl]"),
    ] = None,
    audience: Annotated[
        str, Option(help="The strictest tier that its readers may see.")
    ] = "personal",
    topic: Topic = None,
    kinds: options.Kinds = None,
    tags: Tags = None,
    author: options.Author = None,
    spaces: Spaces = None,
    since: options.Since = None,
    until: options.Until = None,
    statuses: options.Statuses = None,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
) -> Reply | None:
    """Write memories out: with their history as JSON Lines, or as Markdown or CSV."""
    filters = options.sent(ids, tags, spaces, project, is_global, all_projects)
    filters |= {"kind": kinds, "author": author, "since": since, "until": until, "status": statuses}
    held, piped = store.open(create=False).spaces, file == "-"
    screen = io.BytesIO()  # a pipe gets the exact bytes, which could drive a terminal
    with progress.bar("Exporting", shown=not piped) as report:
        to = (screen if sys.stdout.isatty() else sys.stdout.buffer) if piped else file
        sent = held.export(
            to, ids, format=form, audience=audience, topic=topic, progress=report, **filters
        )
    lines = _sent(sent, "standard output" if piped else file)
    if not (ids or all_projects):
        shared = "" if filters["project"] is None else " and global memory"
        lines.append(f"That is {options.named(filters)}{shared}. --all-projects takes everything.")
    if not piped:
        return Reply(sent, lines)
    print(render.printable(screen.getvalue().decode()), end="", flush=True)
    print(*map(render.printable, lines), sep="\n", file=sys.stderr)
    return None


@command(app)
def publish(
    store: StoreOptions,
    file: NewFile,
    ids: Ids = None,
    topic: Topic = None,
    tags: Tags = None,
    spaces: Spaces = None,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
) -> Reply:
    """Write what anyone may see as JSON Lines, with the tombstones."""
    filters = options.sent(ids, tags, spaces, project, is_global, all_projects)
    sent = store.open().spaces.publish(file, ids, topic=topic, **filters)
    return Reply(sent, _sent(sent, str(file)))


@command(quarantine, "list")
def list_quarantine(store: StoreOptions, limit: Limit = 20, offset: Offset = 0) -> Reply:
    """List what waits, the oldest first."""
    page = store.open().quarantine.waiting(limit, offset)
    lines = [f"{each.id}  from {each.author}: {render.line(each, 160)}" for each in page.memories]
    return Reply(page, [*lines, f"{len(lines):,} of {page.total:,} in quarantine."])


@command(quarantine)
def accept(store: StoreOptions, memory_id: Id) -> Reply:
    """Let it into the personal space."""
    memory = store.open().quarantine.accept(memory_id)
    return Reply(memory, [f"Accepted {memory.id} as personal. `doxa promote` can share it."])


@command(quarantine)
def reject(store: StoreOptions, memory_id: Id, reason: Reason = None, yes: Yes = False) -> Reply:
    """Forget it."""
    memory = store.open()
    if not yes:
        forgetting.check(memory, memory.forget(memory_id, dry_run=True))
    done = memory.quarantine.reject(memory_id, reason)
    return Reply(done, forgetting.receipt(done))


def _policy(info: "SpaceInfo") -> list[str]:
    kept = f"{info.retention_days:g} days" if info.retention_days else "until forgotten"
    return [
        info.space,
        f"    encryption:  {info.encryption}",
        f"    replication: {', '.join(info.replication) or 'nowhere'}",
        f"    retention:   {kept}",
        f"    promotion:   {'strips' if info.anonymise else 'keeps'} the author",
        f"    forgets:     {info.forget}",
    ]


def _lowering(fact: "Declassification") -> str:
    lasts = f"until {render.minute(fact.expires)}" if fact.expires else "once"
    step = f"{fact.memory} from {fact.was} to {fact.becomes}"
    return f'{fact.id}  [{fact.state}] {step}, for {fact.surface} on "{fact.topic}", {lasts}'


def _sent(sent: "Sent", file: str) -> list[str]:
    graves = f" and {render.count(sent.tombstones, 'tombstone')}" if sent.tombstones else ""
    lines = [f"Wrote {render.count(len(sent.ids), 'memory', 'memories')}{graves} to {file}."]
    left_out = [
        f"The {space} space was left out: spaces.{space}.replication does not include export."
        for space in sent.left_out
    ]
    return lines + render.withheld(sent.withheld) + left_out
