"""Which files of a folder are left out: by git's ignore files, or by the user's own patterns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pathspec import GitIgnoreSpec

from doxa.core.encoding import decode
from doxa.core.errors import InputError
from doxa.formats.files.zip_gzip import NOT_NOTES

MAX_SIZE = 1_000_000  # bytes that are read of an ignore file


@dataclass(frozen=True)
class IgnoreRules:
    top: Path
    excluded: GitIgnoreSpec
    files: tuple[tuple[Path, GitIgnoreSpec], ...] = ()
    """The folder and the patterns of each ignore file, the outermost first."""

    @classmethod
    def above(cls, top: Path, root: Path | None, excluded: GitIgnoreSpec) -> "IgnoreRules":
        """Those of the repository at `root`, unless they ignore the very folder that was named."""
        if root is None:
            return cls(top, excluded)
        rules = cls(top, _spec([]))._with(root, root / ".git" / "info" / "exclude")
        for folder in reversed(top.parents):
            rules = rules.within(folder) if folder.is_relative_to(root) else rules
        is_ignored = top != root and rules._git_ignores(top, "/")
        return cls(top, excluded, () if is_ignored else rules.files)

    def within(self, folder: Path) -> "IgnoreRules":
        return self._with(folder, folder / ".gitignore")

    def leave_out(self, path: Path) -> bool:
        slash = "/" if path.is_dir() else ""
        return (
            path.name in NOT_NOTES
            or path.parts[-2:] in (("logseq", "bak"), ("logseq", "version-files"))
            or self.excluded.match_file(path.relative_to(self.top).as_posix() + slash)
            or self._git_ignores(path, slash)
        )

    def _git_ignores(self, path: Path, slash: str) -> bool:
        for folder, spec in reversed(self.files):
            ignored = spec.check_file(path.relative_to(folder).as_posix() + slash).include
            if ignored is not None:
                return ignored
        return False

    def _with(self, folder: Path, file: Path) -> "IgnoreRules":
        if not file.is_file():
            return self
        with file.open("rb") as stream:
            lines = decode(stream.read(MAX_SIZE)).splitlines()
        valid = [line for line in lines if _is_pattern(line)]  # git passes over the others too
        return replace(self, files=(*self.files, (folder, _spec(valid))))


def exclusions(patterns: Sequence[str]) -> GitIgnoreSpec:
    for each in patterns:
        if not _is_pattern(each):
            raise InputError(f"{each!r} is not a pattern. Write it as in a .gitignore file.")
    return _spec(patterns)


def _is_pattern(line: str) -> bool:
    try:
        _spec([line])
    except (ValueError, TypeError, re.error):
        return False
    return True


def _spec(lines: Sequence[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(lines)
