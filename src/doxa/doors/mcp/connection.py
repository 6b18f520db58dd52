"""What a server knows of one client: the store, the project and the session."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mcp.server.mcpserver import Context

from doxa.core import checks, paths
from doxa.core.errors import AccessError, InputError
from doxa.core.records.sessions import Session
from doxa.doors.checkouts import working_checkout
from doxa.doors.host_events.state import checkout_of
from doxa.doors.mcp import host_hints, replies
from doxa.engine.git_project import Workspace

if TYPE_CHECKING:
    from doxa import Doxa

VISITS = 100  # other projects whose sessions a connection remembers


class Connection(ABC):
    project_by: str
    """What a client gives to choose a project."""

    def __init__(self) -> None:
        self._session: Session | None = None
        # The agent named this session, so only a new one of the hooks' displaces it.
        self._chosen = False
        self._visits: dict[str | None, str] = {}
        self._lock = threading.RLock()

    @abstractmethod
    def as_agent(self, claimed: str | None) -> "Doxa":
        """A new handle, in no session. The client says that it is `claimed`."""

    @abstractmethod
    def _named(self, project: str | None, *, writing: bool) -> Workspace:
        """With no name, the client's current project."""

    @abstractmethod
    def _in_folder(self, folder: str, *, writing: bool) -> Workspace: ...

    def _untold(self) -> list[str]:
        return []

    def _moved(self) -> None:
        """Its session or its visits have changed."""
        return

    def memory(self, context: Context) -> "Doxa":
        """As the agent, and in its session if it has one."""
        client = context.session.client_params
        if session := self._session:
            return self.as_agent(session.author).in_session(session.id)
        return self.as_agent(client.client_info.name if client else None)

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
            if len(self._visits) == VISITS:
                del self._visits[next(iter(self._visits))]
            self._visits[project] = memory.start_session(project).id
            self._moved()
        return self._visits[project]

    def enter(self, session: Session, *, chosen: bool) -> None:
        with self._lock:
            self._session, self._chosen = session, chosen
            self._moved()

    def workspace(self, scope: str, project: str, *, writing: bool = False) -> Workspace:
        if scope != "project":
            if project:
                raise InputError(f"Give either a project or scope={scope}, not both.")
            return Workspace()
        if Path(project).is_absolute() or project.partition("/")[0] in (".", "..", "~"):
            return self._in_folder(project, writing=writing)
        found = self._named(project or None, writing=writing)
        if project or not self._session or self._session.project in (None, found.project):
            return found
        return Workspace(self._session.project)

    def project_to_wake(self, project: str, *, resumes: bool) -> str | None:
        """The project for `wake`. If it `resumes`, it names a session, which has its own."""
        return self.workspace("project", project, writing=True).project

    def closing(
        self, project: str | None, scope: str, notices: Iterable[str] = ()
    ) -> dict[str, Any]:
        """Where a reply is from, with any notices."""
        told = [*self._untold(), *notices]
        if project is None and scope == "project":
            scope = "global"
            told.append(
                "No project is known here, so this used global memory. "
                f"To work in a project, pass its {self.project_by} as project."
            )
        return {"project": project, "scope": scope} | replies.present({"notices": told})


