"""The files that were imported, as the store knows them."""

from collections.abc import Iterator

import numpy as np

from doxa.beliefs.rules import file_edits
from doxa.view.index_entry import label
from doxa.view.view import View


def said_here(view: View, document: str) -> list[int]:
    """The wordings that a file had when it was last read, but for those of other branches."""
    rows = filter(view.sees, file_edits.unretired(view, "document", document))
    return [row for row in rows if not (view.checkout and view.checkout.is_unmerged(view, row))]


def filed_documents(view: View, project: str | None) -> Iterator[tuple[str, str, int]]:
    """Each file that was imported: its name, its digest and its first row."""
    [filed] = view.index.holders([label("filed")])
    waiting = np.sort(filed[view.index.memories.project[filed] == view.number(project)])
    while len(waiting):
        row, waiting = int(waiting[0]), waiting[1:]
        if (content := view.content(row)) and content.document:
            yield (content.ref or "").rpartition(":")[0], content.document, row
            [rows] = view.index.holders([label("document", content.document)])
            waiting = np.setdiff1d(waiting, rows)
