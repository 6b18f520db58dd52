"""Run real coding hosts against a mock model, and check what Doxa puts into their requests."""

import json
import shutil
import subprocess
from pathlib import Path

from drills import Figures
from drills.hosts import namespace, programs

DEADLINE = 900  # seconds


def run(folder: Path, seed: int, short: bool) -> Figures:
    confined = namespace.command("drills.hosts.scenario")
    programs.fetch()
    (folder / "bin").mkdir()  # the hosts get this and the system's PATH, not the user's
    for name in ("node", "git"):
        (folder / "bin" / name).symlink_to(shutil.which(name) or name)
    done = subprocess.run(
        [*confined, folder], cwd=folder, capture_output=True, text=True, timeout=DEADLINE
    )
    assert done.returncode == 0, done.stderr
    figures: Figures = json.loads(done.stdout)
    return {**programs.VERSIONS, **figures}
