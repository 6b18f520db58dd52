"""`Doxa.observations`: structured records of what happened. They are queried, not recalled."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack, cast

import msgspec
import numpy as np

from doxa.beliefs import admit_external
from doxa.beliefs.draft import Draft, optional_tier
from doxa.core import checks
from doxa.core.enums import RECALLED, Capability, Kind, Space
from doxa.core.errors import InputError
from doxa.core.events import Content, Event, MemoryAdded, new_id
from doxa.core.records.memory import Moment
from doxa.core.records.spaces import Observation, ObservationPage
from doxa.engine import get_and_list
from doxa.engine.context import Context
from doxa.engine.guards import Verbs, needs
from doxa.engine.mask_secrets import masked, masked_document
from doxa.engine.rules.filters import Selection, filtered, marked, ordinary
from doxa.text import secrets
from doxa.view.index_entry import among, code, field, label
from doxa.view.table import Array
from doxa.view.view import GLOBAL, View


class ObservationFilters(TypedDict, total=False):
    """The filters of recall that apply to observations."""

    project: str | None
    """This project's observations and the global ones."""
    all_projects: bool
    """Look in every project."""
    space: str | Sequence[str] | None
    """Keep any of these spaces."""
    tags: str | Sequence[str] | None
    """Keep those that have all of these tags."""
    author: str | None
    """Keep one author's."""
    since: Moment | None
    """Keep those from this time on."""
    until: Moment | None
    """Keep those up to this time."""


class Observations(Verbs):
    """`Doxa.observations`: structured records of what happened. They are queried, not recalled."""

    @needs(Capability.WRITE, "observations.record")
    def record(
        self,
        kind: str,
        fields: Mapping[str, Any] | None = None,
        *,
        space: str = "personal",
        classification: str | None = None,
        tags: Sequence[str] | None = None,
        message_kind: str | None = None,
        correlation_id: str | None = None,
        at: Moment | None = None,
        ref: str | None = None,
        project: str | None = None,
    ) -> Observation:
        """Store an observation.

        With no classification it is quarantined. One writer's `ref` is stored only once.
        """
        labelled, _ = masked(Content("", checks.tags(tags)))
        content = msgspec.structs.replace(
            labelled,
            text=_text(fields),
            artifact=checks.name(kind, "kind"),
            message_kind=checks.optional(message_kind, "message kind", checks.MAX_NAME),
            correlation=identifier(correlation_id, "correlation id"),
            ref=identifier(ref, "ref"),
        )
        when, tier = None if at is None else checks.moment(at, "at"), optional_tier(classification)
        draft = Draft(content, Kind.OBSERVATION, 1.0, when, {}, None, [], classification=tier)
        return admit_external.admit(self._context, draft, space, project, _observation)

    @needs(Capability.READ)
    def query(
        self,
        kind: str | Sequence[str] | None = None,
        fields: Mapping[str, Any] | None = None,
        *,
        message_kind: str | None = None,
        correlation_id: str | None = None,
        latest_by: str | None = None,
        limit: int = 50,
        offset: int = 0,
        **filters: Unpack[ObservationFilters],
    ) -> ObservationPage:
        """List the observations that match, the last stored first.

        A field matches a value that is spelled the same, as 7 does "7". `latest_by` names a field,
        such as a record's id. Each value of it among the matches then gives one result: the latest
        observation with that value, with earlier ones' fields too. `fields` must match that result,
        and the other filters any one of its observations.
        """
        context, page = self._context, get_and_list.page(limit, offset)
        selection = get_and_list.select(cast(get_and_list.Filters, filters))
        kinds = [
            checks.name(each, "kind") for each in checks.several(kind, "kinds", checks.MAX_LABELS)
        ]
        labels = []
        if message_kind is not None:
            labels.append(label("message_kind", checks.text(message_kind, "message kind").strip()))
        if correlation_id is not None:
            given = checks.text(
                identifier(correlation_id, "correlation id") or "", "correlation id"
            )
            labels.append(label("correlation", given))
        wanted = {field(*pair) for pair in _fields(fields).items()}
        by = None if latest_by is None else checks.text(latest_by, "field", checks.MAX_NAME)

        def look(view: View) -> ObservationPage:
            get_and_list.check_place(context, view, selection)
            held = _held(view, selection)
            mask = filtered(view, held, selection)
            for rows in view.index.holders(labels if by else [*labels, *wanted]):
                mask = mask & marked(rows, len(mask))
            if kinds:
                of_kind = view.index.holders([label("artifact", each) for each in kinds])
                mask = mask & marked(np.concatenate(of_kind), len(mask))
            if by is not None:
                states = _states(view, by, held, mask, wanted)
                return ObservationPage(states[page], len(states))
            found = np.flatnonzero(mask)[::-1].tolist()
            return ObservationPage([_observation(view, row) for row in found[page]], len(found))

        return context.read(look)


