"""The commands that a host runs, and the environment that they need."""

import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from doxa.core import checks, paths

HOOK_MODULE = "doxa.doors.hooks"

# Each place, and the variable that moves its default. Hosts pass on neither.
_PLACES: dict[str, tuple[Callable[[], Path], str]] = {
    "DOXA_HOME": (paths.home, "XDG_DATA_HOME"),
    "DOXA_KEY_FILE": (paths.key_file, "XDG_CONFIG_HOME"),
    "DOXA_CONFIG": (paths.config_file, "XDG_CONFIG_HOME"),
    "DOXA_CHECKPOINTS": (paths.checkpoints, "XDG_STATE_HOME"),
    "DOXA_MODELS": (paths.models, "XDG_CACHE_HOME"),
}
VARIABLES = (*_PLACES, "DOXA_PERSONA", "DOXA_PROJECT")


def environment(home: Path | None, persona: str | None, project: str | None) -> dict[str, str]:
    """What makes a host open the store that this command would. It never holds a key."""
    carried = {}
    for name, (place, mover) in _PLACES.items():
        # A config file that is named must exist, while the default one need not.
        moved = os.environ.get(mover) and (name != "DOXA_CONFIG" or place().is_file())
        if os.environ.get(name) or moved:
            carried[name] = str(place())
    if home is not None:
        carried["DOXA_HOME"] = str(paths.home(home))
    if persona is None:
        persona = os.environ.get("DOXA_PERSONA") or None
    if persona is not None:
        carried["DOXA_PERSONA"] = checks.name(persona, "persona")
    if project is not None:
        carried["DOXA_PROJECT"] = checks.name(project, "project name")
    return {name: carried[name] for name in VARIABLES if name in carried}


def server_command(folder: Path | None) -> list[str]:
    return [*_python("doxa"), "mcp", *(["--folder", str(folder)] if folder else [])]


def hook_command(variables: dict[str, str]) -> str:
    """A line for a POSIX shell. It cannot fail, since exit status 2 would block the prompt."""
    arguments = [f"{name}={value}" for name, value in variables.items()]
    return f"{shlex.join([*_python(HOOK_MODULE), *arguments])} || true"


def _python(module: str) -> list[str]:
    # Not resolved: a virtual environment's Python is a link, and its target lacks Doxa.
    # -P keeps a `doxa` folder in the project from shadowing the package.
    return [sys.executable, "-P", "-m", module]
