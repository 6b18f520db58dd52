"""The options that several commands take, and what they become."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.core import checks
from doxa.core.enums import Space
from doxa.core.errors import InputError
from doxa.doors.cli import render

if TYPE_CHECKING:
    from doxa.engine.get_and_list import Filters
    from doxa.engine.git_project import Workspace

Id = Annotated[str, Argument(metavar="ID", help="A memory's id.")]
Project = Annotated[str | None, Option(help="The project. [default: this git repository]")]
Global = Annotated[bool, Option("--global", help="Global memory, which every project sees.")]
AllProjects = Annotated[bool, Option("--all-projects", help="Every project, and global memory.")]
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
Encoding = Annotated[
    str | None, Option("--encoding", help="Of the file, such as cp1251. [default: detected]")
]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")]
Override = Annotated[bool, Option("--override", help="With --reason, for the crisis space.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
Reason = Annotated[str | None, Option(help="Why. It is recorded.")]
Limit = Annotated[int, Option("--limit", "-n", help="The most to show.")]
Offset = Annotated[int, Option(help="How many to skip.")]
ApprovedBy = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A member who approved a community forget. May be repeated."),
]
Ids = Annotated[list[str] | None, Argument(metavar="[ID]...", help="[default: all that match]")]
Topic = Annotated[str | None, Option(help="Apply the declassifications for this topic.")]
Mask = Annotated[bool, Option(help="Mask passwords, keys and card numbers.")]
Statuses = Annotated[
    list[str] | None, Option("--status", help="Only this status. May be repeated.")
]
Expired = Annotated[bool, Option("--include-expired", help="What has expired, too.")]
TrueAt = Annotated[str | None, Option(metavar="DATE", help="What was true then.")]
BelievedAt = Annotated[str | None, Option(metavar="DATE", help="What was believed then.")]


def workspace(project: str | None, is_global: bool, *, writing: bool = False) -> "Workspace":
    from doxa.engine.git_project import Workspace

    return Workspace.find(Path(), project, is_global=is_global, writing=writing)


def scope(project: str | None, is_global: bool, all_projects: bool) -> "Filters":
    if all_projects and (is_global or project is not None):
        raise InputError("Choose one of --project, --global and --all-projects.")
    here = workspace(project, is_global or all_projects)
    return {"project": here.project, "all_projects": all_projects}


def named(within: "Filters") -> str:
    return render.scope(within["project"], within["all_projects"])


def filters(
    kinds: list[str] | None,
    tags: list[str] | None,
    attributes: list[str] | None,
    author: str | None,
    spaces: list[str] | None,
    since: str | None,
    until: str | None,
    true_at: str | None,
    believed_at: str | None,
    statuses: list[str] | None,
    include_expired: bool,
) -> "Filters":
    return {
        "kind": kinds,
        "tags": tags,
        "attributes": pairs(attributes),
        "author": author,
        "space": spaces,
        "since": since,
        "until": until,
        "true_at": true_at,
        "believed_at": believed_at,
        "status": statuses,
        "include_expired": include_expired,
    }


def sent(
    ids: list[str] | None,
    tags: list[str] | None,
    spaces: list[str] | None,
    project: str | None,
    is_global: bool,
    all_projects: bool,
) -> "Filters":
    """Ids name their memories in any project."""
    named = ids and project is None and not (is_global or all_projects)
    return {
        "tags": tags,
        "space": spaces,
        **({} if named else scope(project, is_global, all_projects)),
    }


def pairs(attributes: list[str] | None) -> dict[str, str]:
    for pair in attributes or []:
        if "=" not in pair:
            raise InputError(f"The attribute {checks.shown(pair)} has no value. Write NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in attributes or [])
