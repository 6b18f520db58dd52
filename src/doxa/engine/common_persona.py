"""The persona that every user's handle reads beside its own, and never changes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from doxa.core import checks
from doxa.core.enums import Capability, Role
from doxa.core.errors import AccessError, NotFoundError
from doxa.core.records.memory import Caller
from doxa.engine.context import Context
from doxa.engine.rules.note_visibility import is_hidden
from doxa.view.view import View

Result = TypeVar("Result")

READER = Caller("users", Role.AGENT)


class UnknownIdError(NotFoundError):
    memory_id = ""


def read(context: Context, look: Callable[[Context], Result]) -> tuple[Result | None, list[str]]:
    """Return what `look` finds in the common persona, or else None and a notice of why not."""
    if context.common is None:
        return None, []
    unread = f"The common persona {checks.shown(context.common)} was not read"
    try:
        if reader := _reader(context):
            return look(reader), reader.persona.notices
    except AccessError as error:
        return None, [f"{unread}: {error}"]
    return None, [f"{unread}: it has never been written to. Check its name."]


def or_there(verb: Callable[[Context, str], Result], context: Context, memory_id: str) -> Result:
    """Read a memory of the caller's own persona, or else of the common one."""
    try:
        return verb(context, memory_id)
    except UnknownIdError:
        with suppress(AccessError):
            if reader := _reader(context):
                return verb(reader, memory_id)
        raise


@contextmanager
def unchanged(context: Context) -> Iterator[None]:
    """A user who was shown a common memory must not be told that its id is unknown."""
    try:
        yield
    except UnknownIdError as error:
        wanted = error.memory_id

        def holds(view: View) -> bool:
            return (row := view.row(wanted)) is not None and not is_hidden(view, row, READER)

        if read(context, lambda reader: reader.read(holds))[0]:
            raise AccessError(
                f"{wanted} belongs to the common persona. A user can read it with get and why, "
                "and can neither change it nor link to it."
            ) from None
        raise


def _reader(context: Context) -> Context | None:
    if context.common is None or not context.personas.exists(context.common):
        return None
    persona = context.personas.open(context.common)
    fresh = replace(context, common=None, session=None, approved=False, guarded=True)
    reader = replace(fresh, persona=persona, caller=READER)
    reader.read(lambda view: reader.access(view).require(Capability.READ))
    return reader
