"""The turns that the ledger marks as still to be read for facts."""

from doxa.core.enums import Relation
from doxa.engine.context import Context
from doxa.view.view import View

BACKLOG = 5  # turns from earlier calls that one call reads on its way


def waiting(view: View, context: Context) -> list[int]:
    """The unread turns, oldest first. Upkeep reads everyone's, and a caller only its own."""
    rows = (edge.source for edge in view.links(view.position).all(Relation.UNFORMED))
    columns, me = view.index.memories, view.number(context.caller.name)
    return context.in_reach(
        view,
        (
            row
            for row in rows
            if columns.passages[row]  # a forgotten turn has none
            and not columns.foreign[row]
            and (not context.guarded or (columns.author[row] == me and view.sees(row)))
        ),
    )
