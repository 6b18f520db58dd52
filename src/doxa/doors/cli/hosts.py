"""The commands that put Doxa into a host, and take it out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.doors.cli.frame import Reply, StoreOptions, command, group

if TYPE_CHECKING:
    from doxa.doors.hosts import Plan

HostName = Annotated[
    str,
    Argument(
        metavar="HOST",
        help="claude-code, claude-desktop, codex, copilot, cursor, gemini or vscode.",
    ),
]
User = Annotated[bool, Option("--user", help="The user's own settings, not this project's.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the changes, and make none.")]

app = group()


@command(app)
def install(
    store: StoreOptions,
    host: HostName,
    user: User = False,
    dry_run: DryRun = False,
    project: Annotated[
        str | None, Option(help="Always use this project. [default: the host's git repository]")
    ] = None,
    no_hooks: Annotated[bool, Option("--no-hooks", help="Instructions in place of hooks.")] = False,
    observe: Annotated[
        bool | None,
        Option("--observe/--no-observe", help="For Claude Code: record which tools it runs."),
    ] = None,
    trust: Annotated[
        bool, Option("--trust", help="For Gemini CLI: call Doxa's tools without asking.")
    ] = False,
) -> Reply:
    """Add Doxa to a host's settings."""
    from doxa.doors.hosts import plan_install

    plan = plan_install(
        host,
        Path(),
        user=user,
        hooks=not no_hooks,
        observe=observe,
        trust=trust,
        home=store.home,
        persona=store.persona,
        project=project,
    )
    where = _where(plan)
    if not plan.changes:
        return _carry_out(plan, dry_run, f"Doxa is already installed in {where}.")
    return _carry_out(plan, dry_run, f"Installed Doxa in {where}. Restart {plan.host.title}.")


@command(app)
def uninstall(
    store: StoreOptions, host: HostName, user: User = False, dry_run: DryRun = False
) -> Reply:
    """Take Doxa out of a host's settings. The memories stay."""
    from doxa.doors.hosts import plan_uninstall

    plan = plan_uninstall(host, Path(), user=user)
    if not plan.changes:
        return _carry_out(plan, dry_run, f"Doxa is not installed in {_where(plan)}.")
    return _carry_out(plan, dry_run, f"Removed Doxa from {_where(plan)}. The memories stay.")


def _where(plan: "Plan") -> str:
    return f"{plan.host.title}, for {plan.root or 'this user'}"


def _carry_out(plan: "Plan", dry_run: bool, outcome: str) -> Reply:
    changes = [
        {"file": str(change.document.path), "action": change.action, "diff": change.diff()}
        for change in plan.changes
    ]
    if dry_run and changes:
        lines = [*(each["diff"] for each in changes), "This was a dry run: nothing was changed."]
    else:
        plan.apply()
        lines = [*(f"{each['action'].title()}d {each['file']}" for each in changes), outcome]
    lines += plan.notices
    if plan.instructions:
        lines += [f"Paste this into your instructions in {plan.host.title}:", "", plan.instructions]
    data = {
        "host": plan.host.name,
        "folder": plan.root,
        "dry_run": dry_run,
        "changes": changes,
        "notices": plan.notices,
        "instructions": plan.instructions,
    }
    return Reply(data, lines)
