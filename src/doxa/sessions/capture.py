"""`Doxa.capture`: keep what is said in a session for a while, unless the user has said not to."""

from functools import partial

from msgspec.structs import replace

from doxa.core import checks
from doxa.core.enums import Capability, Kind, Relation, Space
from doxa.core.events import CaptureSwitched, Content, Event, Link, MemoryAdded, new_id
from doxa.core.records.sessions import Capturing
from doxa.engine.change import Change
from doxa.engine.guards import Verbs, check_operator, needs
from doxa.engine.mask_secrets import masked
from doxa.engine.rules.expiry import lifetime
from doxa.sessions import notes
from doxa.sessions.gate_vectors import gate_vectors
from doxa.sessions.rules.gate.injected_text import is_injected
from doxa.text.frames import own_words
from doxa.view.index_entry import heard
from doxa.view.sessions import EVERYWHERE
from doxa.view.view import View

LONGEST = 20_000  # characters kept of one message; the rest is nearly always pasted matter


class Capture(Verbs):
    """`Doxa.capture`: keep what is said in a session for a while, unless it is switched off."""

    @needs(Capability.WRITE)
    def turn(
        self,
        speaker: str,
        text: str,
        *,
        session: str | None = None,
        conversation: str | None = None,
    ) -> str | None:
        """Keep a message until the session sleeps. Return its id, or None if it was not kept."""
        context = self._context
        whole = _start_of(text)
        speaker = checks.name(speaker, "speaker")
        said = own_words(speaker, whole)
        if not said.strip() or is_injected(said):
            return None
        chosen = notes.resolve(context, session, None)
        name = checks.optional(conversation, "conversation") or chosen
        content, _ = masked(Content(said, speaker=speaker, conversation=name))
        content = replace(content, text=content.text[:LONGEST].strip())
        content, memory_id = context.placed(content), new_id()

        def decide(view: View) -> Change[str | None]:
            row, stamp = notes.own(view, context, chosen), context.stamp_in(chosen)
            [twins] = view.index.holders([heard(content)])
            resent = row.material in view.index.memories.position[twins]  # a hook ran twice
            if resent or not is_on(view, row.project):
                return Change()
            added = MemoryAdded(
                *(memory_id, Kind.TURN, Space.PERSONAL, Space.PERSONAL.classification, row.project),
                confidence=1.0,
                at=stamp.time,
                stamp=stamp,
                links=(Link(memory_id, Relation.STAGED, memory_id),),
                captured=True,
                expires=stamp.time + lifetime(Kind.TURN, context.settings),
            )
            return Change([Event(added, content)], result=memory_id)

        return context.write(decide).result

    def is_task(self, prompt: str) -> bool:
        """Return whether a prompt sets a task or asks something, so that memories could help.

        It is False for chatter, such as "thanks" or "commit it". Nothing is read or stored.
        """
        from doxa.sessions.rules.gate.prompts import is_task  # its patterns are slow to compile

        if isinstance(prompt, str) and not prompt.strip():
            return False
        embed = partial(gate_vectors, self._context.embedder)
        return is_task(own_words("user", _start_of(prompt)), embed)

    def state(self) -> Capturing:
        """Return where capture is switched off."""
        off, near = self._context.read(
            lambda view: (view.sessions.switched_off(), view.sight.projects)
        )
        projects = (scope[1:] or None for scope in off if scope != EVERYWHERE)
        return Capturing(
            EVERYWHERE in off, [p for p in projects if near is None or p in {None, *near}]
        )

    def pause(self) -> Capturing:
        """Stop capture everywhere, until `resume`."""
        return self._switch(None, everywhere=True, capturing=False)

    def resume(self) -> Capturing:
        """End a pause. Only the operator can."""
        return self._switch(None, everywhere=True, capturing=True)

    def off(self, project: str | None) -> Capturing:
        """Stop capture in one project."""
        return self._switch(project, everywhere=False, capturing=False)

    def on(self, project: str | None) -> Capturing:
        """Start capture in one project again. Only the operator can."""
        return self._switch(project, everywhere=False, capturing=True)

    @needs(Capability.WRITE)
    def _switch(self, project: str | None, *, everywhere: bool, capturing: bool) -> Capturing:
        context = self._context
        if capturing:
            check_operator(context, "switch capture back on")
        event = CaptureSwitched(checks.project(project), everywhere, capturing, context.stamp())
        context.write(lambda view: Change([Event(event)]))
        return self.state()


def _start_of(text: str) -> str:
    return checks.text(text[: checks.MAX_TEXT] if isinstance(text, str) else text)


def is_on(view: View, project: str | None) -> bool:
    return {EVERYWHERE, f":{project or ''}"}.isdisjoint(view.sessions.switched_off())
