"""What the hooks of one session remember between calls. It is local, and holds no memory's text.

Each session has a small SQLite file, whose lock makes hooks that run at once take turns.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from doxa.core.files import make_folder

PATIENCE = 8.0  # seconds to wait for another hook of the session
KEPT_DAYS = 30  # so long after its last event, a session is unlikely to be resumed


class HookState(msgspec.Struct):
    shown: dict[str, set[str]] = {}
    """The memories in each stretch of context: a subagent's by its id, the main one's by ""."""
    briefed: bool = False
    compacted: bool = False
    """Whether the briefing was lost to a compaction, and has not been given again."""
    unsaved_work: int = 0
    """Edits and commands since the agent last saved something."""
    asked_to_save: bool = False
    answering_request: bool = False
    """Whether the agent's next answer is to Doxa's request, and not to the user."""
    deliveries: list[str] = []
    """The latest events that were served."""
    checkout: bytes = b""
    """Where the agent works, for the MCP server."""


@contextmanager
def updating(home: Path, session: str) -> Iterator[HookState]:
    """Lock the state, and save it afterwards. Where it cannot be saved, it is always new."""
    database = _locked(_file(home, session)) if session else None
    if database is None:
        yield HookState()
        return
    with closing(database):
        yield (state := _load(database))
        database.execute("REPLACE INTO state VALUES (1, ?)", [msgspec.json.encode(state)])
        database.execute("COMMIT")


def checkout_of(home: Path, session: str) -> Path | None:
    """Where the session's hooks last saw its agent."""
    address = f"{_file(home, session).as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        if checkout := _load(database).checkout:
            return Path(os.fsdecode(checkout))
    return None


def delete_old(home: Path) -> None:
    for file in (home / "hooks").glob("*.state"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > KEPT_DAYS * 86_400:
                file.unlink()


def _file(home: Path, session: str) -> Path:
    return home / "hooks" / f"{session}.state"


def _locked(file: Path) -> sqlite3.Connection | None:
    try:
        make_folder(file.parent)
        database = sqlite3.connect(file, PATIENCE, isolation_level=None)
    except (OSError, sqlite3.Error):
        return None
    try:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("BEGIN IMMEDIATE")
        database.execute("CREATE TABLE IF NOT EXISTS state (id INTEGER PRIMARY KEY, json BLOB)")
        database.execute("INSERT OR IGNORE INTO state VALUES (1, '{}')")  # fails if read-only
    except sqlite3.Error as error:
        database.close()
        if not isinstance(error, sqlite3.OperationalError):  # damaged: the next hook starts anew
            with suppress(OSError):
                file.unlink()
        return None
    return database


def _load(database: sqlite3.Connection) -> HookState:
    with suppress(msgspec.DecodeError):
        for (saved,) in database.execute("SELECT json FROM state"):
            return msgspec.json.decode(saved, type=HookState)
    return HookState()
