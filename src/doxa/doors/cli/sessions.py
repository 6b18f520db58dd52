"""The commands of a working session."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.core import checks
from doxa.core.files import read_small
from doxa.doors.cli import options, render
from doxa.doors.cli.frame import Reply, StoreOptions, command, group
from doxa.doors.cli.options import AllProjects, Global, Mask, Now, Project

if TYPE_CHECKING:
    from doxa.core.records.memory import Sifted
    from doxa.core.records.sessions import Difference, Session

app = group()
session = group("Start, list, export and load sessions.")
app.add_typer(session, name="session")

InSession = Annotated[
    str | None, Option("--session", metavar="ID", help="[default: your latest here]")
]
Parent = Annotated[str | None, Option(metavar="ID", help="The session to follow on from.")]
Size = Annotated[int | None, Option(help="The most characters.")]
When = Annotated[str | None, Option(metavar="DATE|ID", help="A date, or a session's id.")]


@command(app)
def wake(
    store: StoreOptions,
    resume: Annotated[
        str | None, Option("--session", metavar="ID", help="Resume this one.")
    ] = None,
    parent: Parent = None,
    budget: Size = None,
    project: Project = None,
    is_global: Global = False,
) -> Reply:
    """Start a session, and say where things stand."""
    here = options.workspace(project, is_global, writing=True).project
    woken = store.open().wake(here, session=resume, parent=parent, budget=budget)
    return Reply(woken, [woken.text])


@command(app)
def context(
    store: StoreOptions,
    query: Annotated[str, Argument(help="Words, or a whole prompt.")],
    budget: Annotated[int, Option(help="The most characters.")] = 2000,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
    now: Now = None,
    profile: Annotated[bool, Option("--profile", help="Put the profile first.")] = False,
) -> Reply:
    """Print the memories that bear on a query, ready for a prompt."""
    scope = options.scope(project, is_global, all_projects)
    block = store.open().context(query, budget, now=now, profile=profile, **scope)
    return Reply({**vars(block), **scope}, [block.text] if block.text else [])


@command(app)
def note(
    store: StoreOptions,
    text: Annotated[str, Argument(help="The note, or - for standard input.")],
    broadcast: Annotated[bool, Option("--broadcast", help="Let other sessions read it.")] = False,
    handover: Annotated[bool, Option("--handover", help="Leave it for the next session.")] = False,
    chosen: InSession = None,
    project: Project = None,
    is_global: Global = False,
    mask: Mask = True,
) -> Reply:
    """Append to the session's scratchpad."""
    text = read_small(Path("-"), checks.MAX_TEXT).rstrip() if text == "-" else text
    here = options.workspace(project, is_global, writing=True).project
    kept = store.open().note(
        text, broadcast=broadcast, handover=handover, session=chosen, project=here, mask=mask
    )
    return Reply(kept, [f"Added {kept.id} to session {kept.session}.", *kept.notices])


@command(app, "read-notes")
def read_notes(
    store: StoreOptions,
    include_previous: Annotated[
        bool, Option("--include-previous", help="Its ancestors' too.")
    ] = False,
    budget: Size = None,
    chosen: InSession = None,
    project: Project = None,
    is_global: Global = False,
) -> Reply:
    """Show the session's notes, and the project's broadcasts."""
    here = options.workspace(project, is_global).project
    read = store.open().read_notes(include_previous, budget=budget, session=chosen, project=here)
    lines = [
        f"{n.id}  {n.at:%Y-%m-%d %H:%M}  {n.author}: {' '.join(n.text.split())}" for n in read.notes
    ]
    older = f", and {read.omitted:,} older" if read.omitted else ""
    return Reply(
        read, [*lines, f"{render.count(len(lines), 'note')}{older} in {render.scope(here)}."]
    )


