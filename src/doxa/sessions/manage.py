"""`Doxa.sessions`: list sessions, find a host's, and move them to and from Tur's files."""

from pathlib import Path

import msgspec

from doxa.core import checks, paths
from doxa.core.enums import Capability, Phase, Space, Surface
from doxa.core.errors import InputError
from doxa.core.files import read_small, write_private
from doxa.core.records.sessions import Session
from doxa.engine.auto_sync import sync_soon
from doxa.engine.context import Context
from doxa.engine.guards import Verbs, needs
from doxa.engine.rules import note_visibility
from doxa.engine.rules.space_policy import check_replication
from doxa.sessions.load_files import load_sessions
from doxa.sessions.notes import HostSession, change, describe, find, is_in_sight, own, start
from doxa.view.view import View


class Lineage(Verbs):
    """`Doxa.sessions`: list, find, export and load sessions."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._read = context.read

    def get(self, session: str) -> Session:
        """Return one session."""
        return self._read(lambda view: describe(view, find(view, session), self._context.caller))

    @needs(Capability.READ)
    def latest(
        self, project: str | None = None, *, all_projects: bool = False, limit: int = 20
    ) -> list[Session]:
        """List sessions, the most recently active first."""
        project, limit = checks.project(project), checks.count(limit, "limit", most=checks.MAX_HITS)

        def look(view: View) -> list[Session]:
            listed = view.sessions.listed(project, all_projects, -1 if view.sight.agent else limit)
            rows = [row for row in listed if is_in_sight(view, row)][:limit]
            return [describe(view, row, self._context.caller) for row in rows]

        return self._read(look)

    def of_host(self, name: str) -> Session | None:
        """Return the session that a host knows by this name, or None."""
        handle = HostSession(checks.text(name, "host's session id", checks.MAX_VALUE)).handle
        row = self._read(lambda view: view.sessions.by_handle(handle))
        return row and self.get(row.id)

    def for_host(self, name: str, project: str | None, processes: tuple[int, ...] = ()) -> Session:
        """Start or resume the session that a host knows by this name, under these processes."""
        if known := self.of_host(name):
            change(self._context, known.id, Phase.WOKE, processes)
            return self.get(known.id)
        return self.get(start(self._context, project, None, HostSession(name, processes)))

    def of_process(self, process: int) -> Session | None:
        """Return the open session that this process's hooks keep, or None."""

        def look(view: View) -> Session | None:
            rows = (r for r in view.sessions.unfinished() if r.open and is_in_sight(view, r))
            row = next((row for row in rows if process in msgspec.json.decode(row.hosts)), None)
            return row and describe(view, row, self._context.caller)

        return self._read(look)

    def end(self, session: str) -> None:
        """Record that a session has ended. Maintenance stages what it holds later."""
        change(self._context, session, Phase.ENDED)
        sync_soon(self._context)

    @needs(Capability.READ)
    def export(self, session: str, folder: paths.Place) -> Path:
        """Write a session to `sessions/<id>.yaml` under a folder. The file is not encrypted."""
        from doxa.formats import tur

        def look(view: View) -> tur.SessionFile:
            row = own(view, self._context, session)
            written = (
                note_visibility.as_note(view, each)
                for each in note_visibility.written_in(view, row)
            )
            return tur.SessionFile(row.id, row.parent, [(note.at, note.text) for note in written])

        check_replication(self._context.settings, Space.PERSONAL, Surface.EXPORT)
        exported = self._read(look)
        file = paths.path(folder) / "sessions" / f"{exported.id}.yaml"
        write_private(file, tur.write_session(exported).encode())
        return file

    @needs(Capability.WRITE)
    def load(self, path: paths.Place, project: str | None = None) -> list[Session]:
        """Load a file, or a folder of them, parents first. Loading again adds only new notes."""
        from doxa.formats import tur

        source, files = paths.source(path), []
        for file in sorted(source.rglob("*.y*ml")) if source.is_dir() else [source]:
            try:
                if file.stem != "persona":
                    files.append(tur.read_session(read_small(file, tur.MAX_SIZE)))
            except InputError as error:
                raise InputError(f"{file}: {error} No session was loaded.") from None
        if not files:
            raise InputError(f"{source} holds no session's YAML file.")
        return [self.get(each.session) for each in load_sessions(self._context, files, project)]
