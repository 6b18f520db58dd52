"""Where Doxa is installed, and whether each installation can still start."""

import shlex
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

from doxa.core.errors import DoxaError
from doxa.doors.hosts import catalog, hook_entries
from doxa.doors.hosts.catalog import Files, Host
from doxa.doors.hosts.documents import SettingsFile
from doxa.doors.hosts.servers import NAME, ServerEntry

# A file's command as words, with its variables as NAME=VALUE, and the hooks that it lacks.
Reader = Callable[[str], tuple[list[str], list[str]]]


@dataclass(frozen=True)
class Installation:
    host: str
    file: Path
    command_exists: bool
    problem: str | None
    """What is wrong and how to mend it."""


def installations(folder: Path) -> list[Installation]:
    """One for each file that starts Doxa, in the project around `folder` or for the user."""
    root = catalog.project_root(folder)
    found: list[Installation] = []
    for host in catalog.HOSTS:
        if root and host.project:
            found += _check(host, host.project.under(root), f"doxa install {host.name}")
        found += _check(host, host.user(), f"doxa install {host.name} --user")
    return found


def _check(host: Host, files: Files, mend: str) -> Iterator[Installation]:
    readers: dict[Path, Reader] = {
        files.servers: partial(_server, ServerEntry(host, files.servers))
    }
    if files.hooks:
        readers[files.hooks] = _hooks
    for path, read in readers.items():
        text = ""
        try:
            document = SettingsFile.read(path)
            text = document.text
            with document.parsing():
                words, lacking = read(text)
        except DoxaError as error:
            if NAME in text:  # any other broken file is not Doxa's concern
                yield Installation(host.name, path, False, str(error))
            continue
        if words:
            exists = shutil.which(words[0]) is not None
            fault = _fault(words, lacking) if exists else f"The command {words[0]} is gone"
            yield Installation(host.name, path, exists, fault and f"{fault}. Run `{mend}`.")


def _server(entry: ServerEntry, text: str) -> tuple[list[str], list[str]]:
    found = entry.read(text)
    if found is None:
        return [], []
    arguments, variables = found.get("args"), found.get("env")
    words = [found.get("command"), *(arguments if isinstance(arguments, list) else [])]
    if isinstance(variables, dict):
        words += [f"{name}={value}" for name, value in variables.items()]
    return [str(word) for word in words], []


def _hooks(text: str) -> tuple[list[str], list[str]]:
    commands = hook_entries.commands(text)
    lacking = [event for event in hook_entries.EVENTS if event not in commands]
    command = str(next(iter(commands.values()), ""))
    try:
        return shlex.split(command), lacking
    except ValueError:  # a quote is left open
        return [command], lacking


def _fault(words: list[str], lacking: list[str]) -> str | None:
    if lacking:
        return f"There is no hook for {', '.join(lacking)}"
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