@command(app)
def sleep(
    store: StoreOptions,
    memories: Annotated[
        list[str] | None, Option("--memory", help="Learn this too. May be repeated.")
    ] = None,
    handover: Annotated[str | None, Option(help="A note for the next session.")] = None,
    chosen: InSession = None,
    project: Project = None,
    is_global: Global = False,
) -> Reply:
    """End the session, and stage what is worth keeping from it."""
    here = options.workspace(project, is_global, writing=True).project
    slept = store.open().sleep(memories, handover=handover, session=chosen, project=here)
    total = (
        f"Session {slept.session} has ended: {len(slept.learned):,} learned, "
        f"{len(slept.staged):,} staged, {slept.known:,} known, {slept.dropped:,} not staged."
    )
    lines = map(_sifted, [*slept.staged, *slept.rejected])
    told = (line for each in slept.learned for line in render.learned(each))
    return Reply(slept, [*told, *lines, total, *render.notices(slept.notices)])


@command(app)
def diff(
    store: StoreOptions,
    since: When = None,
    until: When = None,
    limit: Annotated[int, Option("--limit", "-n", help="The most to show.")] = 50,
    chosen: InSession = None,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
) -> Reply:
    """Show what changed: by default, since the parent session."""
    scope = options.scope(project, is_global, all_projects)
    found = store.open().diff(
        since,
        until,
        session=chosen,
        project=scope["project"],
        all_projects=all_projects,
        limit=limit,
    )
    more = f", and {found.omitted:,} more," if found.omitted else ""
    total = f"{render.count(len(found.changes), 'change')}{more} in {options.named(scope)}."
    return Reply(
        {**vars(found), **scope}, [*(line for c in found.changes for line in _difference(c)), total]
    )


@command(session)
def start(
    store: StoreOptions,
    parent: Parent = None,
    project: Project = None,
    is_global: Global = False,
) -> Reply:
    """Start a session without waking."""
    here = options.workspace(project, is_global, writing=True).project
    started = store.open().start_session(here, parent=parent)
    return Reply(started, [_session(started)])


@command(session, "list")
def list_sessions(
    store: StoreOptions,
    limit: Annotated[int, Option("--limit", "-n", help="The most to show.")] = 20,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
) -> Reply:
    """List sessions, the most recently active first."""
    scope = options.scope(project, is_global, all_projects)
    found = store.open().sessions.latest(scope["project"], all_projects=all_projects, limit=limit)
    total = f"{render.count(len(found), 'session')} in {options.named(scope)}."
    return Reply({"sessions": found, **scope}, [*map(_session, found), total])


@command(session)
def export(
    store: StoreOptions,
    chosen: Annotated[str, Argument(metavar="ID", help="A session's id.")],
    folder: Annotated[Path, Argument(help="It goes in sessions/ under this folder.")] = Path(),
) -> Reply:
    """Write a session's notes as Tur's YAML, unencrypted."""
    file = store.open(create=False).sessions.export(chosen, folder)
    return Reply({"file": file}, [f"Wrote {file}."])


@command(session)
def load(
    store: StoreOptions,
    path: Annotated[Path, Argument(help="A session's YAML file, or a folder of them.")],
    project: Project = None,
    is_global: Global = False,
) -> Reply:
    """Load sessions from Tur's YAML."""
    here = options.workspace(project, is_global, writing=True).project
    loaded = store.open().sessions.load(path, here)
    return Reply({"sessions": loaded}, map(_session, loaded))


def _session(each: "Session") -> str:
    state, parent = (
        "open" if each.open else "ended",
        f"  after {each.parent}" if each.parent else "",
    )
    where = each.project or "global"
    return (
        f"{each.id}  {each.started_at:%Y-%m-%d %H:%M}  {state:<5}  {each.author}  {where}{parent}"
    )


def _sifted(each: "Sifted") -> str:
    fate = each.outcome or "not staged"  # "dropped" would read as if the note were lost
    why = f"{each.score:.2f}: {', '.join(each.reasons) or 'nothing speaks for it'}"
    return f"- [{each.id or each.source}] {fate} ({why}) {' '.join(each.text.split())}"


def _difference(each: "Difference") -> Iterator[str]:
    text, cause = render.line(each.memory, 160), " ".join(each.cause.split())
    yield f"- [{each.memory.id}] {each.change} {text} ({cause})"
    yield from (f"  {line}" for line in list(render.listed("", each.fell))[1:])
