"""When a table's column of keys names properties of several things, and so holds no keys."""

from collections import defaultdict
from collections.abc import Sequence

from doxa.core.events import Content
from doxa.text import subjects
from doxa.view.index_entry import label
from doxa.view.view import View


def false_keys(view: View, contents: Sequence[Content]) -> list[bool]:
    """For each row of a file, whether other subjects have its key too.

    Several customers' rows may have the key "plan". staging.csv and live.csv may both have "port".
    """
    owners = defaultdict[str, set[object]](set)
    for each in contents:
        if each.key:
            owners[each.key].add(frozenset(subjects.row_cells(each).items()))
    return [
        bool(each.key and (len(owners[each.key]) > 1 or _is_set_elsewhere(view, each)))
        for each in contents
    ]


def _is_set_elsewhere(view: View, setting: Content) -> bool:
    if not (setting.page and setting.text.startswith(f"{setting.key}: ")):
        return False  # a key that was given beside a text is meant as one
    [rows] = view.index.holders([label("key", setting.key or "")])
    others = filter(None, (view.content(row) for row in rows.tolist() if view.sees(row)))
    return any(subjects.on_other_pages(setting, each) for each in others)
