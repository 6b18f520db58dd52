"""The host's process, by which its MCP server can find the session that its hooks keep."""

import os
import subprocess
import sys
from pathlib import Path


def host_processes() -> tuple[int, ...]:
    """This hook's parent, and since that is usually a shell, the parent's parent."""
    parent = os.getppid()
    try:
        if sys.platform == "linux":
            above = Path(f"/proc/{parent}/stat").read_text().rpartition(")")[2].split()[1]
        else:
            above = subprocess.check_output(["ps", "-o", "ppid=", "-p", str(parent)], text=True)
        return (parent, int(above)) if int(above) > 1 else (parent,)
    except (OSError, ValueError, subprocess.SubprocessError):
        return (parent,)
