"""The part of `Doxa` that reaches other personas: an application's users above all."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from io import BytesIO
from typing import Self

import msgspec

import doxa
from doxa.core import checks
from doxa.core.enums import Role
from doxa.core.errors import AccessError, InputError
from doxa.core.records.forgetting import Forgotten
from doxa.core.records.memory import Caller, UserId
from doxa.engine import user_names
from doxa.engine.context import Context
from doxa.engine.guards import Verbs, operator_only, operator_or_application, store_wide
from doxa.engine.persona_pool import is_user


class UserVerbs(Verbs):
    """The methods of `Doxa` that reach other personas, above all an application's users."""

    @store_wide
    @operator_or_application
    def for_user(self, user_id: UserId, common: str | None = None) -> Self:
        """Return a cheap handle on one user's own memory, which reaches nothing else of the store.

        Args:
            user_id: Your own id for the user. Only a keyed hash of it is stored.
            common: A persona that its searches also read. By default, `common_persona`.

        Example:
            ```python
            memory.for_user("u1").learn("Allergic to peanuts")
            ```
        """
        usual = self._context.settings.common_persona or None
        if self._context.caller.application and common not in (None, usual):
            raise AccessError("An application reads only the common persona of the settings.")
        common = usual if common is None else common
        common = None if common is None else _named(common, "common persona")
        return self._with(_as_user(self._context, _persona_of(self._context, user_id), common))

    @store_wide
    @operator_or_application
    def erase_user(self, user_id: UserId, *, dry_run: bool = False) -> Forgotten:
        """Forget all that this user's persona holds, in every space and project."""
        from doxa.forget.forget import forget_where, record_user_erased

        everything: doxa.ForgetFilters = {"everything": True, "all_projects": True}
        grounds: doxa.ForgetFilters = {"override": True, "reason": "The user was erased."}
        receipt = Forgotten([], {}, [], [], [], scrub_pending=False, dry_run=dry_run)
        for name in user_names.names(self._context.store, checks.user_id(user_id)):
            if self._context.store.syncs and not dry_run:
                record_user_erased(_as_user(self._context, name))
            if self._context.personas.exists(name):
                context = _without_quorum(_as_user(self._context, name))
                with context.persona.as_writer():
                    erased = forget_where(context, {**everything, **grounds, "dry_run": dry_run})
                spaces = dict(Counter(receipt.spaces) + Counter(erased.spaces))
                receipt = replace(erased, ids=receipt.ids + erased.ids, spaces=spaces)
        return receipt

    @store_wide
    @operator_or_application
    def export_user(
        self,
        user_id: UserId,
        *,
        format: str = "jsonl",  # noqa: A002 - the word that users expect
    ) -> doxa.UserExport:
        """Return all that this user's persona holds, as text. The export is recorded there.

        Args:
            user_id: Your own id for the user.
            format: `jsonl` has the history, and loads into another store. `markdown` and `csv`
                list what is current.
        """
        from doxa.sharing.export import ExportFormat
        from doxa.sharing.spaces import Spaces

        name, chosen = _persona_of(self._context, user_id), checks.word(format, ExportFormat)
        if not self._context.personas.exists(name):
            return doxa.UserExport("", [], 0)
        sent = Spaces(_as_user(self._context, name)).export(stream := BytesIO(), format=chosen)
        return doxa.UserExport(stream.getvalue().decode(), sent.ids, sent.withheld)

    @store_wide
    @operator_only
    def for_persona(self, name: str) -> Self:
        """Return a cheap handle on another persona of the same open store."""
        return self._with(self._context.in_persona(_named(name, "persona")))

    @store_wide
    @operator_only
    def has_persona(self, name: str) -> bool:
        """Return whether `personas` would list this name. Asking creates nothing."""
        name = checks.name(name, "persona")
        return not is_user(name) and self._context.personas.exists(name)

    @store_wide
    @operator_only
    def open_views(self) -> int:
        """Return how many personas have their view and files open."""
        return self._context.personas.awake

    @operator_only
    def ping(self) -> None:
        """Raise the error that keeps the ledger from being read, if there is one."""
        self._context.store.check_in_place()
        self._context.personas.length(self.persona)

    @property
    def persona(self) -> str:
        """The persona's name. A user's tells nothing of their id."""
        return self._context.persona.name


def _persona_of(context: Context, user_id: object) -> str:
    """Stores that sync may each have a name for a user. Every machine chooses the lowest in use."""
    names = user_names.names(context.store, checks.user_id(user_id))
    used = filter(context.personas.exists, names) if len(names) > 1 else names
    chosen, *others = sorted(used) or [min(names)]
    for other in others if context.store.writable else ():
        from doxa.sync.same_user import join

        join(*(_as_user(context, each).unguarded() for each in (other, chosen)))
    return chosen


def _as_user(context: Context, persona: str, common: str | None = None) -> Context:
    """In a user's own persona, an application has the operator's rights."""
    return replace(
        context.in_persona(persona, common), caller=Caller(Role.OPERATOR.value, Role.OPERATOR)
    )


def _named(name: str, what: str) -> str:
    if is_user(name := checks.name(name, what)):
        raise InputError(f"The {what} cannot be a user's. Only `for_user` opens those.")
    return name


def _without_quorum(context: Context) -> Context:
    """A user's community space has no members to ask."""
    changed, spaces = msgspec.structs.replace, context.settings.spaces
    spaces = changed(spaces, community=changed(spaces.community, quorum=0))
    return replace(context, settings=changed(context.settings, spaces=spaces))
