"""`Doxa.capture`: keep what is said in a session for a while, unless the user has said not to."""

from msgspec.structs import replace

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.core.events import CaptureSwitched, Content, Event, Link, MemoryAdded, new_id
from doxa.core.session_records import Capturing
from doxa.core.words import Kind, Relation, Role, Space
from doxa.domain import gate
from doxa.domain.lifecycle import lifetime
from doxa.service import sessions
from doxa.service.context import Context
from doxa.service.masking import masked
from doxa.service.persona import Change
from doxa.text.frames import unframed
from doxa.view.entry import heard
from doxa.view.sessions import EVERYWHERE
from doxa.view.view import View

LONGEST = 20_000  # characters kept of one message; the rest is nearly always pasted matter


class Capture:
    def __init__(self, context: Context) -> None:
        self._context = context

    def turn(
        self,
        speaker: str,
        text: str,
        *,
        session: str | None = None,
        conversation: str | None = None,
    ) -> str | None:
        """Stage a message for the session's sleep. None if it was not kept."""
        context = self._context
        whole = checks.text(text[: checks.MAX_TEXT] if isinstance(text, str) else text)
        said = unframed(whole)
        if not said.strip() or gate.is_injected(said):
            return None
        chosen = sessions.resolve(context, session, None)
        name = checks.optional(conversation, "conversation") or chosen
        content, _ = masked(
            Content(said, speaker=checks.name(speaker, "speaker"), conversation=name)
        )
        content = replace(content, text=content.text[:LONGEST].strip())
        memory_id = new_id()
        stored: list[str] = []

        def decide(view: View) -> Change:
            row, stamp = sessions.own(view, context, chosen), context.stamp_in(chosen)
            [twins] = view.index.holders([heard(content)])
            resent = row.material in view.index.memories["position"][twins]  # a hook ran twice
            stored[:] = [] if resent or not _is_on(view, row.project) else [memory_id]
            added = MemoryAdded(
                *(memory_id, Kind.TURN, Space.PERSONAL, Space.PERSONAL.classification, row.project),
                confidence=1.0,
                at=stamp.time,
                stamp=stamp,
                links=(Link(memory_id, Relation.STAGED, memory_id),),
                captured=True,
                expires=stamp.time + lifetime(Kind.TURN, context.settings),
            )
            return Change([Event(added, content) for _ in stored])

        context.persona.write(decide, context.stamp())
        return next(iter(stored), None)

    def state(self) -> Capturing:
        off = self._context.persona.read(lambda view: view.sessions.switched_off())
        return Capturing(EVERYWHERE in off, [s[1:] or None for s in off if s != EVERYWHERE])

    def pause(self) -> Capturing:
        """Stop capture everywhere, until `resume`."""
        return self._switch(None, everywhere=True, capturing=False)

    def resume(self) -> Capturing:
        return self._switch(None, everywhere=True, capturing=True)

    def off(self, project: str | None) -> Capturing:
        return self._switch(project, everywhere=False, capturing=False)

    def on(self, project: str | None) -> Capturing:
        return self._switch(project, everywhere=False, capturing=True)

    def _switch(self, project: str | None, *, everywhere: bool, capturing: bool) -> Capturing:
        context = self._context
        if capturing and context.caller.role is not Role.OPERATOR:
            raise InputError("Only the operator can switch capture back on.")
        event = CaptureSwitched(checks.project(project), everywhere, capturing, context.stamp())
        context.persona.write(lambda view: Change([Event(event)]), event.stamp)
        return self.state()


def _is_on(view: View, project: str | None) -> bool:
    return {EVERYWHERE, f":{project or ''}"}.isdisjoint(view.sessions.switched_off())
