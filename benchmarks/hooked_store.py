"""A scratch store and repository that are written to only by Claude Code's hook events."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from doxa import Doxa
from doxa.doors.host_events.events import Event
from doxa.doors.host_events.respond import respond


@dataclass(frozen=True)
class HookedStore:
    folder: Path
    repository: Path
    embedder: str

    @classmethod
    def create(cls, folder: Path, embedder: str) -> "HookedStore":
        subprocess.run(["git", "init", "--quiet", folder / "repository"], check=True)
        (folder / "store").mkdir()
        return cls(folder / "store", folder / "repository", embedder)

    def send(self, name: str, session: str, **fields: str) -> str:
        """Serve an event as `doxa.doors.hooks` does, and return what the model is given."""
        given = {"hook_event_name": name, "session_id": session, "cwd": str(self.repository)}
        with self._environment():
            reply = respond(Event.read(given | fields, "claude-code"))
        added: str = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        return added

    @contextmanager
    def open(self) -> Iterator[Doxa]:
        with self._environment(), Doxa(stance="none") as memory:
            yield memory

    @contextmanager
    def copy(self) -> Iterator["HookedStore"]:
        """For a trial that must leave no mark."""
        folder = shutil.copytree(self.folder, self.folder.with_name("copy"))
        yield HookedStore(folder, self.repository, self.embedder)
        shutil.rmtree(folder)

    def _environment(self) -> AbstractContextManager[Any]:
        kept = {
            name: value
            for name, value in os.environ.items()
            if name == "DOXA_MODELS" or not name.startswith(("DOXA_", "CLAUDE_"))
        }
        config = self.folder / "config.toml"
        config.touch()
        places = {
            "DOXA_HOME": str(self.folder / "home"),
            "DOXA_KEY_FILE": str(self.folder / "keyring"),
            "DOXA_CHECKPOINTS": str(self.folder / "checkpoints"),
            "DOXA_CONFIG": str(config),
            "DOXA_EMBEDDER": self.embedder,
        }
        return patch.dict(os.environ, kept | places, clear=True)
