"""Tell a history that is sent again from a thing that is said again.

Messages carry no ids, so the call is lined up with the stored conversation, as in a diff.
"""

import hashlib
from collections.abc import Container, Sequence
from datetime import datetime
from difflib import SequenceMatcher
from itertools import pairwise

import msgspec
import numpy as np

from doxa.core.enums import Kind, Space
from doxa.core.events import Content
from doxa.forget.rules.erasure import MESSAGE, message_source
from doxa.view.index_entry import code, label
from doxa.view.view import View

SURE = 3  # the same turns in a row, from which it is no coincidence
SLACK = 1000  # stored turns that are lined up with a call, beyond twice its length

Run = list[tuple[int, int]]
"""Turns that follow one another in the call: each one's place there, and among the stored."""


def fingerprint(content: Content) -> str:
    """The same whenever this speaker says these words in this conversation."""
    said = msgspec.json.encode([content.conversation, content.speaker, content.text])
    return MESSAGE + hashlib.blake2b(said, digest_size=12).hexdigest()


def stored_rows(
    view: View, contents: Sequence[Content], project: str | None, space: Space, at: datetime
) -> dict[int, int]:
    """For each turn that was stored before, even if forgotten since, its place and its row."""
    columns, given = view.index.memories, [each.fingerprint or "" for each in contents]
    chat = (columns.kind == code(Kind.TURN)) & (columns.space == code(space))
    chat &= columns.conversation == label("conversation", contents[0].conversation or "")
    here = chat & (columns.project == view.number(project))
    distinct = dict(zip(given, contents, strict=True))
    holders = view.index.holders([label("fingerprint", each) for each in distinct])
    known = {
        row: each
        for each, rows in zip(distinct, holders, strict=True)
        for row in rows[chat[rows]].tolist()
        if here[row] or view.added(row).project == project  # it may have been moved
    }
    graves = {
        each: row
        for each, content in distinct.items()
        if (buried := view.policies.buried(message_source(content, project)))
        and (row := view.row(buried)) is not None
    }
    known |= {row: each for each, row in graves.items()}
    if not known:
        return {}
    recent = np.flatnonzero(here)[-(2 * len(given) + SLACK) :]
    rows = sorted({*recent.tolist(), *known})
    stored = [known.get(row, str(row)) for row in rows]
    ages = np.abs(columns.at[rows] - at.timestamp()).tolist()
    found = _resent(given, stored, ages, view.settings.sitting_gap_hours * 3600, graves)
    # A tombstone names only one of several equal turns, and none of them may come back.
    within = range(max(found, default=-1) + 2 if len(found) > 1 else 0)
    buried_too = {i: graves[given[i]] for i in within[: len(given)] if given[i] in graves}
    return buried_too | {place: rows[among] for place, among in found.items()}


def _resent(
    given: list[str], stored: list[str], ages: list[float], gap: float, forgotten: Container[str]
) -> dict[int, int]:
    """`ages` are the seconds between each stored turn and the call."""

    def is_history(run: Run) -> bool:
        (start, first), (_, last) = run[0], run[-1]
        unbroken = last - first == len(run) - 1
        if len(run) >= SURE:
            return any(b - a == 1 for (_, a), (_, b) in pairwise(run))
        if start or not unbroken:
            return False
        goes_on, latest = len(run) < len(given), last == len(stored) - 1
        if len(run) == 2 and (goes_on or (first == 0 and not latest)):
            return True
        return latest and (goes_on or ages[last] <= gap)

    ways = (
        {place: among for run in runs if is_history(run) for place, among in run}
        for runs in ([_overlap(given, stored)], _matches(given, stored, forgotten))
        if runs and runs[0]
    )
    return max(ways, key=len, default={})


def _overlap(given: list[str], stored: list[str]) -> Run:
    """The longest start of the call that is the end of what is stored."""
    for size in range(min(len(given), len(stored)), 0, -1):
        if stored[-size] == given[0] and stored[-size:] == given[:size]:
            return list(enumerate(range(len(stored) - size, len(stored))))
    return []


def _matches(given: list[str], stored: list[str], forgotten: Container[str]) -> list[Run]:
    """A run may skip stored turns, such as a reply that was generated again.

    It may also skip forgotten turns of the call, which have no place among the stored.
    """
    runs: list[Run] = []
    for among, place, size in SequenceMatcher(None, stored, given).get_matching_blocks()[:-1]:
        if not runs or any(each not in forgotten for each in given[runs[-1][-1][0] + 1 : place]):
            runs.append([])
        runs[-1] += [(place + step, among + step) for step in range(size)]
    return runs
