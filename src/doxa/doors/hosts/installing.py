"""Plan how Doxa goes into a host's files, and how it comes out."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from doxa.core.errors import InputError
from doxa.doors.hosts import catalog, instructions, launch, worktrees
from doxa.doors.hosts.catalog import Files, Host
from doxa.doors.hosts.documents import FileChange, SettingsFile
from doxa.doors.hosts.hook_entries import HookEntries
from doxa.doors.hosts.plans import Edit, Plan
from doxa.doors.hosts.servers import ServerEntry


def plan_install(
    name: str,
    folder: Path,
    *,
    user: bool = False,
    hooks: bool = True,
    observe: bool | None = None,
    trust: bool = False,
    home: Path | None = None,
    persona: str | None = None,
    project: str | None = None,
) -> Plan:
    plan, main = _begin(name, folder, user)
    host = plan.host
    if not hooks and not host.hooks:
        raise InputError(f"Doxa installs no hooks for {host.title}. Leave out --no-hooks.")
    if observe and not (hooks and host.name == "claude-code"):
        raise InputError("--observe needs hooks: use it for claude-code, without --no-hooks.")
    if trust and host.name != "gemini":
        raise InputError("--trust is only for gemini. Leave it out.")
    variables = launch.environment(home, persona, project)
    command = launch.server_command(main if host.needs_folder else None)
    extra = _take_former_entry(plan) | ({"trust": True} if trust else {})

    for files in _places(plan):
        entry = ServerEntry(host, files.servers, files.within)
        edits: list[tuple[Path, Edit]] = [
            (files.servers, partial(entry.add, command=command, variables=variables, extra=extra))
        ]
        if host.hooks and files.hooks:
            entries, line = HookEntries(host.hooks), launch.hook_command(host.name, variables)
            add = partial(entries.add, command=line, observe=observe)
            edits.append((files.hooks, add if hooks else entries.remove))
        removals = _removals(host, files)
        for path, edit in _by_file(edits).items():
            if hooks or path == files.servers:
                plan.add(path, edit, removals[path])
            else:
                plan.remove(path, edit)
    _remove_former_hooks(plan)
    _plan_instructions(plan, wanted=not (hooks and host.hooks_suffice))
    _share_with_worktrees(plan, main)
    plan.notices += _advice(plan, hooks=hooks, trust=trust)
    return plan


def plan_uninstall(name: str, folder: Path, *, user: bool = False) -> Plan:
    plan, main = _begin(name, folder, user)
    for files in _places(plan):
        for path, remove in _removals(plan.host, files).items():
            plan.remove(path, remove)
    _remove_former_hooks(plan)
    _plan_instructions(plan, wanted=False)
    if plan.root and not plan.changes:
        plan.notices.append("If it was installed with --user, add --user.")
    if main and (own := worktrees.linked_files(plan.host)):
        plan.afterwards.append(partial(worktrees.refresh_links, main))
        hook = worktrees.git_hook(main)
        if hook and hook.exists() and set(worktrees.installed(main)) <= set(own):
            plan.changes.append(FileChange(SettingsFile.read(hook), None))
    return plan


def _begin(name: str, folder: Path, user: bool) -> tuple[Plan, Path | None]:
    """An empty plan, and the project's main checkout."""
    host = catalog.find(name)
    root = None if user or host.project is None else catalog.project_root(folder)
    if root is None:
        return Plan(host, None, host.user()), None
    main = worktrees.checkouts(root)[0]
    return Plan(host, root, host.files(root, main)), main


def _places(plan: Plan) -> Iterator[Files]:
    """The main checkout's files, and this worktree's if it has its own in place of links."""
    yield plan.files
    if plan.root and plan.host.project and not plan.host.finds_main_checkout:
        here = plan.host.project.under(plan.root)
        if here.servers != plan.files.servers and _is_own(here.servers):
            yield replace(here, hooks=here.hooks if _is_own(here.hooks) else None)


