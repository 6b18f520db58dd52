"""The one access check: what a caller may see, and what it may change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import assert_never

from doxa.core.enums import Capability, Level, Relation, Role, Space
from doxa.core.errors import AccessError, BudgetError, PassportError
from doxa.core.events import (
    ApprovalRemembered,
    ArchivistAdded,
    CaptureSwitched,
    CrisisSeeded,
    Declassified,
    Event,
    ImportStarted,
    KeyRotated,
    MemberJoined,
    MemberRemoved,
    MemoryAdded,
    MemoryForgotten,
    MemoryMoved,
    MemoryRevised,
    PassportIssued,
    PersonaCreated,
    PolicyEnded,
    ReasonForgotten,
    RequestFiled,
    Rights,
    SessionChanged,
    SessionStarted,
    Structure,
)
from doxa.core.records.memory import Caller
from doxa.core.settings import Settings
from doxa.engine.rules.operator_standing import overruling
from doxa.view.access_mask import AccessMask
from doxa.view.view import View

DEFAULT = Rights(Level.A1, tuple(Capability), (Space.PERSONAL, Space.COMMUNITY), (Space.PUBLIC,))
"""Those of a local agent that was issued no passport."""

_LEAST = {Capability.READ: Level.A1, Capability.CACHE: Level.A1, Capability.INDEX: Level.A2}


class NeedsOperatorError(AccessError):
    """A verb that can wait in the queue turns this into a request."""

    def __init__(self, message: str, spaces: Iterable[Space] = ()) -> None:
        super().__init__(message)
        self.spaces = tuple(dict.fromkeys(spaces))


@dataclass(frozen=True)
class Access:
    """For one look at the view, so a passport is refused as soon as it is revoked."""

    view: View
    caller: Caller
    now: datetime
    verb: str | None = None
    approved: bool = False
    """The operator has approved this very call."""

    @property
    def is_operator(self) -> bool:
        return self.caller.role is Role.OPERATOR

    @cached_property
    def rights(self) -> Rights | None:
        """None for the operator, who has them all."""
        caller, policies = self.caller, self.view.policies
        if caller.passport:
            filed = policies.get(PassportIssued, caller.passport)
        else:
            filed = None if self.is_operator else policies.latest(PassportIssued, caller.name)
        if filed is None and not caller.passport:
            return None if self.is_operator else DEFAULT
        expires = filed and filed.policy.rights.expires
        if filed is None or filed.ending or (expires and expires <= self.now):
            fate = "is unknown" if filed is None else f"was {filed.ending or 'left to expire'}"
            raise PassportError(f"{caller.name}'s passport {fate}. Ask the operator for a new one.")
        rights = filed.policy.rights
        return None if self.is_operator else _within_default(rights) if caller.claimed else rights

    def check_passport(self) -> None:
        """Raise `PassportError` if the caller's passport has ended."""
        _ = self.rights

    def sight(self, settings: Settings) -> AccessMask:
        rights, retained = self.rights, retained_since(settings, self.now)
        refuse_application(self.caller)
        if rights is None:
            return AccessMask(retained_since=retained)
        projects = None if rights.projects is None else frozenset(rights.projects)
        blind = not (self.approved or self.has(Capability.READ) or self.has(Capability.CACHE))
        spaces = frozenset(rights.spaces + rights.read_only)
        return AccessMask(spaces, projects, self.caller.name, blind, retained)

    def has(self, capability: Capability) -> bool:
        least, rights = _LEAST.get(capability, Level.A0), self.rights
        return rights is None or (capability in rights.capabilities and rights.level >= least)

    def require(self, capability: Capability) -> None:
        if self.rights and not self.has(capability):
            lacks = f"the capability {capability}"
            if capability in self.rights.capabilities:
                lacks = f"level {_LEAST[capability]}, which {capability} takes"
            raise self._refusal(f"does not have {lacks}")

    def spend(self) -> None:
        """Count one call against the budget."""
        budget, hour = self.rights and self.rights.budget, int(self.now.timestamp() // 3600)
        name = self.caller.name
        if budget and not self.approved and self.view.file.calls.count(name, hour) > budget:
            raise BudgetError(f"{name} has made its {budget:,} calls for this hour. Try later.")

    def check_reading(self, spaces: Iterable[Space], project: str | None = None) -> None:
        """For a place that the caller named. The answer is the same whatever lies there."""
        if rights := self.rights:
            for space in set(spaces) - {*rights.spaces, *rights.read_only}:
                raise self._refusal(f"may not read the {space} space")
            if rights.projects is not None and project not in (None, *rights.projects):
                raise self._refusal(f"may not work in the project {project!r}")

    def check_writing(self, space: Space, project: str | None) -> None:
        if rights := self.rights:
            if space is Space.CRISIS:
                raise AccessError("Only the operator changes the crisis space.")
            if space not in rights.spaces:
                raise self._refusal(f"may not change the {space} space")
            if not self.reaches(project):
                where = "global memory" if project is None else f"the project {project!r}"
                raise self._refusal(f"may not change {where}")

    def check_events(self, events: Sequence[Event]) -> None:
        """Every write passes here. A forget has been held to its own policy by then."""
        if self.rights is None:
            return
        places = dict.fromkeys(each for e in events for each in self._places(e.structure))
        for space, project in places:
            self.require(Capability.WRITE)
            self.check_writing(space, project)
        if places and self.rights.level is Level.A0:
            self.need_operator("At level A0, a change", (space for space, _ in places))
        if places and (offence := overruling(self.view, events)):
            self.need_operator(offence, (space for space, _ in places), afresh=True)

    def need_operator(self, what: str, spaces: Iterable[Space], *, afresh: bool = False) -> None:
        """A remembered approval will do, unless the operator must decide `afresh`."""
        spaces = tuple(spaces)
        if self.is_operator or self.approved:
            return
        remembered = self.view.policies.in_force(ApprovalRemembered, self.caller.name)
        if afresh or not any(self._covers(filed.policy, spaces) for filed in remembered):
            waits = "needs the operator's approval"
            fate = waits if self.verb else f"{waits}, and this one cannot wait for it. Use learn"
            raise NeedsOperatorError(f"{what} {fate}.", spaces)

    def reaches(self, project: str | None) -> bool:
        """Whether the passport lets it change memories there."""
        return not self.rights or self.rights.projects is None or project in self.rights.projects

    def _covers(self, given: ApprovalRemembered, spaces: tuple[Space, ...]) -> bool:
        return (
            given.verb == self.verb
            and set(spaces) <= set(given.spaces)
            and (given.claimed or not self.caller.claimed)
            and is_current(self.view, given, self.now)
        )

    def _places(self, event: Structure) -> Iterator[tuple[Space, str | None]]:
        """The spaces and projects that an agent's event changes. Any other type is refused."""
        match event:
            case MemoryAdded():
                yield from _places_added(event)
            case MemoryRevised() | MemoryMoved():
                yield from self._places_changed(event)
            case MemoryForgotten() | ReasonForgotten() | Declassified() | PolicyEnded():
                pass  # their verbs hold each to a policy of its own
            case SessionStarted() | SessionChanged() | CaptureSwitched():
                pass  # they change no memory
            case RequestFiled() | ImportStarted():
                pass  # what they lead to is checked when it is written
            case (
                PersonaCreated()
                | PassportIssued()
                | ApprovalRemembered()
                | ArchivistAdded()
                | CrisisSeeded()
                | MemberJoined()
                | MemberRemoved()
                | KeyRotated()
            ):
                raise AccessError(f"Only the operator writes {event.__struct_config__.tag} events.")
            case _:
                assert_never(event)

    def _places_changed(
        self, event: MemoryRevised | MemoryMoved
    ) -> Iterator[tuple[Space, str | None]]:
        view = self.view
        links = (*event.links, *event.undone) if isinstance(event, MemoryRevised) else ()
        for row in map(view.row, {event.id, *(link.source for link in links)}):
            if row is not None and view.sees(row):  # the rest is the cascade's doing
                space = view.added(row).space
                yield space, view.name(view.index.memories.project[row])
                yield from [(space, event.project)] if isinstance(event, MemoryMoved) else []

    def _refusal(self, what: str) -> AccessError:
        return AccessError(
            f"{self.caller.name} {what}. The operator can allow it with `doxa passport issue`."
        )


def refuse_application(caller: Caller) -> None:
    """An application neither sees nor changes anything in the persona that issued its passport."""
    if caller.application:
        raise AccessError(
            f"{caller.name} has an application's passport, which only acts for users. "
            "Name one, with `for_user` or the header Doxa-User."
        )


def _places_added(event: MemoryAdded) -> Iterator[tuple[Space, str | None]]:
    if not any(link.relation is Relation.QUARANTINED for link in event.links):
        yield event.space, event.project
    if event.classification is not event.space.classification and not event.captured:
        yield Space(event.classification), event.project  # or a label would declassify


def passport_of(view: View, name: str) -> str | None:
    filed = view.policies.latest(PassportIssued, name)
    return filed.policy.id if filed else None


def is_current(view: View, given: ApprovalRemembered, now: datetime) -> bool:
    lasting = given.expires is None or given.expires > now
    return lasting and given.passport == passport_of(view, given.subject)


def retained_since(settings: Settings, now: datetime) -> tuple[tuple[Space, float], ...]:
    """To the minute, so that a mask can be kept for that long."""
    minute = now.timestamp() // 60 * 60
    days = {space: settings.spaces.of(space).retention_days for space in Space}
    return tuple((space, minute - days[space] * 86_400) for space in Space if days[space])


def _within_default(rights: Rights) -> Rights:
    spaces = tuple(space for space in rights.spaces if space in DEFAULT.spaces)
    readable = set(rights.spaces + rights.read_only) & set(DEFAULT.spaces + DEFAULT.read_only)
    return Rights(
        min(rights.level, DEFAULT.level),
        rights.capabilities,
        spaces,
        tuple(readable - set(spaces)),
        rights.projects,
        rights.expires,
        rights.budget,
    )
