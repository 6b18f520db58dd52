"""Which project a door is working in: by default, the git repository around it."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from doxa.checkout.checkout import Checkout
from doxa.core import checks, paths
from doxa.core.errors import InputError, StorageError
from doxa.core.files import disk_errors, read_small, write_private
from doxa.core.git import git

NAME_FILE = "doxa-project"  # in the git folder that all of a repository's worktrees share


@dataclass(frozen=True)
class Workspace:
    """A project, or None for global, and where its repository stands."""

    project: str | None = None
    branch: str | None = None
    commit: str | None = None

    @classmethod
    def find(
        cls,
        folder: Path,
        project: str | None = None,
        *,
        is_global: bool = False,
        writing: bool = False,
    ) -> "Workspace":
        """The project that is named, or else DOXA_PROJECT, or else the folder's repository.

        The first write notes the repository's name in its git folder, so that moving it or
        changing its remote does not cut it off from its memories.
        """
        if is_global:
            if project is not None:
                raise InputError("Choose either a project or global, not both.")
            return cls()
        if project is not None:
            return cls(checks.project(project))
        if named := os.environ.get("DOXA_PROJECT"):
            return cls(checks.project(named))
        git_folder = _git_folder(folder)
        if git_folder is None:
            return cls()
        name = _noted_name(git_folder) or _derived_name(git_folder)
        if not writing:
            return cls(name)
        if not (git_folder / NAME_FILE).exists():
            with suppress(StorageError):  # in a read-only repository, the derived name serves
                name_repository(folder, name)
        branch = git(folder, "symbolic-ref", "--quiet", "--short", "HEAD")
        return cls(name, branch, git(folder, "rev-parse", "--quiet", "--verify", "HEAD"))


def checkout_at(place: paths.Place) -> Checkout:
    folder = paths.path(place).absolute()

    def find_project() -> str | None:
        with suppress(InputError, StorageError):
            return Workspace.find(folder).project
        return None

    return Checkout(folder, find_project)


def repository_name(root: Path) -> str:
    """Its project's name, whatever project the caller works in. If git cannot say, its path."""
    with suppress(InputError, StorageError):
        if git_folder := _git_folder(root):
            return _noted_name(git_folder) or _derived_name(git_folder)
    return str(root)


def name_repository(folder: Path, name: str) -> str:
    """Give the repository's project a name of the user's choosing."""
    git_folder, name = _git_folder(folder), checks.name(name, "project name")
    if git_folder is None:
        raise InputError(f"{folder} is not in a git repository. Use --project or DOXA_PROJECT.")
    write_private(git_folder / NAME_FILE, f"{name}\n".encode())
    with suppress(OSError):
        (git_folder / NAME_FILE).chmod(0o644)  # others may share the repository
    return name


def _git_folder(folder: Path) -> Path | None:
    with disk_errors(folder):
        folder = folder.resolve()
        if not any(_is_repository(place) for place in (folder, *folder.parents)):
            return None
    found = git(folder, "rev-parse", "--git-common-dir")
    if found is None:
        # Falling back to global would put a project's memories in front of every other.
        raise InputError(
            f"{folder} is in a git repository that git cannot read here. Check `git status`, "
            "or name the project with --project or DOXA_PROJECT."
        )
    return (folder / found).resolve()


def _is_repository(folder: Path) -> bool:
    return (folder / ".git").is_file() or (folder / ".git" / "HEAD").exists()


def _noted_name(git_folder: Path) -> str | None:
    file = git_folder / NAME_FILE
    with disk_errors(file):
        return (
            checks.project(read_small(file, checks.MAX_NAME).strip() or None)
            if file.exists()
            else None
        )


def _derived_name(git_folder: Path) -> str:
    """A readable name and a hash. Clones of one remote agree on both."""
    remote = git(git_folder, "config", "--local", "--get", "remote.origin.url") or ""
    if address := re.fullmatch(r"(?:[\w+]+://)?(?:[^/]*@)?([\w.-]{2,})(?::\d+/|[:/])(.+)", remote):
        identity = f"{address[1]}/{address[2].strip('/')}".lower()
    else:  # no remote, or one that is only a path
        identity = git_folder.as_posix()
    identity = identity.removesuffix(".git").rstrip("/")
    readable = re.sub(r"[^\w.-]+", "-", identity.rpartition("/")[2])[:64]
    return f"{readable}-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:8]}"
