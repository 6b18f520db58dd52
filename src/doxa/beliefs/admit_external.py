"""The way in for entries and observations, which other programs write."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from doxa.beliefs.draft import Draft
from doxa.beliefs.learner import Learner, fingerprinted
from doxa.core import checks
from doxa.core.enums import Space, Status
from doxa.core.records.spaces import Entry, Observation
from doxa.engine.context import Context
from doxa.engine.get_and_list import find
from doxa.view.view import View

Result = TypeVar("Result", Entry, Observation)

WANTED_SPACE = "quarantine/space"  # the attribute that says where its writer meant it to go


def admit(
    context: Context,
    draft: Draft,
    space: str,
    project: str | None,
    describe: Callable[[View, int], Result],
) -> Result:
    """With no classification it is personal, and quarantined. With a `ref` it is stored once."""
    wanted, project, content = checks.word(space, Space), checks.project(project), draft.content
    context.read(lambda view: context.access(view).check_writing(wanted, project))
    if content.ref is not None:
        identity = msgspec.json.encode(
            [context.caller.name, wanted, project, draft.kind, content.ref]
        )
        content = msgspec.structs.replace(
            content, fingerprint=hashlib.sha256(identity).hexdigest()[:32]
        )
    if draft.classification is None:
        attributes = content.attributes | {WANTED_SPACE: wanted.value}
        content, wanted = msgspec.structs.replace(content, attributes=attributes), Space.PERSONAL
    draft = replace(draft, content=content, quarantined=draft.classification is None)
    [learned] = Learner(context, project, wanted).attempt([draft])

    def look(view: View) -> Result:
        row = (
            find(view, learned.id) if learned else fingerprinted(view, content.fingerprint or "")[0]
        )
        return describe(view, int(row))

    described = context.unguarded().read(look)
    if context.read(lambda view: view.sees(view.row(described.id) or 0)):
        return described
    # It was stored before, in a space that its writer may not read: its fate is not theirs to know.
    unknown: dict[str, Any] = {"reason": None} if isinstance(described, Entry) else {}
    return replace(described, status=Status.QUARANTINED, **unknown)
