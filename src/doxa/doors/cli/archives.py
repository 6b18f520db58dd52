"""The commands of `doxa archive`."""

from typing import Annotated

from typer import Argument, Option

from doxa.core.errors import AccessError, StorageError
from doxa.doors.cli import options, render
from doxa.doors.cli.frame import EXIT_CODES, Reply, StoreOptions, command, group
from doxa.doors.cli.options import AllProjects, Global, Ids, Project, Spaces, Tags, Topic

app = group("Hand sealed memories to an archivist, and take them back.")

Name = Annotated[str, Argument(metavar="ARCHIVIST", help="An archivist's name.")]


@command(app)
def add(
    store: StoreOptions,
    name: Name,
    url: Annotated[str, Argument(help="A folder, or any fsspec URL.")],
    tier: Annotated[str, Option(help="The strictest tier that it may be handed.")] = "personal",
) -> Reply:
    """Add an archivist, or change its address."""
    added = store.open().archives.add(name, url, tier)
    return Reply(added, [f"{added.name} is at {added.url}, for {added.tier} memories and looser."])


@command(app)
def remove(store: StoreOptions, name: Name) -> Reply:
    """Drop an archivist from the list. What it holds stays there."""
    store.open().archives.remove(name)
    return Reply({"removed": name}, [f"Removed {name}. What it holds is still there."])


@command(app, "list")
def list_archives(
    store: StoreOptions,
    name: Annotated[str | None, Argument(help="List this one's packages instead.")] = None,
) -> Reply:
    """List the archivists."""
    if name is not None:
        held = store.open().archives.packages(name)
        return Reply({"packages": held}, held or ["It holds no package."])
    found = store.open().archives.archivists()
    lines = [f"{each.name}  {each.tier}  {each.url}" for each in found]
    return Reply({"archivists": found}, lines or ["There is none. Try `doxa archive add`."])


@command(app)
def send(
    store: StoreOptions,
    name: Name,
    ids: Ids = None,
    topic: Topic = None,
    tags: Tags = None,
    spaces: Spaces = None,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
) -> Reply:
    """Hand over the current memories."""
    filters = options.sent(ids, tags, spaces, project, is_global, all_projects)
    done = store.open().archives.send(name, ids, topic=topic, **filters)
    memories = render.count(done.memories, "memory", "memories")
    gone = f"{memories} in {render.count(len(done.packages), 'package')}"
    if done.problem:
        return Reply(
            done,
            [f"Handoff {done.id} failed after {gone}.", done.problem],
            EXIT_CODES[StorageError],
        )
    return Reply(
        done, [f"Handoff {done.id} was accepted: {gone}.", *render.withheld(done.withheld)]
    )


@command(app)
def retrieve(
    store: StoreOptions,
    name: Name,
    package: Annotated[str | None, Argument(help="A package or a handoff. [default: all]")] = None,
) -> Reply:
    """Learn what an archivist holds, except what was forgotten here."""
    done = store.open().archives.retrieve(name, package)
    if done.problem:
        code = EXIT_CODES[AccessError if done.state == "denied" else StorageError]
        return Reply(done, [f"{done.state.title()}. {done.problem}"], code)
    counts = f"{done.added:,} added, {len(done.ids) - done.added:,} already here"
    return Reply(
        done,
        [f"{done.state.title()}: {counts}, {done.tombstoned:,} forgotten or withdrawn."],
    )
