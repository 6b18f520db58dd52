"""The commands that find and move memories."""

from typing import Annotated

from typer import Argument, Option

from doxa.core.errors import InputError
from doxa.doors.cli import options, render
from doxa.doors.cli.frame import Reply, StoreOptions, command, group
from doxa.doors.cli.options import (
    AllProjects,
    Attributes,
    Author,
    BelievedAt,
    Budget,
    Expired,
    Explain,
    Global,
    Id,
    Kinds,
    Now,
    Project,
    Since,
    Spaces,
    Statuses,
    Tags,
    TrueAt,
    Until,
)

app = group()


@command(app)
def recall(
    store: StoreOptions,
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
    true_at: TrueAt = None,
    believed_at: BelievedAt = None,
    statuses: Statuses = None,
    expired: Expired = False,
    budget: Budget = None,
    now: Now = None,
    explain: Explain = False,
    rerank: Annotated[
        bool | None, Option("--rerank/--no-rerank", help="Have a slower model reorder the hits.")
    ] = None,
) -> Reply:
    """Find the memories that match a query best."""
    scope = options.scope(project, is_global, all_projects)
    filters = scope | options.filters(
        kinds,
        tags,
        attributes,
        author,
        spaces,
        since,
        until,
        true_at,
        believed_at,
        statuses,
        expired,
    )
    hits = store.open_to_search().recall(
        query, limit, budget=budget, now=now, explain=explain, rerank=rerank, **filters
    )
    left_out = f", and {hits.omitted:,} more over the budget" if hits.omitted else ""
    total = f"{render.count(len(hits), 'hit')} in {options.named(scope)}{left_out}."
    data = {
        "hits": list(hits),
        "omitted": hits.omitted,
        "expired": hits.expired,
        "notices": hits.notices,
        **scope,
    }
    return Reply(data, [*render.hits(hits), total, *render.notices(hits.notices)])


@command(app)
def ask(
    store: StoreOptions,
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
    true_at: TrueAt = None,
    believed_at: BelievedAt = None,
    statuses: Statuses = None,
    expired: Expired = False,
    budget: Budget = None,
    now: Now = None,
    explain: Explain = False,
) -> Reply:
    """Cite the memories that answer a question, or abstain."""
    scope = options.scope(project, is_global, all_projects)
    filters = scope | options.filters(
        kinds,
        tags,
        attributes,
        author,
        spaces,
        since,
        until,
        true_at,
        believed_at,
        statuses,
        expired,
    )
    answer = store.open_to_search().ask(
        question, budget=budget, now=now, explain=explain, **filters
    )
    verdict = f"From {options.named(scope)}, with confidence {answer.confidence:.2f}."
    if answer.abstained:
        verdict = f"I don't know, from {options.named(scope)}. {answer.reason}"
    earlier = (f"    before: {each.text}  {each.id}  {each.at:%Y-%m-%d}" for each in answer.history)
    said = [f"Answer: {answer.text}", *earlier] if answer.text else []
    lines = [*render.hits(answer.citations), *said, verdict, *render.signals(answer.signals or {})]
    return Reply({**vars(answer), **scope}, lines)


@command(app)
def get(store: StoreOptions, memory_id: Id) -> Reply:
    """Show one memory in full."""
    memory = store.open().get(memory_id)
    return Reply(memory, render.in_full(memory))


@command(app, "list")
def list_memories(
    store: StoreOptions,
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
    true_at: TrueAt = None,
    believed_at: BelievedAt = None,
    statuses: Statuses = None,
    expired: Expired = False,
) -> Reply:
    """List memories, the last stored first."""
    scope = options.scope(project, is_global, all_projects)
    filters = scope | options.filters(
        kinds,
        tags,
        attributes,
        author,
        spaces,
        since,
        until,
        true_at,
        believed_at,
        statuses,
        expired,
    )
    page = store.open().memories(limit, offset, **filters)
    lines = [line for memory in page.memories for line in render.summary(memory, width=200)]
    total = render.count(page.total, "memory", "memories")
    return Reply(
        {**vars(page), **scope},
        [*lines, f"{len(page.memories):,} of {total} in {options.named(scope)}."],
    )


@command(app)
def move(
    store: StoreOptions, memory_id: Id, project: Project = None, is_global: Global = False
) -> Reply:
    """Move a memory to a project, or to global memory."""
    target = options.workspace(project, is_global, writing=True).project
    if target is None and not is_global:
        raise InputError("This is not a git repository. Say where: --project NAME, or --global.")
    memory = store.open().move(memory_id, target)
    return Reply(memory, [f"{memory.id} is now in {render.scope(target)}."])
