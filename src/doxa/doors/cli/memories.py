"""The commands that store, find and remove memories."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.core.progress import bar
from doxa.core.words import Kind, Space
from doxa.doors.cli import render
from doxa.doors.cli.frame import Reply, Store, command, confirm, group, read_text

if TYPE_CHECKING:
    from doxa.service.reading import Filters
    from doxa.service.workspace import Workspace

app = group()

Id = Annotated[str, Argument(metavar="ID", help="A memory's id.")]
Project = Annotated[str | None, Option(help="The project. [default: this git repository]")]
Global = Annotated[bool, Option("--global", help="Global memory, which every project sees.")]
AllProjects = Annotated[bool, Option("--all-projects", help="Every project, and global memory.")]
Agent = Annotated[str | None, Option("--as", help="Act as this agent, not as the operator.")]
InSpace = Annotated[str, Option(help=f"One of: {', '.join(Space)}.")]
Tags = Annotated[list[str] | None, Option("--tag", help="A tag. May be repeated.")]
Attributes = Annotated[
    list[str] | None, Option("--attribute", metavar="NAME=VALUE", help="May be repeated.")
]
Kinds = Annotated[list[str] | None, Option("--kind", help="Only this kind. May be repeated.")]
Spaces = Annotated[list[str] | None, Option("--space", help="Only this space. May be repeated.")]
Author = Annotated[str | None, Option(help="Only this author's.")]
Since = Annotated[str | None, Option(metavar="DATE", help="Only from this ISO date or time on.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Only up to and including this one.")]
Budget = Annotated[int | None, Option(help="The most characters of text in all the hits.")]
Now = Annotated[str | None, Option(metavar="TIME", help='The time that "yesterday" counts from.')]
Explain = Annotated[bool, Option("--explain", help="Show the signals behind the result.")]


@command(app)
def learn(
    store: Store,
    text: Annotated[str, Argument(help="The statement, or - to read standard input.")],
    project: Project = None,
    is_global: Global = False,
    kind: Annotated[str, Option(help=f"One of: {', '.join(Kind)}.")] = "fact",
    tags: Tags = None,
    attributes: Attributes = None,
    confidence: Annotated[float, Option(help="From 0 to 1.")] = 0.8,
    at: Annotated[str | None, Option(metavar="DATE", help="When it became true.")] = None,
    space: InSpace = "personal",
    ref: Annotated[str | None, Option(help="Where it came from: a file, a URL.")] = None,
    agent: Agent = None,
) -> Reply:
    """Store a statement."""
    text = checks.text(read_text(Path("-"), checks.MAX_TEXT).rstrip() if text == "-" else text)
    here = _workspace(project, is_global, writing=True)
    learned = store.open(agent).learn(
        text,
        project=here.project,
        kind=kind,
        tags=tags,
        attributes=_pairs(attributes),
        confidence=confidence,
        at=at,
        space=space,
        ref=ref,
        branch=here.branch,
        commit=here.commit,
    )
    return Reply(learned, [f"Added {learned.id} to {render.scope(learned.project)}."])


@command(app)
def recall(
    store: Store,
    query: Annotated[str, Argument(help="Words, or a question.")],
    limit: Annotated[int, Option("--limit", "-n", help="The most hits.")] = 10,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
    kinds: Kinds = None,
    tags: Tags = None,
    attributes: Attributes = None,
    author: Author = None,
    spaces: Spaces = None,
    since: Since = None,
    until: Until = None,
    budget: Budget = None,
    now: Now = None,
    explain: Explain = False,
) -> Reply:
    """Find the memories that match a query best."""
    scope = _scope(project, is_global, all_projects)
    filters = scope | _filters(kinds, tags, attributes, author, spaces, since, until)
    hits = store.open().recall(query, limit, budget=budget, now=now, explain=explain, **filters)
    left_out = f", and {hits.omitted:,} more over the budget" if hits.omitted else ""
    total = f"{render.count(len(hits), 'hit')} in {_named(scope)}{left_out}."
    data = {"hits": list(hits), "omitted": hits.omitted, "notices": hits.notices, **scope}
    return Reply(data, [*render.hits(hits), total])


@command(app)
def ask(
    store: Store,
    question: Annotated[str, Argument(help="The question.")],
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
    kinds: Kinds = None,
    tags: Tags = None,
    attributes: Attributes = None,
    author: Author = None,
    spaces: Spaces = None,
    since: Since = None,
    until: Until = None,
    budget: Budget = None,
    now: Now = None,
    explain: Explain = False,
) -> Reply:
    """Cite the memories that answer a question, or abstain."""
    scope = _scope(project, is_global, all_projects)
    filters = scope | _filters(kinds, tags, attributes, author, spaces, since, until)
    answer = store.open().ask(question, budget=budget, now=now, explain=explain, **filters)
    verdict = f"From {_named(scope)}, with confidence {answer.confidence:.2f}."
    if answer.abstained:
        verdict = f"I don't know, from {_named(scope)}. {answer.reason}"
    lines = [*render.hits(answer.citations), verdict, *render.signals(answer.signals or {})]
    return Reply({**vars(answer), **scope}, lines)


@command(app)
def get(store: Store, memory_id: Id) -> Reply:
    """Show one memory in full."""
    memory = store.open().get(memory_id)
    return Reply(memory, render.in_full(memory))


@command(app, "list")
def list_memories(
    store: Store,
    limit: Annotated[int, Option("--limit", "-n", help="The most to show.")] = 20,
    offset: Annotated[int, Option(help="How many to skip.")] = 0,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
    kinds: Kinds = None,
    tags: Tags = None,
    attributes: Attributes = None,
    author: Author = None,
    spaces: Spaces = None,
    since: Since = None,
    until: Until = None,
) -> Reply:
    """List memories, the last stored first."""
    scope = _scope(project, is_global, all_projects)
    filters = scope | _filters(kinds, tags, attributes, author, spaces, since, until)
    page = store.open().memories(limit, offset, **filters)
    lines = [line for memory in page.memories for line in render.summary(memory, width=200)]
    total = render.count(page.total, "memory", "memories")
    return Reply(
        {**vars(page), **scope}, [*lines, f"{len(page.memories):,} of {total} in {_named(scope)}."]
    )


@command(app)
def move(store: Store, memory_id: Id, project: Project = None, is_global: Global = False) -> Reply:
    """Move a memory to a project, or to global memory."""
    target = _workspace(project, is_global, writing=True).project
    if target is None and not is_global:
        raise InputError("This is not a git repository. Say where: --project NAME, or --global.")
    memory = store.open().move(memory_id, target)
    return Reply(memory, [f"{memory.id} is now in {render.scope(target)}."])


@command(app)
def forget(
    store: Store,
    memory_id: Id,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
) -> Reply:
    """Erase a memory for good."""
    memory = store.open()
    confirm(f'Forget "{render.line(memory.get(memory_id), width=200)}" for good?', yes)
    receipt = memory.forget(memory_id)
    lines = [f"Forgot {receipt.id}."]
    if receipt.copies:
        lines.append(f"The same text is still in: {', '.join(receipt.copies)}.")
    if receipt.scrub_pending:
        lines.append("Scrub pending: another process is reading. A later command will finish it.")
    return Reply(receipt, lines)


@command(app, "import")
def import_file(
    store: Store,
    path: Annotated[Path, Argument(help="JSON Lines: speaker, text, at, conversation, ref.")],
    project: Project = None,
    is_global: Global = False,
    space: InSpace = "personal",
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 03/04/2025.")
    ] = None,
    agent: Agent = None,
) -> Reply:
    """Store the turns of a chat file. Run it again to resume."""
    into, memory = _workspace(project, is_global, writing=True).project, store.open(agent)
    with bar(f"Importing {render.printable(path.name)}") as report:
        done = memory.import_chat(
            path, project=into, space=space, day_first=day_first, progress=report
        )
    lines = [f"Skipped line {problem.line}: {problem.reason}" for problem in done.problems]
    lines.append(
        f"Added {render.count(done.added, 'turn')} to {render.scope(into)}; "
        f"{done.known:,} already known, {done.skipped:,} skipped."
    )
    return Reply({**vars(done), "project": into}, lines)


def _workspace(project: str | None, is_global: bool, *, writing: bool = False) -> "Workspace":
    from doxa.service.workspace import Workspace

    return Workspace.find(Path(), project, is_global=is_global, writing=writing)


def _scope(project: str | None, is_global: bool, all_projects: bool) -> "Filters":
    if all_projects and (is_global or project is not None):
        raise InputError("Choose one of --project, --global and --all-projects.")
    here = _workspace(project, is_global or all_projects)
    return {"project": here.project, "all_projects": all_projects}


def _named(scope: "Filters") -> str:
    return render.scope(scope["project"], scope["all_projects"])


def _filters(
    kinds: list[str] | None,
    tags: list[str] | None,
    attributes: list[str] | None,
    author: str | None,
    spaces: list[str] | None,
    since: str | None,
    until: str | None,
) -> "Filters":
    return {
        "kind": kinds,
        "tags": tags,
        "attributes": _pairs(attributes),
        "author": author,
        "space": spaces,
        "since": since,
        "until": until,
    }


def _pairs(attributes: list[str] | None) -> dict[str, str]:
    for pair in attributes or []:
        if "=" not in pair:
            raise InputError(f"The attribute {checks.shown(pair)} has no value. Write NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in attributes or [])
