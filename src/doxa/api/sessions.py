"""The part of `Doxa` that concerns sessions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self, Unpack

import doxa
from doxa.core import checks
from doxa.core.enums import Capability
from doxa.core.records.memory import Memory, Moment, Statement
from doxa.core.records.sessions import Block, Diff, Note, Notes, Session, Slept, Woken
from doxa.engine.auto_sync import sync_soon
from doxa.engine.get_and_list import Filters
from doxa.engine.guards import Verbs, needs
from doxa.engine.persona_pool import is_user


class SessionVerbs(Verbs):
    """The methods of `Doxa` for sessions.

    `wake` and `start_session` put a handle in a session, until the next one starts.

    A verb without `session` uses the handle's, or else its author's latest in `project`. For
    several sessions at once, give each its own handle, with `in_session` or `as_agent`.
    """

    @needs(Capability.READ)
    def wake(
        self,
        project: str | None = None,
        *,
        session: str | None = None,
        parent: str | None = None,
        budget: int | None = None,
        loaded: Sequence[str] = (),
    ) -> Woken:
        """Start or resume a session, and return a briefing that is ready for a prompt.

        Args:
            project: The project to work in. By default, global memory.
            session: A session to resume.
            parent: The session to follow on from. By default, this author's latest.
            budget: The most characters in the briefing.
            loaded: Files that the agent is shown anyway, from the checkout's root. What was
                imported from them is left out, unless it is marked.

        Example:
            ```python
            prompt = memory.wake("shop").text
            ```
        """
        from doxa.upkeep.maintain import step

        notices = step(self._context)
        sync_soon(self._context)
        from doxa.sessions.wake import wake

        woken = wake(self._context, project, session, parent, budget, loaded)
        self._context = replace(self._context, session=woken.session or None)
        return replace(woken, notices=notices)

    @needs(Capability.READ)
    def anchored_to(
        self,
        *,
        paths: Sequence[str] = (),
        command: str | None = None,
        project: str | None = None,
        limit: int = 5,
    ) -> list[Memory]:
        """Return the current notes that name these files, this command or a file in it.

        The latest come first. It needs no model.
        """
        from doxa.search.anchored import anchored_to

        return anchored_to(self._context, paths, command, project, limit)

    @needs(Capability.WRITE)
    def start_session(self, project: str | None = None, *, parent: str | None = None) -> Session:
        """Start a session with no briefing. Its parent is by default this author's latest."""
        from doxa.sessions.notes import start

        started = start(self._context, project, parent)
        self._context = replace(self._context, session=started)
        return self.sessions.get(started)

    @needs(Capability.WRITE)
    def note(
        self,
        text: str,
        *,
        broadcast: bool = False,
        handover: bool = False,
        session: str | None = None,
        project: str | None = None,
        mask: bool = True,
    ) -> Note:
        """Add a note to the session's scratchpad.

        Other agents see a `broadcast`, and the next session inherits a `handover`.
        """
        from doxa.sessions.notes import note, resolve

        context = self._context
        checks.text(text, "note")
        chosen = resolve(context, session, project)
        return note(context, text, chosen, broadcast=broadcast, handover=handover, mask=mask)

    @needs(Capability.READ)
    def read_notes(
        self,
        include_previous: bool = False,
        *,
        budget: int | None = None,
        session: str | None = None,
        project: str | None = None,
    ) -> Notes:
        """Return the session's notes and the project's broadcasts.

        `include_previous` adds the notes of the sessions that it follows on from.
        """
        from doxa.sessions.notes import latest, read_notes

        chosen = latest(self._context, session, project)
        if chosen is None:
            return Notes([], 0)
        return read_notes(self._context, chosen, include_previous, budget)

    @needs(Capability.WRITE)
    def sleep(
        self,
        memories: Iterable[Statement | str] | None = None,
        *,
        handover: str | None = None,
        extractor: doxa.Extractor | None = None,
        session: str | None = None,
        project: str | None = None,
    ) -> Slept:
        """End the session, and stage what is worth keeping from its notes and turns.

        Args:
            memories: Statements to learn as well.
            handover: A note for the next session.
            extractor: Your own function to find the statements worth keeping.
            session: The session to end. By default, this handle's.
            project: Whose latest session to end, if the handle has none.

        Example:
            ```python
            memory.sleep(["Deploys go through Buildkite"], handover="The rollback is next.")
            ```
        """
        from doxa.sessions.notes import latest, start

        context = self._context
        chosen = latest(context, session, project) or start(context, project, None)
        from doxa.sessions.sleep import sleep

        try:
            return sleep(context, chosen, memories, handover, extractor)
        finally:
            sync_soon(context)

    @needs(Capability.READ)
    def diff(
        self,
        since: Moment | None = None,
        until: Moment | None = None,
        *,
        session: str | None = None,
        project: str | None = None,
        all_projects: bool = False,
        limit: int = 100,
    ) -> Diff:
        """List what changed between two dates or sessions: by default, since the parent session."""
        from doxa.sessions.wake import diff

        return diff(self._context, since, until, session, project, all_projects, limit)

    diff_memories = diff
    """Another name for `diff`."""

    @needs(Capability.READ)
    def context(
        self,
        query: str,
        budget: int = 2000,
        *,
        limit: int = 10,
        now: Moment | None = None,
        counted: bool = True,
        rerank: bool | None = None,
        profile: bool = False,
        tools: bool | None = None,
        **filters: Unpack[Filters],
    ) -> Block:
        """Return the memories that bear on a query, as a block of text for a prompt.

        Args:
            query: What the prompt is about, such as the user's whole message, however long.
            budget: The most characters in the block.
            limit: The most memories in it.
            now: The caller's time, whose offset decides which day "yesterday" is.
            counted: Pass False if nobody asked for it, so that it makes no trace durable.
            rerank: Have a slower model reorder the best hits. By default, as the setting says.
            profile: Put the user's `profile` before the hits, within the same budget.
            tools: Whether the block may name Doxa's tools. By default, not on a user's handle.
            **filters: Where to look and what to keep. See `Filters`.

        Example:
            ```python
            prompt = memory.context(message).text + message
            ```
        """
        from doxa.sessions.context_block import context_for

        context = self._context
        tools = not is_user(context.persona.name) if tools is None else tools
        arguments = context, query, filters, budget, limit, now, counted, rerank, tools
        if profile:
            from doxa.conversations.profile import context_with_profile

            return context_with_profile(*arguments)
        return context_for(*arguments)

    def in_session(self, session: str) -> Self:
        """Return a handle on the same open store that acts in this session."""
        from doxa.sessions.notes import resolve

        chosen = resolve(self._context, session, None)
        return self._with(replace(self._context, session=chosen))

    @property
    def session(self) -> str | None:
        """The id of the session that this handle acts in, if any."""
        return self._context.session

    @property
    def sessions(self) -> doxa.Lineage:
        """List, find, export and load sessions."""
        from doxa.sessions.manage import Lineage

        return Lineage(self._context)

    @property
    def capture(self) -> doxa.Capture:
        """Automatic capture of what is said in a session."""
        from doxa.sessions.capture import Capture

        return Capture(self._context)
