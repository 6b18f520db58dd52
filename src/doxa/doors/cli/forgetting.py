"""The command that erases."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from doxa.core.errors import InputError
from doxa.doors.cli import options, render
from doxa.doors.cli.frame import Reply, StoreOptions, command, confirm, group
from doxa.doors.cli.options import (
    AllProjects,
    ApprovedBy,
    Author,
    DryRun,
    Global,
    Kinds,
    Override,
    Project,
    Reason,
    Since,
    Spaces,
    Tags,
    Until,
    Yes,
)

if TYPE_CHECKING:
    from doxa import Doxa
    from doxa.core.records.forgetting import Forgotten
    from doxa.forget.forget import ForgetFilters, ForgetOptions

app = group()


@command(app)
def forget(
    store: StoreOptions,
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="Or give filters.")] = None,
    tags: Tags = None,
    author: Author = None,
    since: Since = None,
    until: Until = None,
    matching: Annotated[str | None, Option(help="Only what holds this text.")] = None,
    conversation: Annotated[str | None, Option(help="Only this conversation.")] = None,
    kinds: Kinds = None,
    spaces: Spaces = None,
    everything: Annotated[bool, Option("--everything", help="All that the project holds.")] = False,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
    copies: Annotated[bool, Option("--copies", help="Wherever else the text lives, too.")] = False,
    reason: Reason = None,
    approved_by: ApprovedBy = None,
    override: Override = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> Reply:
    """Erase memories for good, by id or by filter."""
    where: ForgetFilters = {"tags": tags, "author": author, "since": since, "until": until}
    where |= {"matching": matching, "conversation": conversation, "kind": kinds, "space": spaces}
    how: ForgetOptions = {
        "copies": copies,
        "reason": reason,
        "approved_by": approved_by,
        "override": override,
    }
    filtered = any(each is not None for each in (*where.values(), project))
    if ids and (filtered or everything or is_global or all_projects):
        raise InputError("Give either ids or filters, not both. Nothing was forgotten.")
    memory, place = store.open(), ""
    if not ids:
        scope = options.scope(project, is_global, all_projects)
        where |= {
            "project": scope["project"],
            "all_projects": all_projects,
            "everything": everything,
        }
        place = f" in {options.named(scope)}"

    def erase(only_look: bool) -> "Forgotten":
        how["dry_run"] = only_look
        if ids:
            return memory.forget(ids, **how)
        return memory.forget_where(**cast("ForgetFilters", {**where, **how}))

    if not (dry_run or yes):
        check(memory, erase(True), place)
    done = erase(dry_run)
    return Reply(done, [*(sample(memory, done) if dry_run else ()), *receipt(done, place)])


def check(memory: "Doxa", foreseen: "Forgotten", place: str = "") -> None:
    """Show what is about to go, and ask."""
    asked = f"Forget {_counted(foreseen)}{place} for good?"
    confirm("\n".join([*sample(memory, foreseen), asked]), yes=False)


def sample(memory: "Doxa", foreseen: "Forgotten") -> Iterator[str]:
    for each in foreseen.ids[: render.LISTED]:
        yield f"{each}  {render.line(memory.get(each), 160)}"
    if len(foreseen.ids) > render.LISTED:
        yield f"and {len(foreseen.ids) - render.LISTED:,} more"


def receipt(done: "Forgotten", place: str = "") -> Iterator[str]:
    yield f"{'Would forget' if done.dry_run else 'Forgot'} {_counted(done)}{place}."
    if done.refusal:
        yield f"As it stands: {done.refusal}"
    if done.doubted:
        yield f"{render.count(len(done.doubted), 'memory rests', 'memories rest')} on that."
    if done.copies:
        named = [f"{each.id} ({each.place})" for each in done.copies]
        more = f", and {len(named) - render.LISTED:,} more" * (len(named) > render.LISTED)
        yield f"The same text is also in: {', '.join(named[: render.LISTED])}{more}."
        yield (
            "--copies takes those too."
            if done.dry_run
            else "Forget those by id, or use --matching with --copies."
        )
    if done.scrub_pending:
        yield "Scrub pending: another process is reading. A later command will finish it."


def _counted(done: "Forgotten") -> str:
    spaces = ", ".join(f"{count:,} {space}" for space, count in done.spaces.items())
    mixed = f" ({spaces})" if done.spaces.keys() - {"personal"} else ""
    reasons = render.count(len(done.reasons), "reason or request", "reasons and requests")
    return (
        render.count(len(done.ids), "memory", "memories")
        + mixed
        + f" and {reasons}" * bool(done.reasons)
    )
