"""The command that queries observations, and shows the rules that make them."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from doxa.doors.cli import options, render
from doxa.doors.cli.frame import Reply, StoreOptions, command, group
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

if TYPE_CHECKING:
    from doxa.observations.observer import Observer

LINE = 300  # characters of fields; --json has them all

app = group()


@command(app)
def observations(
    store: StoreOptions,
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
    rules: Annotated[bool, Option("--rules", help="Check and show the rules instead.")] = False,
) -> Reply:
    """List what was observed, the latest first."""
    if rules:
        with store.open().observer() as observer:
            return _rules(observer)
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
        f"{each.id}  {render.minute(each.at)}  {each.kind}  {_line(each.fields)}"
        for each in page.observations
    ]
    total = (
        f"{len(lines):,} of {render.count(page.total, 'observation')} in {options.named(scope)}."
    )
    return Reply({**vars(page), **scope}, [*lines, total])


def _line(fields: dict[str, Any]) -> str:
    """The shortest first, so that a long value hides no other."""
    known = [pair for pair in fields.items() if pair[1] is not None]
    if len(text := json.dumps(dict(known), ensure_ascii=False)) <= LINE:
        return text
    known.sort(key=lambda pair: len(str(pair)))
    return json.dumps(dict(known), ensure_ascii=False)[:LINE] + "…"


def _rules(observer: "Observer") -> Reply:
    rules, effects = observer.rules, []
    for rule in rules.observe:
        fields = ", ".join([*rule.constants, *rule.extract])
        effects.append(f"{rule.fact_kind}({fields}) in {rule.space}")
    effects += [f"memories about {', '.join(rule.query)}" for rule in rules.enrich]
    lines = [
        f"{each.title}{'' if each.enabled else ' (off)'}  {', '.join(each.message_types)}"
        f"{', on a condition' if each.condition else ''} -> {effect}"
        for each, effect in zip((*rules.observe, *rules.enrich), effects, strict=True)
    ]
    lines += [f"{name} (dormant)  Incomplete until a host declares it." for name in rules.dormant]
    return Reply(rules, lines)
