"""Where Doxa keeps things. The key and the checkpoints stay outside the data folder."""

import os
from pathlib import Path

import platformdirs

from doxa.core.checks import shown
from doxa.core.errors import InputError

Place = str | os.PathLike[str]


def home(given: Place | None = None) -> Path:
    # A subfolder, because on macOS and Windows the data, config and state folders are one.
    return _choose(given, "DOXA_HOME", _DIRS.user_data_path / "store")


def key_file(given: Place | None = None) -> Path:
    return _choose(given, "DOXA_KEY_FILE", _DIRS.user_config_path / "keyring")


def config_file() -> Path:
    return _choose(None, "DOXA_CONFIG", _DIRS.user_config_path / "config.toml")


def checkpoints(given: Place | None = None) -> Path:
    return _choose(given, "DOXA_CHECKPOINTS", _DIRS.user_state_path / "checkpoints")


def models() -> Path:
    return _choose(None, "DOXA_MODELS", _DIRS.user_cache_path / "models")


def path(given: object) -> Path:
    """A caller's path, made absolute."""
    return Path(os.path.realpath(source(given)))


def source(given: object) -> Path:
    """A caller's path as it stands, since a pipe has no absolute one."""
    if not isinstance(given, str | os.PathLike) or not str(given) or "\0" in str(given):
        raise InputError(f"{shown(given)} is not a path. Give a file's or a folder's name.")
    return Path(os.path.expanduser(given))  # noqa: PTH111 - never raises


_DIRS = platformdirs.PlatformDirs("doxa", appauthor=False)


def _choose(given: Place | None, variable: str, default: Path) -> Path:
    return path(os.environ.get(variable) or default if given is None else given)
