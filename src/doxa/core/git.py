"""Ask git about a repository. Where git is missing or fails, there is no answer."""

import os
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

_BLAMED = re.compile(
    r"^([0-9a-f]{40,}) \d+ (\d+)\b.*\n(?:author.*\n)+?author-time (\d{1,11})$", re.M
)


def git(folder: Path, *arguments: str) -> str | None:
    """What the command printed, or None if it failed."""
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError:
        return None
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else None


def line_dates(file: Path) -> dict[int, datetime]:
    """When each line of a file was written, by its number. One that is not committed has none."""
    options = "--line-porcelain", "--no-textconv", "-w", "-M", "-C"
    blame = git(file.parent, "-c", "core.fsmonitor=false", "blame", *options, "--", file.name)
    return {
        int(line): datetime.fromtimestamp(int(time), UTC)
        for commit, line, time in _BLAMED.findall(blame or "")
        if commit.strip("0")
    }
