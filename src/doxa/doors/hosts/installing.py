"""Work out every change to a host's files, and only then make them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from doxa.core.errors import InputError
from doxa.doors.hosts import catalog, documents, hook_entries, instructions, launch, receipts
from doxa.doors.hosts.catalog import Files, Host
from doxa.doors.hosts.documents import FileChange, SettingsFile
from doxa.doors.hosts.servers import ServerEntry

Edit = Callable[[str], str]


@dataclass
class Plan:
    host: Host
    root: Path | None
    """The project's folder, or None for the user's own settings."""
    changes: list[FileChange] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    instructions: str | None = None
    """The block, for the user to paste where the host has no file for it."""
    _afterwards: list[Callable[[], None]] = field(default_factory=list)

    @property
    def files(self) -> Files:
        if self.root and self.host.project:
            return self.host.project.under(self.root)
        return self.host.user()

    def apply(self) -> None:
        documents.apply(self.changes)
        for step in self._afterwards:
            step()

    def add(self, path: Path, add: Edit, remove: Edit) -> None:
        document = SettingsFile.read(path)
        with document.parsing():
            if (text := add(document.text)) == document.text:
                return
            if remove(document.text) == document.text:  # the first install into this file
                earlier = None if document.data is None else document.text
                self._afterwards.append(partial(receipts.keep, path, earlier, remove(text)))
        self.changes.append(FileChange(document, text))

    def remove(self, path: Path, remove: Edit) -> None:
        document = SettingsFile.read(path)
        with document.parsing():
            if (stripped := remove(document.text)) == document.text:
                return
        text = receipts.restore(path, stripped)
        if text is None and path.is_symlink():  # deleting its target would break the link
            text = "{}\n" if path.suffix == ".json" else ""
        self.changes.append(FileChange(document, text))


def plan_install(
    name: str,
    folder: Path,
    *,
    user: bool = False,
    hooks: bool = True,
    observe: bool | None = None,
    home: Path | None = None,
    persona: str | None = None,
    project: str | None = None,
) -> Plan:
    plan = _begin(name, folder, user)
    host, files = plan.host, plan.files
    if not hooks and not files.hooks:
        raise InputError(f"Doxa installs no hooks for {host.title}. Leave out --no-hooks.")
    if observe and not (hooks and files.hooks):
        raise InputError("--observe needs hooks: use it for claude-code, without --no-hooks.")
    variables = launch.environment(home, persona, project)
    command = launch.server_command(plan.root if host.needs_folder else None)
    entry = ServerEntry(host, files.servers)
    plan.add(files.servers, partial(entry.add, command=command, variables=variables), entry.remove)

    hooked = hooks and files.hooks is not None
    if files.hooks and hooked:
        add_hooks = partial(
            hook_entries.add, command=launch.hook_command(variables), observe=observe
        )
        plan.add(files.hooks, add_hooks, hook_entries.remove)
    elif files.hooks:
        plan.remove(files.hooks, hook_entries.remove)

    remove_block = partial(instructions.remove, host=host.name)
    if files.instructions is None:
        plan.instructions = instructions.TEXT
    elif hooked:
        plan.remove(files.instructions, remove_block)
    else:
        plan.add(files.instructions, partial(instructions.add, host=host.name), remove_block)

    if plan.root and host.project_advice:
        plan.notices.append(host.project_advice)
    if os.environ.get("DOXA_KEY"):
        plan.notices.append(
            "DOXA_KEY is never written to a host's settings. Give it to the host yourself, "
            "or put the keys in a key file with `doxa key import`."
        )
    if os.environ.get("DOXA_DATABASE_URL"):
        plan.notices.append(
            "DOXA_DATABASE_URL is never written to a host's settings. The data folder remembers "
            "the address once you have used it, and libpq reads the password from ~/.pgpass."
        )
    return plan


def plan_uninstall(name: str, folder: Path, *, user: bool = False) -> Plan:
    plan = _begin(name, folder, user)
    files = plan.files
    plan.remove(files.servers, ServerEntry(plan.host, files.servers).remove)
    if files.hooks:
        plan.remove(files.hooks, hook_entries.remove)
    if files.instructions:
        plan.remove(files.instructions, partial(instructions.remove, host=plan.host.name))
    if plan.root and not plan.changes:
        plan.notices.append("If it was installed with --user, add --user.")
    return plan


def _begin(name: str, folder: Path, user: bool) -> Plan:
    host = catalog.find(name)
    return Plan(host, None if user or host.project is None else catalog.project_root(folder))
