"""The part of `Doxa` for chats with an application's users."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from doxa.conversations.background import Background
from doxa.core.enums import Capability
from doxa.core.records.conversations import Added, Profile
from doxa.core.records.memory import Moment
from doxa.engine.guards import Verbs, needs


class ConversationVerbs(Verbs):
    """The methods of `Doxa` for chats."""

    _background: Background

    @needs(Capability.WRITE)
    def add(
        self,
        messages: Iterable[Any] | str,
        *,
        conversation: str | None = None,
        project: str | None = None,
        space: str = "personal",
        at: Moment | None = None,
        form: bool = True,
        wait: bool = True,
        mask: bool = True,
    ) -> Added:
        """Store chat messages, and form facts from what the user says in them.

        System prompts, reasoning, tool traffic and Doxa's own blocks are left out. A history that
        is sent again is stored once.

        Args:
            messages: As the OpenAI and Anthropic APIs have them. A string is one user message.
            conversation: Your own name for the chat.
            project: Their project. By default they are global.
            space: The space to store them in.
            at: When the new messages were said. By default, now.
            form: Whether to form facts.
            wait: Pass False to return once the turns are durable, and have facts formed later.
            mask: Whether to mask secrets.

        Example:
            ```python
            user.add([{"role": "user", "content": "I moved to Ghent"}], conversation="c1")
            ```
        """
        from doxa.conversations.add import add
        from doxa.upkeep.maintain import step_if_due

        context = self._context
        added = add(
            context, messages, conversation, project, space, at, form=form, wait=wait, mask=mask
        )
        if wait:
            step_if_due(context)
        elif added.waiting:
            self._background.form_facts(context)
        return added

    @needs(Capability.READ)
    def profile(self, budget: int = 2000, *, project: str | None = None) -> Profile:
        """Return the facts and preferences that hold now, with health and safety first.

        Args:
            budget: The most characters in the block.
            project: A project whose memories count beside the global ones.

        Example:
            ```python
            system_prompt = f"You are a cook.\\n{user.profile().text}"
            ```
        """
        from doxa.conversations.profile import profile

        return profile(self._context, budget, project)
