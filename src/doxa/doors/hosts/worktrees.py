"""Let one install serve every worktree of a repository.

It lies in the main checkout. Each other worktree gets links to its files: at once, and from
git's post-checkout hook when a worktree is added.
"""

import os
from contextlib import suppress
from pathlib import Path

from doxa.core.git import git
from doxa.doors.hosts import catalog, launch
from doxa.doors.hosts.catalog import Host

_NOTE = "# Written by `doxa install`, and removed by `doxa uninstall`.\n"


def checkouts(root: Path) -> list[Path]:
    """The main checkout, then the others. Only `root`, if there is no main one or no git."""
    listed = git(root, "worktree", "list", "--porcelain") if (root / ".git").exists() else None
    lines = (listed or "").split("\n")
    found = [Path(line[9:]).resolve() for line in lines if line.startswith("worktree ")]
    if root not in found or not (found[0] / ".git").is_dir():
        return [root]
    return [found[0], *(each for each in found[1:] if each.is_dir())]


def linked_files(host: Host) -> list[Path]:
    """Its settings files, from the top of a checkout, unless the host finds them by itself."""
    files = None if host.finds_main_checkout else host.project
    return list(dict.fromkeys(filter(None, (files.servers, files.hooks)))) if files else []


def installed(main: Path) -> list[Path]:
    """Those of every host's files that start Doxa."""
    files = (file for host in catalog.HOSTS for file in linked_files(host))
    return [file for file in files if _starts_doxa(main / file)]


def refresh_links(root: Path) -> None:
    """Link what is installed, and unlink what is not. A worktree's own file is left alone."""
    main, *others = checkouts(root)
    wanted = installed(main)
    for file in (file for host in catalog.HOSTS for file in linked_files(host)):
        for link in (other / file for other in others):
            with suppress(OSError):  # as without the right to make links. The doctor tells.
                if file in wanted and not os.path.lexists(link):
                    _link(link, main / file)
                elif file not in wanted and link.is_symlink() and link.readlink() == main / file:
                    _unlink(link)


def git_hook(main: Path) -> Path | None:
    """Where Doxa's post-checkout hook lies. None if that place is another's."""
    hook = main / ".git" / "hooks" / "post-checkout"
    if not (main / ".git" / "HEAD").is_file() or git(main, "config", "core.hooksPath"):
        return None
    return hook if not os.path.lexists(hook) or _NOTE in _read(hook) else None


def git_hook_text() -> str:
    new_only = 'case "$1" in *[!0]*) exit 0 ;; esac  # only a new worktree comes from no commit'
    return f"#!/bin/sh\n{_NOTE}{new_only}\n{launch.shell_line('doxa.doors.hosts.new_worktree')}\n"


def _link(link: Path, target: Path) -> None:
    """Git is told to ignore it, so that it is never committed and never blocks a removal."""
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(target)
    _update_ignore_file(link, wanted=True)


def _unlink(link: Path) -> None:
    link.unlink()
    _update_ignore_file(link, wanted=False)
    link.parent.rmdir()  # if it is empty


def _update_ignore_file(link: Path, *, wanted: bool) -> None:
    file = link.with_name(".gitignore")
    if os.path.lexists(file) and not _read(file).startswith(_NOTE):
        return
    lines = set(_read(file).splitlines()[1:]) - {"/.gitignore", f"/{link.name}"}
    if lines := lines | ({f"/{link.name}"} if wanted else set()):
        file.write_text(_NOTE + "\n".join(["/.gitignore", *sorted(lines), ""]), "utf-8")
    else:
        file.unlink(missing_ok=True)


def _starts_doxa(file: Path) -> bool:
    text = _read(file).replace("\0", "")  # it may be UTF-16
    return '"doxa"' in text or launch.HOOK_MODULE in text


def _read(file: Path) -> str:
    with suppress(OSError):
        if file.is_file():
            return file.read_text("utf-8", "replace")
    return ""