def _is_own(file: Path | None) -> bool:
    return file is not None and file.is_file() and not file.is_symlink()


def _removals(host: Host, files: Files) -> dict[Path, Edit]:
    edits: list[tuple[Path, Edit]] = [
        (entry.file, entry.remove) for entry in ServerEntry.all_in(host, files)
    ]
    if host.hooks and files.hooks:
        edits.insert(0, (files.hooks, HookEntries(host.hooks).remove))
    return _by_file(edits)


def _by_file(edits: list[tuple[Path, Edit]]) -> dict[Path, Edit]:
    """One edit for each file, since a file may hold both the server and the hooks."""

    def in_turn(path: Path, text: str) -> str:
        for file, edit in edits:
            text = edit(text) if file == path else text
        return text

    return {path: partial(in_turn, path) for path, _ in edits}


def _take_former_entry(plan: Plan) -> dict[str, Any]:
    """Remove what an earlier version installed elsewhere, and return it. A typed entry stays."""
    for entry in ServerEntry.all_in(plan.host, plan.files)[1:]:
        with (document := SettingsFile.read(entry.file)).parsing():
            found = entry.read(document.text) if "doxa" in document.text else None
        if found and launch.is_installed(found.get("args")):
            plan.remove(entry.file, entry.remove)
            return found
    return {}


def _remove_former_hooks(plan: Plan) -> None:
    """An earlier version put hooks into a worktree. They would now run beside the main ones."""
    host = plan.host
    if plan.root and host.project and host.hooks and host.finds_main_checkout:
        file = host.project.under(plan.root).hooks
        if file and file != plan.files.hooks and _is_own(file):
            plan.remove(file, HookEntries(host.hooks).remove)


def _instruction_files(plan: Plan) -> list[Path]:
    """The one that the host reads comes first. Codex prefers an override to AGENTS.md."""
    if (file := plan.files.instructions) is None:
        return []
    override = file.with_name("AGENTS.override.md")
    return [override, file] if plan.host.name == "codex" and override.is_file() else [file]


def _plan_instructions(plan: Plan, *, wanted: bool) -> None:
    name, files = plan.host.name, _instruction_files(plan)
    remove = partial(instructions.remove, host=name)
    if wanted and files:
        plan.add(files.pop(0), partial(instructions.add, host=name), remove)
    elif wanted:
        plan.instructions = instructions.TEXT
    for file in files:
        plan.remove(file, remove)


def _share_with_worktrees(plan: Plan, main: Path | None) -> None:
    if not (main and worktrees.linked_files(plan.host) and (main / ".git").exists()):
        return
    plan.afterwards.append(partial(worktrees.refresh_links, main))
    if hook := worktrees.git_hook(main):
        plan.add(hook, lambda _: worktrees.git_hook_text(), lambda _: "")
        plan.afterwards.append(partial(hook.chmod, 0o755))
    else:
        plan.notices.append(
            "Doxa could not add its post-checkout hook to git, so a new worktree will lack it. "
            "Install again after adding one, or once with --user."
        )


def _advice(plan: Plan, *, hooks: bool, trust: bool) -> Iterator[str]:
    if plan.root and plan.host.project_advice:
        yield plan.host.project_advice
    if plan.host.name == "codex" and hooks:
        yield "Codex runs the hooks only once you trust them: type /hooks in it."
    if plan.host.name == "gemini":
        yield "Gemini CLI starts Doxa only in a folder that you have trusted."
        if not trust:
            yield "For `gemini -p`, which cannot ask before it calls a tool, install with --trust."
    if os.environ.get("DOXA_KEY"):
        yield (
            "DOXA_KEY is never written to a host's settings. Give it to the host yourself, "
            "or put the keys in a key file with `doxa key import`."
        )
    if os.environ.get("DOXA_DATABASE_URL"):
        yield (
            "DOXA_DATABASE_URL is never written to a host's settings. The data folder remembers "
            "the address once you have used it, and libpq reads the password from ~/.pgpass."
        )
