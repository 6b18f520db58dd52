"""Ask git about a repository. Where git is missing or fails, there is no answer."""

import os
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

_BLAMED = re.compile(
    r"^([0-9a-f]{40,}) \d+ (\d+)\b.*\n(?:author.*\n)+?author-time (\d{1,11})$", re.M
)


def git(folder: Path, *arguments: str, given: str = "", fine: int = 0) -> str | None:
    """What the command printed, or None if it failed. The status `fine` is no failure."""
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", *arguments],
            cwd=folder,
            input=given.encode(errors="replace"),
            capture_output=True,
            env=os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"},
        )
    except (OSError, ValueError):
        return None
    return os.fsdecode(done.stdout).strip() if done.returncode in (0, fine) else None


def line_dates(file: Path) -> dict[int, datetime]:
    """When each line of a file was written, by its number. One that is not committed has none."""
    options = "--line-porcelain", "--no-textconv", "-w", "-M", "-C"
    blame = git(file.parent, "blame", *options, "--", file.name)
    return {
        int(line): datetime.fromtimestamp(int(time), UTC)
        for commit, line, time in _BLAMED.findall(blame or "")
        if commit.strip("0")
    }
