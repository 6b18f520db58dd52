"""The rules of spaces and tiers: what a space holds, and what may leave it."""

from collections.abc import Iterable
from datetime import datetime

from doxa.core.enums import RECALLED, Classification, Relation, Space, Surface
from doxa.core.errors import AccessError, InputError
from doxa.core.events import Declassified, Event, MemoryAdded
from doxa.core.settings import Settings
from doxa.view.graph import touching
from doxa.view.view import View


def tier_in(space: Space, given: Classification | None) -> Classification:
    """A space holds nothing stricter than its own tier, so its key and its readers suffice."""
    if given and given.rank > space.classification.rank:
        raise InputError(
            f"The {space} space cannot hold what is classified {given}. Use the {given} space."
        )
    return given or space.classification


def check_replication(settings: Settings, space: Space, surface: Surface) -> None:
    if surface not in settings.spaces.of(space).replication:
        raise AccessError(
            f"The {space} space's replication does not include {surface}. "
            f"The setting spaces.{space}.replication decides that."
        )


def check_replicable(settings: Settings, events: Iterable[Event]) -> None:
    """For a ledger on a server."""
    for event in events:
        if isinstance(event.structure, MemoryAdded):
            check_replication(settings, event.structure.space, Surface.DATABASE)


def lowerings(
    view: View, row: int, surface: Surface, topic: str | None, now: datetime
) -> list[Declassified]:
    """The declassifications that apply in turn, from the tier that was stamped on it."""
    added = view.added(row)
    given = [filed.policy for filed in view.policies.in_force(Declassified, added.id)]
    steps = {
        each.was: each
        for each in sorted(given, key=lambda each: each.expires is not None)  # spare a single use
        if (each.surface, each.topic) == (surface, topic)
        and (not each.expires or each.expires > now)
    }
    chain, tier = [], added.classification
    while tier in steps:
        chain.append(steps[tier])
        tier = steps[tier].becomes
    return chain


def declassifications_needed(
    view: View,
    row: int,
    surface: Surface,
    audience: Classification,
    topic: str | None,
    now: datetime,
) -> list[Declassified] | None:
    """Those by which a memory may go to this audience: [] if it needs none, None if it may not."""
    tier, used = view.added(row).classification, []
    if tier.rank > audience.rank:
        chain = lowerings(view, row, surface, topic, now)
        used = [each for each in chain if each.was.rank > audience.rank]
        tier = used[-1].becomes if used else tier
    return used if tier.rank <= audience.rank else None


def copies_left_standing(view: View, positions: range) -> list[str]:
    """A change stays within its space, so the caller must hear what it did not reach."""
    beliefs = view.beliefs
    fallen = [
        r for r in view.changed_in(positions) if view.sees(r) and beliefs.status(r) not in RECALLED
    ]
    beliefs.graph.prefetch(fallen)
    return [
        f"{view.id(row)} is {beliefs.status(row)}, and its copy {view.id(twin)} still stands in "
        f"the {view.added(twin).space} space."
        for row in fallen
        for wording in beliefs.wordings(row)
        for twin in touching(beliefs.graph, wording, Relation.PROMOTED_TO).values()
        if view.sees(twin) and beliefs.status(twin) in RECALLED
    ]
