"""The tools of a working session."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

from mcp.server.mcpserver import Context
from pydantic import Field

from doxa.doors.mcp import replies
from doxa.doors.mcp.connection import Connection
from doxa.doors.mcp.tools import Project, Text, Words

if TYPE_CHECKING:
    from doxa import Doxa

When = Annotated[str, Field(description="ISO date, or a session's id")]
CHANGES = 30


class SessionTools:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def wake(
        self,
        context: Context,
        session: Annotated[Text, Field(description="Id of a session to resume")] = "",
        parent: Annotated[Text, Field(description="Id of a session to follow on from")] = "",
        project: Project = "",
    ) -> dict[str, Any]:
        """Call first. Starts or resumes your session, and says where you left off, what has
        changed, and the standing rules."""
        connection = self._connection
        memory = connection.memory(context)
        here = connection.project_to_wake(project, resumes=bool(session or parent))
        woken = memory.wake(here, session=session or None, parent=parent or None)
        if woken.session:
            chosen = bool(session or parent or project)
            connection.enter(memory.sessions.get(woken.session), chosen=chosen)
        reply = replies.present(
            {"session": woken.session, "parent": woken.parent, "text": woken.text}
        )
        return reply | connection.closing(woken.project, "project", woken.notices)

    def note(
        self,
        context: Context,
        text: Text,
        handover: Annotated[bool, Field(description="The next session starts from it")] = False,
        broadcast: Annotated[bool, Field(description="Other agents may read it")] = False,
        project: Project = "",
    ) -> dict[str, Any]:
        """Append progress or next steps to your session's scratchpad, which survives a restart."""
        memory = self._connection.in_session(context, project)
        kept = memory.note(text, handover=handover, broadcast=broadcast)
        return {"id": kept.id} | self._closing(memory, kept.notices)

    def read_notes(
        self, context: Context, include_previous: bool = False, project: Project = ""
    ) -> dict[str, Any]:
        """Read your notes and other agents' broadcasts, and if asked, earlier sessions' notes."""
        memory, here = self._connection.memory(context), self._here(project)
        read = memory.read_notes(
            include_previous, budget=memory.settings.reply_budget, project=here
        )
        notes = [replies.present(vars(each) | {"session": None}) for each in read.notes]
        return (
            {"notes": notes}
            | replies.present({"omitted": read.omitted})
            | self._connection.closing(here, "project")
        )

    def diff(
        self, context: Context, since: When = "", until: When = "", project: Project = ""
    ) -> dict[str, Any]:
        """List what was added, superseded, refuted, expired or modified, by default since your
        previous session."""
        memory, here = self._connection.memory(context), self._here(project)
        found = memory.diff(since or None, until or None, project=here, limit=CHANGES)
        reply = {"changes": [replies.difference(each) for each in found.changes]}
        return (
            reply
            | replies.present({"omitted": found.omitted})
            | self._connection.closing(here, "project")
        )

    def sleep(
        self,
        context: Context,
        handover: Annotated[
            Text, Field(description="Where the work stands, and what is next")
        ] = "",
        memories: Annotated[Words, Field(description="Lasting statements not yet learned")] = [],
        project: Project = "",
    ) -> dict[str, Any]:
        """Call last. Ends your session, and stages what is worth keeping from its notes."""
        memory = self._connection.in_session(context, project)
        closing = self._closing(memory)
        slept = memory.sleep(memories, handover=handover or None)
        learned = [
            replies.learned(each) | replies.present({"notices": each.notices})
            for each in slept.learned
        ]
        counts = {"handover": handover and "saved", "learned": learned, "known": slept.known}
        sifted = {  # "dropped" or "rejected" would read as if the notes were lost
            "staged": replies.sifted(slept.staged),
            "not_staged": replies.sifted(slept.rejected),
            "not_staged_total": slept.dropped,
        }
        notices = {"notices": [*closing.get("notices", ()), *slept.notices]}
        return closing | replies.present(counts | sifted | notices)

    def _here(self, project: str) -> str | None:
        return self._connection.workspace("project", project).project

    def _closing(self, memory: "Doxa", notices: Iterable[str] = ()) -> dict[str, Any]:
        session = memory.sessions.get(memory.session or "")
        return {"session": session.id} | self._connection.closing(
            session.project, "project", notices
        )