class LocalConnection(Connection):
    """To the host that started this process. The store opens only at the first call."""

    project_by = "folder"

    def __init__(
        self,
        home: Path | None,
        persona: str,
        folder: Path | None,
        project: str | None,
        agent: str | None,
    ) -> None:
        super().__init__()
        self._home, self._persona = home, persona
        self._started_in = paths.path(folder or os.environ.get("CLAUDE_PROJECT_DIR") or ".")
        # With a folder given, only another worktree of its repository can take its place.
        self._fixed, self._project = folder is not None, checks.project(project)
        self._folder = self._started_in
        self._roots: list[Path] | None = None
        self._agent = agent
        self._store: Doxa | None = None
        self._checked: tuple[Path, Doxa] | None = None
        self._hooked: str | None = None

    def store(self) -> "Doxa":
        with self._lock:
            if self._store is None:
                from doxa import (
                    Doxa,
                    Settings,
                    load_embedder,
                    load_reader,
                    load_reranker,
                    load_stance,
                )

                settings = Settings.load()
                download = settings.download_models
                embedder = load_embedder(settings.embedder, download=download, wait=False)
                stance = load_stance(settings.stance, download=download, wait=False)
                reranker = load_reranker(settings.reranker, download=download, wait=False)
                self._store = Doxa(
                    self._home,
                    self._persona,
                    settings=settings,
                    embedder=embedder,
                    stance=stance,
                    reranker=reranker,
                    reader=load_reader(settings.reader, download=download, wait=False),
                )
            return self._store

    def memory(self, context: Context) -> "Doxa":
        """The host's hooks may have started its session."""
        with self._lock:
            hooked = self._hooked_session(context)
            self._folder = self._working_folder(context, hooked)
            if hooked and self._vouched() in (None, hooked.author):
                if not self._chosen or hooked.id != self._hooked:
                    self._session, self._chosen = hooked, False
                self._hooked = hooked.id
            return super().memory(context)

    def _hooked_session(self, context: Context) -> Session | None:
        """By the host's own id if it gives one, since one process may hold several sessions."""
        sessions = self.store().sessions
        if name := host_hints.session_of_call(context):
            return sessions.of_host(name)
        first = (name := host_hints.session_at_start(context)) and sessions.of_host(name)
        return first if first and first.open else sessions.of_process(os.getppid())

    def _working_folder(self, context: Context, hooked: Session | None) -> Path:
        """Where the hooks last saw the agent, or else a folder that the client has open."""
        if self._roots is None:
            self._roots = host_hints.roots(context)
        seen = hooked and checkout_of(paths.home(self._home), hooked.id)
        inside = any(map(self._started_in.is_relative_to, self._roots))
        places = [*([seen] if seen and seen.is_dir() else []), *([] if inside else self._roots)]
        if not self._fixed:
            return places[0] if places else self._started_in
        checkout = working_checkout(self._started_in, *places, Path())
        return self._started_in if self._started_in.is_relative_to(checkout) else checkout

    def as_agent(self, claimed: str | None) -> "Doxa":
        """A passport or `--as` names the agent. Otherwise it is who it claims to be."""
        store = self._in_checkout()
        if token := os.environ.get("DOXA_PASSPORT"):
            holder = store.with_passport(token)
            return holder.as_agent(self._agent or holder.caller.name)
        return store.as_agent(self._agent or claimed or "agent", claimed=not self._agent)

    def _in_checkout(self) -> "Doxa":
        """The handle is kept, since it remembers what it has found in the checkout."""
        with self._lock:
            if self._checked is None or self._checked[0] != self._folder:
                self._checked = self._folder, self.store().in_checkout(self._folder)
            return self._checked[1]

    def _vouched(self) -> str | None:
        return self.as_agent(None).caller.name if os.environ.get("DOXA_PASSPORT") else self._agent

    def _named(self, project: str | None, *, writing: bool) -> Workspace:
        return Workspace.find(self._folder, project or self._project, writing=writing)

    def _in_folder(self, folder: str, *, writing: bool) -> Workspace:
        found = Workspace.find(self._folder / paths.source(folder), writing=writing)
        if found.project is None:
            raise InputError(f"{checks.shown(folder)} is not in a git repository. Give a name.")
        return found

    def _untold(self) -> list[str]:
        """The notices about opening the store are told once."""
        store = self.store()
        told, store.notices[:] = list(store.notices), []
        return told

    def close(self) -> None:
        if self._store is not None:
            self._store.close()


class Arrival(Enum):
    """How a client came to a server over HTTP, which shows whether it may have had a project."""

    GREETED = auto()
    """It shook hands with this server, so it has had none."""
    FORGOTTEN = auto()
    """It has an id from a handshake that this server does not remember."""
    OWN_ID = auto()
    """It has no handshake, and an id of its own that this server has not seen."""
    NO_ID = auto()
    """It has neither, so only its agent's latest session can tell."""


class Place(NamedTuple):
    """Where a client over HTTP stands. A server's workers pass it to one another."""

    arrival: Arrival
    session: Session | None = None
    visits: tuple[tuple[str | None, str], ...] = ()


class RemoteConnection(Connection):
    """To a client over HTTP. The server's folders, environment and hooks are nothing to it."""

    project_by = "name"

    def __init__(self, holder: "Doxa", arrival: Arrival, moved: Callable[[Place], None]) -> None:
        super().__init__()
        self._holder, self._arrival, self._tell = holder, arrival, moved

    def follow(self, find: Callable[[], Place | None]) -> None:
        """Go to where another worker has left the client, if one has."""
        if not self._lock.acquire(blocking=False):
            return  # another call of the client's has just done so, and may be writing
        try:
            if place := find():
                self._arrival, self._session, visits = place
                self._visits = dict(visits)
        finally:
            self._lock.release()

    def _moved(self) -> None:
        self._tell(Place(self._arrival, self._session, tuple(self._visits.items())))

    def as_agent(self, claimed: str | None) -> "Doxa":
        return self._holder.as_agent(self._holder.caller.name)

    def project_to_wake(self, project: str, *, resumes: bool) -> str | None:
        """A client with no handshake has no other way to start in global memory."""
        checked = self._arrival is Arrival.FORGOTTEN and not resumes
        return self.workspace("project", project, writing=checked).project

    def _named(self, project: str | None, *, writing: bool) -> Workspace:
        if writing and project is None and self._may_have_lost_its_project():
            raise InputError(
                "This server does not know your session, as after a restart, so it cannot tell "
                "your project. Nothing was written. Call wake with your project or your session, "
                "and try again. To store a global memory, call learn with scope=global."
            )
        return Workspace(checks.project(project))

    def _may_have_lost_its_project(self) -> bool:
        if self._session or self._arrival is Arrival.GREETED:
            return False
        if self._arrival is not Arrival.NO_ID:
            return True
        agent = self.as_agent(None)
        try:
            sessions = agent.sessions.latest(all_projects=True, limit=checks.MAX_HITS)
        except AccessError:  # a passport that may only write has never woken
            return False
        latest = next((each for each in sessions if each.author == agent.caller.name), None)
        return bool(latest and latest.project)

    def _in_folder(self, folder: str, *, writing: bool) -> Workspace:
        raise InputError(
            "Over HTTP a project is a name, and never a folder. `doxa project` prints a folder's."
        )
