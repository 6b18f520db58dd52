"""The commands that bring files in, and take an import back."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.core.progress import bar
from doxa.doors.cli import options, render
from doxa.doors.cli.frame import Reply, StoreOptions, command, confirm, group
from doxa.doors.cli.options import (
    ApprovedBy,
    DryRun,
    Encoding,
    Global,
    InSpace,
    Mask,
    Override,
    Project,
    Reason,
    Yes,
)

if TYPE_CHECKING:
    from doxa.core.records.imports import Imported, Undone

app = group()


@command(app, "import")
def import_files(
    store: StoreOptions,
    paths: Annotated[
        list[Path], Argument(help="Files, folders, zip archives, or - for standard input.")
    ],
    project: Project = None,
    is_global: Global = False,
    space: InSpace = "personal",
    named_format: Annotated[
        str | None, Option("--format", help="[default: told by each file's content]")
    ] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 03/04/2025.")
    ] = None,
    encoding: Encoding = None,
    exclude: Annotated[
        list[str] | None,
        Option("--exclude", metavar="PATTERN", help="Leave out of folders, as in .gitignore."),
    ] = None,
    form: Annotated[bool, Option("--form", help="Also stage the beliefs in the turns.")] = False,
    revive: Annotated[
        bool, Option("--revive", help="Also take what was forgotten before.")
    ] = False,
    mask: Mask = True,
    dry_run: DryRun = False,
) -> Reply:
    """Bring in conversations, notes, decision records, tables and other memory tools' files."""
    into, memory = options.workspace(project, is_global, writing=not dry_run).project, store.open()
    with bar("Importing") as report:
        done = memory.import_files(
            *paths,
            project=into,
            space=space,
            format=named_format,
            day_first=day_first,
            encoding=encoding,
            exclude=exclude or (),
            form=form,
            mask=mask,
            revive=revive,
            dry_run=dry_run,
            progress=report,
        )
    return Reply({**vars(done), "project": into}, _imported(done, render.scope(into)))


@command(app)
def imports(
    store: StoreOptions,
    undo: Annotated[str | None, Option(metavar="ID", help="Take this import back.")] = None,
    reason: Reason = None,
    approved_by: ApprovedBy = None,
    override: Override = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> Reply:
    """List the imports, or undo one."""
    held = store.open().imports
    if undo is None:
        found = held.all()
        lines = [
            f"{each.id}  {render.minute(each.at)}  [{each.state}] "
            f"{render.count(each.memories, 'memory', 'memories')} in {render.scope(each.project)}  "
            f"{', '.join(each.paths)[:200]}"
            for each in found
        ]
        return Reply({"imports": found}, lines or ["Nothing has been imported."])
    if not (dry_run or yes):
        confirm(f"{_undone(held.undo(undo, dry_run=True))} Go on?", yes)
    done = held.undo(
        undo, reason=reason, approved_by=approved_by, override=override, dry_run=dry_run
    )
    return Reply(done, [_undone(done)])


def _imported(done: "Imported", where: str) -> Iterator[str]:
    yield from (f"Skipped {problem}" for problem in done.problems[: render.LISTED])
    if (unlisted := done.skipped + done.forgotten - min(len(done.problems), render.LISTED)) > 0:
        yield f"Skipped {unlisted:,} more."
    if "doxa" in done.formats:  # an export names its own projects
        where = "the exported projects" + f" and {where}" * (len(done.formats) > 1)
    read = ", ".join(f"{count:,} {name}" for name, count in done.formats.items())
    others = f", and passed over {done.ignored:,} ignored or of other kinds" if done.ignored else ""
    yield f"Read {render.count(sum(done.formats.values()), 'file')} ({read}){others}."
    rare = {"superseded": done.superseded, "retired": done.retired, "staged": done.staged}
    rare["outdating another"] = done.outdated
    rare["out of date"] = done.stale
    yield (
        f"{'Would add' if done.dry_run else 'Added'} {done.added:,} to {where}; "
        f"{done.known:,} already known, {done.contested:,} in conflict, "
        + "".join(f"{count:,} {name}, " for name, count in rare.items() if count)
        + f"{done.skipped + done.forgotten:,} skipped."
    )
    yield from render.notices(done.notices)
    if done.contested and not done.dry_run:
        yield "`doxa disputes` shows the conflicts."
    if done.id and not done.dry_run:
        yield f"To take it back: doxa imports --undo {done.id}"


def _undone(done: "Undone") -> str:
    erases, restores = ("This erases", "puts back") if done.dry_run else ("Erased", "put back")
    kept = f" Kept: {len(done.kept):,} that others have stated since." if done.kept else ""
    erased = render.count(len(done.erased), "memory", "memories")
    return f"{erases} {erased}, and {restores} {len(done.restored):,}.{kept}"
