"""What one server knows of its host: the store, the project and the session."""

import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcp.server.mcpserver import Context

from doxa.core import checks, places
from doxa.core.errors import InputError
from doxa.core.session_records import Session
from doxa.doors.mcp import replies
from doxa.service.workspace import Workspace

if TYPE_CHECKING:
    from doxa import Doxa

NO_PROJECT = (
    "No project is known here, so this used global memory. "
    "To work in a project, pass its folder as project."
)


class Connection:
    """The store opens at the first call, so the handshake waits for nothing."""

    def __init__(
        self, home: Path | None, persona: str, folder: Path, project: str | None, agent: str | None
    ) -> None:
        self._home, self._persona = home, persona
        self._folder, self._project = folder, checks.project(project)
        self._agent = agent
        self._store: Doxa | None = None
        self._session: Session | None = None
        # The agent named this session, so only a new one of the hooks' displaces it.
        self._chosen = False
        self._hooked: str | None = None
        self._visits: dict[str | None, str] = {}
        self._lock = threading.RLock()

    def store(self) -> "Doxa":
        with self._lock:
            if self._store is None:
                from doxa import Doxa, Settings, load_embedder, load_stance

                settings = Settings.load()
                download = settings.download_models
                embedder = load_embedder(settings.embedder, download=download, wait=False)
                stance = load_stance(settings.stance, download=download, wait=False)
                self._store = Doxa(
                    self._home, self._persona, settings=settings, embedder=embedder, stance=stance
                )
            return self._store

    def memory(self, context: Context) -> "Doxa":
        """As the agent, and in its session if it has one. The host's hooks may have started it."""
        store, client = self.store(), context.session.client_params
        with self._lock:
            hooked = store.sessions.of_process(os.getppid())
            if hooked and self._vouched() in (None, hooked.author):
                if not self._chosen or hooked.id != self._hooked:
                    self._session, self._chosen = hooked, False
                self._hooked = hooked.id
            if self._session:
                return self.as_agent(self._session.author).in_session(self._session.id)
        return self.as_agent(client.client_info.name if client else None)

    def as_agent(self, claimed: str | None) -> "Doxa":
        """A passport or `--as` names the agent. Otherwise it is who it claims to be."""
        store = self.store()
        if token := os.environ.get("DOXA_PASSPORT"):
            holder = store.with_passport(token)
            return holder.as_agent(self._agent or holder.caller.name)
        return store.as_agent(self._agent or claimed or "agent", claimed=not self._agent)

    def _vouched(self) -> str | None:
        return self.as_agent(None).caller.name if os.environ.get("DOXA_PASSPORT") else self._agent

    def in_session(self, context: Context, project: str) -> "Doxa":
        """With a session started if need be. The agent's latest may be another window's."""
        with self._lock:
            memory = self.memory(context)
            here = self.workspace("project", project, writing=True).project
            if here != self.workspace("project", "").project:  # a visit, which moves nothing
                return memory.in_session(self._visit(memory, here))
            if self._session is None:
                self.enter(memory.start_session(here), chosen=False)
            return self.memory(context)

    def _visit(self, memory: "Doxa", project: str | None) -> str:
        if project not in self._visits:
            self._visits[project] = memory.start_session(project).id
        return self._visits[project]

    def enter(self, session: Session, *, chosen: bool) -> None:
        with self._lock:
            self._session, self._chosen = session, chosen

    def workspace(self, scope: str, project: str, *, writing: bool = False) -> Workspace:
        if scope != "project":
            if project:
                raise InputError(f"Give either a project or scope={scope}, not both.")
            return Workspace()
        if Path(project).is_absolute() or project.partition("/")[0] in (".", "..", "~"):
            found = Workspace.find(self._folder / places.source(project), writing=writing)
            if found.project is None:
                raise InputError(
                    f"{checks.shown(project)} is not in a git repository. Give a name."
                )
            return found
        found = Workspace.find(self._folder, project or self._project, writing=writing)
        if project or not self._session or self._session.project in (None, found.project):
            return found
        return Workspace(self._session.project)

    def closing(
        self, project: str | None, scope: str, notices: Iterable[str] = ()
    ) -> dict[str, Any]:
        """Where a reply is from, with any notices. Those about opening the store are told once."""
        store = self.store()
        unknown = [NO_PROJECT] if project is None and scope == "project" else []
        told, store.notices[:] = [*store.notices, *notices, *unknown], []
        where = {"project": project, "scope": "global" if unknown else scope}
        return where | replies.present({"notices": told})

    def close(self) -> None:
        if self._store is not None:
            self._store.close()
