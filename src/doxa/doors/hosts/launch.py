"""The commands that a host runs, and the environment that they need."""

import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from doxa.core import checks, paths

HOOK_MODULE = "doxa.doors.hooks"
WINDOWS = os.name == "nt"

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


def is_installed(arguments: object) -> bool:
    """Whether these are a server's arguments as `doxa install` writes them."""
    return isinstance(arguments, list) and arguments[:4] == server_command(None)[1:]


def hook_command(host: str, variables: dict[str, str]) -> dict[str, object]:
    """A handler's command. It must not fail, since that could block a prompt or a tool."""
    arguments = [f"--host={host}", *(f"{name}={value}" for name, value in variables.items())]
    if not WINDOWS:
        return {"command": shell_line(HOOK_MODULE, *arguments)}
    python, *words = *_python(HOOK_MODULE), *arguments
    if host == "claude-code":
        # With args it needs no POSIX shell. Copilot CLI and VS Code read its settings too, and
        # would run a bare Python, so each is given a command of its own that does nothing.
        return {"command": python, "args": words, "powershell": "exit 0", "windows": "exit 0"}
    quoted = " ".join("'" + word.replace("'", "''") + "'" for word in (python, *words))
    return {"command": f"& {quoted} ; exit 0"}  # for PowerShell


def shell_line(module: str, *arguments: str) -> str:
    """A line for a POSIX shell, which succeeds even if this Python is gone."""
    return f"{shlex.join([*_python(module), *arguments])} || true"


def _python(module: str) -> list[str]:
    # Not resolved: a virtual environment's Python is a link, and its target lacks Doxa.
    # -P keeps a `doxa` folder in the project from shadowing the package.
    return [sys.executable, "-P", "-m", module]
