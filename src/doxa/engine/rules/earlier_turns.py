"""Read a stored turn in the light of those before it."""

from collections.abc import Iterator

from doxa.text.own_statements import own_statements
from doxa.view.sittings import NOBODY
from doxa.view.view import View

REACH = 60  # turns after which a role-play that nobody ended is taken to be over


def rows_before(view: View, row: int) -> Iterator[int]:
    """The turns before this one in its sitting that the caller may see, the latest first."""
    before = view.index.sittings.links.before
    for _ in range(REACH):
        if before[row] in (NOBODY, row):
            return
        if view.sees(row := int(before[row])):
            yield row


def own_text(view: View, row: int) -> str:
    """A turn's text without what its speaker pasted, quoted or role-played. Offsets hold."""
    speakers, content = view.index.memories.speaker, view.content(row)
    same = (each for each in rows_before(view, row) if speakers[each] == speakers[row])
    earlier = (said.text for said in map(view.content, same) if said)
    return own_statements(content.text, earlier) if content else ""
