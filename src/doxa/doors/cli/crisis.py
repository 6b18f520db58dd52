"""The commands for an emergency: the crisis space, and backups."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import doxa
from doxa.core.enums import Status
from doxa.core.errors import IntegrityError
from doxa.doors.cli import render
from doxa.doors.cli.frame import EXIT_CODES, Reply, StoreOptions, command, confirm, group
from doxa.doors.cli.options import DryRun, Yes

if TYPE_CHECKING:
    from doxa.core.records.crisis import Backup, Finding, Runbook

app = group()
crisis = group("Read the runbooks, and see what has gone wrong.")
backup = group("Copy the whole store, and put it back.")
app.add_typer(crisis, name="crisis")
app.add_typer(backup, name="backup")


@command(crisis)
def read(
    store: StoreOptions,
    name: Annotated[str | None, Argument(help="Such as lost-key. [default: all]")] = None,
) -> Reply:
    """Read the crisis space. The runbooks that come with Doxa need no store and no key."""
    store.check_operator()
    found = doxa.read_crisis(name, store.home, store.persona_name)
    shown = [*found.notices, *map(_runbook, found.runbooks)]
    return Reply(found, ["\n\n".join(shown) or "The crisis space is empty."])


@command(crisis)
def status(store: StoreOptions) -> Reply:
    """Look for trouble, and list the open findings. Exits 1 while there is one."""
    store.check_operator()
    found = doxa.crisis_status(store.home, store.persona_name)
    lines = [line for each in found.findings for line in _finding(each)]
    return Reply(found, [*(lines or ["No finding is open."]), *found.notices], 1 if lines else 0)


@command(crisis)
def resolve(
    store: StoreOptions,
    finding_id: Annotated[str, Argument(metavar="ID", help="A finding's id.")],
    reason: Annotated[str, Option(help="What happened, and what you did. It is recorded.")],
) -> Reply:
    """Close a finding whose cause is gone."""
    store.check_operator()
    done = doxa.resolve_finding(finding_id, reason, store.home, store.persona_name)
    return Reply(done, [f"Resolved {done.finding.id} ({done.finding.trouble}).", *done.notices])


@command(backup)
def create(
    store: StoreOptions,
    destination: Annotated[Path, Argument(metavar="DEST", help="A folder that is not there yet.")],
) -> Reply:
    """Copy every persona, and check the copy. Other processes may go on writing."""
    store.check_operator()
    made = doxa.create_backup(destination, store.home)
    lines = [f"Backed up {_size(made)} to {made.path}.", *made.notices]
    return Reply(made, lines, EXIT_CODES[IntegrityError] if made.damaged else 0)


@command(backup)
def restore(
    store: StoreOptions,
    source: Annotated[Path, Argument(metavar="SRC", help="What `doxa backup create` made.")],
    dry_run: DryRun = False,
    yes: Yes = False,
) -> Reply:
    """Check a backup, and make it the store. A store that is there is set aside."""
    store.check_operator()
    if dry_run or not yes:
        checked = doxa.restore_backup(source, store.home, dry_run=True)
        lines = [
            f"The backup of {render.minute(checked.created_at)} is whole: {_size(checked)}.",
            *checked.notices,
        ]
        if dry_run:
            return Reply(checked, lines)
        asked = f"Restore it to {checked.home}, and set aside any store that is there?"
        confirm("\n".join([*lines, asked]), yes=False)
    done = doxa.restore_backup(source, store.home)
    told = f"Restored {_size(done)} to {done.home}, as of {render.minute(done.created_at)}."
    return Reply(done, [told, *done.notices])


def _runbook(runbook: "Runbook") -> str:
    marks = [
        "as shipped" if runbook.id is None else runbook.id != runbook.name and runbook.id,
        runbook.status is not Status.ACTIVE and runbook.status,
        runbook.project and render.scope(runbook.project),
    ]
    details = ", ".join(mark for mark in marks if mark)
    return f"== {runbook.name}{f' ({details})' if details else ''}\n{runbook.text}"


def _finding(finding: "Finding") -> Iterator[str]:
    whose = f"  persona {finding.persona}" if finding.persona else ""
    yield f"{finding.id}  {finding.trouble}{whose}  since {render.minute(finding.first_seen)}"
    yield f"    {finding.detail}"
    yield f"    Runbook: doxa crisis read {finding.runbook}"
    if finding.remains is None:
        yield "    Whether its cause remains cannot be checked until the rest is mended."
    elif not finding.remains:
        yield f"    Its cause is gone. To close it: doxa crisis resolve {finding.id} --reason TEXT"


def _size(made: "Backup") -> str:
    return f"{render.count(made.events, 'event')} of {render.count(made.personas, 'persona')}"
