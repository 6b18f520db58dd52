"""The command that queries observations."""

import json
from typing import Annotated

from typer import Option

from doxa.doors.cli import options, render
from doxa.doors.cli.frame import Reply, Store, command, group
from doxa.doors.cli.options import (
    AllProjects,
    Author,
    Global,
    Kinds,
    Limit,
    Offset,
    Project,
    Since,
    Spaces,
    Tags,
    Until,
)

app = group()


@command(app)
def observations(
    store: Store,
    kinds: Kinds = None,
    fields: Annotated[
        list[str] | None, Option("--field", metavar="NAME=VALUE", help="May be repeated.")
    ] = None,
    correlation_id: Annotated[
        str | None, Option("--correlation", help="Only with this id.")
    ] = None,
    message_kind: Annotated[str | None, Option(help="Only from this kind of message.")] = None,
    latest_by: Annotated[
        str | None, Option(metavar="FIELD", help="For each value of this field, its latest state.")
    ] = None,
    tags: Tags = None,
    author: Author = None,
    spaces: Spaces = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 20,
    offset: Offset = 0,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
) -> Reply:
    """List what was observed, the latest first."""
    scope = options.scope(project, is_global, all_projects)
    page = store.open().observations.query(
        kinds,
        options.pairs(fields),
        message_kind=message_kind,
        correlation_id=correlation_id,
        latest_by=latest_by,
        limit=limit,
        offset=offset,
        project=scope["project"],
        all_projects=all_projects,
        space=spaces,
        tags=tags,
        author=author,
        since=since,
        until=until,
    )
    lines = [
        f"{each.id}  {render.minute(each.at)}  {each.kind}  "
        f"{json.dumps(each.fields, ensure_ascii=False)[:300]}"
        for each in page.observations
    ]
    total = (
        f"{len(lines):,} of {render.count(page.total, 'observation')} in {options.named(scope)}."
    )
    return Reply({**vars(page), **scope}, [*lines, total])