def recorded(
    context: Context,
    kind: str,
    fields: Mapping[str, Any],
    correlation: str | None = None,
    space: Space = Space.PERSONAL,
) -> Event:
    """One of Doxa's own, to go in the write that it tells of."""
    stamp = context.stamp_in(None)
    scope = space, space.classification, None
    added = MemoryAdded(new_id(), Kind.OBSERVATION, *scope, 1.0, stamp.time, stamp)
    return Event(added, Content(_text(fields), artifact=kind, correlation=correlation))


def identifier(given: object, what: str) -> str | None:
    """Two that hold different secrets stay different when they are masked."""
    if (text := checks.optional(given, what)) is None:
        return None
    cleaned, kinds = secrets.mask(text)
    return f"{cleaned} {hashlib.sha256(text.encode()).hexdigest()[:16]}" if kinds else text


def _fields(given: object) -> dict[str, Any]:
    fields = checks.document({} if given is None else given, "fields")
    if not isinstance(fields, dict) or len(fields) > checks.MAX_LABELS:
        raise InputError(f"The fields must map at most {checks.MAX_LABELS} names to JSON values.")
    return fields


def _text(fields: object) -> str:
    return json.dumps(masked_document(_fields(fields))[0], ensure_ascii=False)


def _held(view: View, selection: Selection) -> Array:
    columns = view.index.memories
    mask = view.in_sight if Space.CRISIS in selection.spaces else ordinary(view)
    mask = mask & (columns.kind == code(Kind.OBSERVATION))
    mask &= among(columns.status, RECALLED)
    if not selection.all_projects:
        mask &= np.isin(columns.project, (view.number(selection.project), GLOBAL))
    return np.asarray(mask)


def _states(
    view: View, by: str, held: Array, matches: Array, wanted: set[int]
) -> list[Observation]:
    """The latest state of each subject, the one that changed last first."""
    # Any one of the wanted fields narrows the subjects to be read, so take the rarest.
    holding = (rows[held[rows]] for rows in view.index.holders(list(wanted)))
    seeds = min(holding, key=len) if wanted else np.flatnonzero(matches)
    values = (_observation(view, row).fields.get(by) for row in seeds.tolist())
    subjects = list({field(by, each) for each in values if each is not None})
    threads = [rows[held[rows]] for rows in view.index.holders(subjects) if matches[rows].any()]
    states = (_latest(view, rows) for rows in sorted(threads, key=np.max, reverse=True))
    return [each for each in states if wanted <= {field(*pair) for pair in each.fields.items()}]


def _latest(view: View, rows: Array) -> Observation:
    thread = sorted((_observation(view, row) for row in sorted(rows.tolist())), key=lambda o: o.at)
    known = {name: v for each in thread for name, v in each.fields.items() if v is not None}
    return replace(thread[-1], fields=thread[-1].fields | known)


def _observation(view: View, row: int) -> Observation:
    memory, content = view.memory(row), view.content(row) or Content("{}")
    return Observation(
        id=memory.id,
        kind=content.artifact or "",
        fields=json.loads(content.text),
        space=memory.space,
        classification=memory.classification,
        status=memory.status,
        project=memory.project,
        author=memory.author,
        tags=memory.tags,
        message_kind=content.message_kind,
        correlation_id=content.correlation,
        at=memory.at,
    )
