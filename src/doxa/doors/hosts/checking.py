"""Where Doxa is installed, and whether each host would start with its tools and hooks."""

import shlex
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from doxa.core.errors import DoxaError
from doxa.doors.hosts import catalog, obstacles, worktrees
from doxa.doors.hosts.documents import SettingsFile
from doxa.doors.hosts.hook_entries import HookEntries
from doxa.doors.hosts.obstacles import Start
from doxa.doors.hosts.servers import NAME, ServerEntry

# From a file's text: Doxa's entry in it, and what is wrong there besides its command.
Reader = Callable[[str], tuple[dict[str, Any] | None, str | None]]


@dataclass(frozen=True)
class Installation:
    host: str
    file: Path
    command_exists: bool
    problem: str | None
    """What is wrong and how to mend it."""


def installations(folder: Path) -> list[Installation]:
    """One for each file that starts Doxa, in the project around `folder` or for the user."""
    root, folder = catalog.project_root(folder), folder.resolve()
    main = root and worktrees.checkouts(root)[0]
    found: list[Installation] = []
    for host in catalog.HOSTS:
        mend = f"doxa install {host.name}"
        for_user = _check(Start(host, host.user(), folder, (), f"{mend} --user"))
        if root and main and host.project:
            files = host.files(root, main)
            if not host.finds_main_checkout:
                files = host.project.under(root)  # in a worktree, these are links
            found += _check(Start(host, files, folder, (root, main), mend), bool(for_user))
            if not for_user:
                found += _unlinked(host, root, main, mend)
        found += for_user
    return found


def _check(start: Start, served_for_user: bool = False) -> list[Installation]:
    host, files = start.host, start.files
    entries = {each.file: each for each in ServerEntry.all_in(host, files)}
    servers = [
        found
        for file, entry in entries.items()
        for found in _inspect(start, file, partial(_server, start, entry))
    ]
    if not (host.hooks and files.hooks):
        return servers
    read = partial(_hooks, start, files.hooks, bool(servers) or served_for_user)
    return [*servers, *_inspect(start, files.hooks, read)]


def _inspect(start: Start, path: Path, read: Reader) -> Iterator[Installation]:
    name, text = start.host.name, ""
    try:
        document = SettingsFile.read(path)
        text = document.text
        with document.parsing():
            entry, problem = read(text)
    except DoxaError as error:
        if NAME in text:  # any other broken file is not Doxa's concern
            yield Installation(name, path, False, str(error))
        return
    if entry:
        words = _words(entry)
        exists = shutil.which(words[0]) is not None
        fault = _gone(words) if exists else f"The command {words[0]} is gone"
        yield Installation(
            name, path, exists, f"{fault}. Run `{start.mend}`." if fault else problem
        )


def _server(start: Start, entry: ServerEntry, text: str) -> tuple[Any, str | None]:
    found = entry.read(text)
    return found, obstacles.to_tools(start, found) if found else None


def _hooks(start: Start, file: Path, has_server: bool, text: str) -> tuple[Any, str | None]:
    assert start.host.hooks
    handlers = HookEntries(start.host.hooks).read(text)
    handler = next(iter(handlers.values()), None)
    if handler and "args" not in handler:
        handler = _split(str(handler.get("command")))
    if not has_server:
        return handler, f"It has Doxa's hooks, but not its tools. Run `{start.mend}`."
    if lacking := [event for event in start.host.hooks.events if event not in handlers]:
        return handler, f"There is no hook for {', '.join(lacking)}. Run `{start.mend}`."
    return handler, obstacles.to_hooks(start, file)


def _unlinked(host: catalog.Host, root: Path, main: Path, mend: str) -> Iterator[Installation]:
    """What is installed in the main checkout, and does not reach this worktree."""
    missing = set(worktrees.installed(main)) - set(worktrees.installed(root))
    for file in sorted(missing.intersection(worktrees.linked_files(host))):
        problem = f"This worktree lacks it. Run `{mend}` here, or once with --user."
        yield Installation(host.name, main / file, True, problem)


def _split(line: str) -> dict[str, Any]:
    try:
        command, *arguments = shlex.split(line.removeprefix("& "))  # PowerShell's call
    except ValueError:  # a quote is left open
        command, arguments = line, []
    return {"command": command, "args": arguments}


def _words(entry: dict[str, Any]) -> list[str]:
    """Its command as words, with its variables as NAME=VALUE."""
    arguments, variables = entry.get("args"), entry.get("env")
    words = [entry.get("command"), *(arguments if isinstance(arguments, list) else [])]
    if isinstance(variables, dict):
        words += [f"{name}={value}" for name, value in variables.items()]
    return [str(word) for word in words]


def _gone(words: list[str]) -> str | None:
    for before, word in pairwise(words):
        path = word.removeprefix("DOXA_CONFIG=")
        if (before == "--folder" or path != word) and not _exists(path):
            return f"It names {path}, which is gone"
    return None


def _exists(path: str) -> bool:
    try:
        return Path(path).exists()
    except OSError:
        return False
