"""The instruction files that each host puts before its model by itself."""

import re
from contextlib import suppress
from pathlib import Path

from doxa.core.errors import InputError
from doxa.core.files import read_small
from doxa.doors.checkouts import from_top

_COPILOT = ".github/copilot-instructions.md"
# In each folder from the top of the checkout down to where the host was started.
_LOADED = {
    "claude-code": ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
    "codex": ("AGENTS.override.md", "AGENTS.md"),
    "copilot": ("AGENTS.md", "CLAUDE.md", "GEMINI.md", _COPILOT),
    "cursor": ("AGENTS.md", ".cursorrules"),
    "gemini": ("GEMINI.md",),
    "vscode": ("AGENTS.md", "CLAUDE.md", _COPILOT),
}
_INCLUDE = re.compile(r"^@([\w./-]+\.md)\s*$", re.MULTILINE)  # such as "@AGENTS.md"
_READ = 100_000  # characters of a file that are searched for includes


def loaded_files(host: str, checkout: Path, started_in: Path) -> list[str]:
    """Their paths from the top of the checkout."""
    below = Path(from_top(checkout, started_in) or "")
    loaded: list[Path] = []
    for folder in (checkout / each for each in (below, *below.parents)):
        files = [folder / name for name in _LOADED[host] if (folder / name).is_file()]
        loaded += files[:1] if host == "codex" else files  # its override replaces AGENTS.md
    names = {file.relative_to(checkout).as_posix() for file in loaded}
    if host in ("claude-code", "gemini"):
        loaded += [included for file in loaded for included in _included(file)]
    # CLAUDE.md is often a link to AGENTS.md, and either may have been imported.
    return sorted(names.union(filter(None, (from_top(checkout, file) for file in loaded))))


def _included(file: Path) -> list[Path]:
    with suppress(InputError):
        return [file.parent / name for name in _INCLUDE.findall(read_small(file, _READ))]
    return []
