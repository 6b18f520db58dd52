"""Who may write to a shared ledger, and what. Every member's replay reaches the same verdicts.

The founder is whoever signed the first event. Whoever holds the group's key may join.
"""

from collections.abc import Sequence

from msgspec import Struct, field

from doxa.core.enums import Classification, Kind
from doxa.core.errors import AccessError, KeyringError
from doxa.core.events import (
    Event,
    KeyRotated,
    MemberJoined,
    MemberRemoved,
    MemoryAdded,
    MemoryForgotten,
    MemoryMoved,
    MemoryRevised,
)
from doxa.ledger.chain import Header

FOUNDER = "founder"  # the founder's name, until the team starts
OUTDATED = (
    "The team's key has been rotated, so what it shares is out of date here. Ask the founder for "
    "the new key, and add it with `doxa key import FILE`."
)
JOINED = MemberJoined.__struct_config__.tag
_ADDED, _FORGOTTEN = MemoryAdded.__struct_config__.tag, MemoryForgotten.__struct_config__.tag


class Roster(Struct):
    """As it stands at one position."""

    founder: str | None = None
    key: str | None = None
    """The id of the group's key in force: the last that the founder used. None: no team."""
    names: dict[str, str] = field(default_factory=dict)
    """By signer, of all who have joined."""
    removed: set[str] = field(default_factory=set)
    lacking: set[str] = field(default_factory=set)
    """The founder's community keys that this keyring did not hold."""

    @property
    def outdated(self) -> bool:
        """The group's key has been rotated, and this keyring has not been given the new one."""
        return self.key in self.lacking

    def check_writing(self, signer: str, events: Sequence[Event]) -> None:
        """Refuse now what the others would ignore."""
        shared = any(event.audience is not Classification.PERSONAL for event in events)
        joins = all(isinstance(event.structure, MemberJoined) for event in events)
        if shared and self.outdated:
            raise KeyringError(f"Nothing shared can be written. {OUTDATED}")
        if shared and signer in self.removed:
            raise AccessError("You were removed from this team, so you can share nothing with it.")
        if not (joins or self.founder in (None, signer) or signer in self.names):
            raise AccessError("This persona is a team's. To write, run `doxa team join NAME`.")

    def check_erasing(self, header: Header, event: Event, targets: list[Header]) -> None:
        """What was erased without the right would fail everyone's `verify` for good."""
        if self.outdated and any(each.audience is not Classification.PERSONAL for each in targets):
            raise KeyringError(f"Nothing shared can be erased, so nothing was. {OUTDATED}")
        objections = [self.objection_to_erasing(header, target) for target in targets]
        if event.audience is not Classification.PERSONAL:
            objections.append(self.objection_to_event(header, event, targets))
        if objection := next(filter(None, objections), None):
            raise AccessError(f"Nothing was forgotten. The team would ignore it: {objection}.")

    def may_share(self, signer: str) -> bool:
        return self.key is None or (self.has(signer) and not self.outdated)

    def has(self, signer: str) -> bool:
        return signer == self.founder or (signer in self.names and signer not in self.removed)

    def objection_to_header(self, header: Header) -> str | None:
        signer, community = header.signer, header.audience is Classification.COMMUNITY
        if signer == self.founder:
            return None
        if header.audience is Classification.PERSONAL and signer in self.names:
            return None  # someone who has left may still forget what is theirs
        if signer in self.removed:
            return "its signer was removed from the team"
        if signer not in self.names and not (community and header.type == JOINED):
            return "its signer is not a member"
        if community and header.key != self.key:
            return "it is not sealed under the group's key in force"
        return None

    def objection_to_erasing(self, header: Header, target: Header | None) -> str | None:
        if target is None or target.position >= header.position:
            return "it erases an event that does not come before it"
        if target.audience is Classification.PERSONAL:
            own = target.signer == header.signer
            return None if own else "it erases what is personal to someone else"
        openly = header.type == _FORGOTTEN and header.audience is not Classification.PERSONAL
        if target.type == _ADDED and not openly:
            return "it erases a shared memory, and is no forget that the team can read"
        return None if self.has(header.signer) else "its signer is not a member"

    def objection_to_event(self, header: Header, event: Event, targets: list[Header]) -> str | None:
        """For one that the team can read."""
        match done := event.structure:
            case MemberJoined() if header.audience is Classification.COMMUNITY:
                return self.objection_to_joining(header.signer, done.name)
            case MemberRemoved() | KeyRotated() if header.signer != self.founder:
                return "only the founder removes a member, or rotates the group's key"
            case MemoryAdded() if done.space.classification.rank > header.audience.rank:
                return f"it puts a memory into the {done.space} space of everyone else"
            case MemoryAdded(kind=Kind.CONSTITUTION | Kind.NOTE):
                return f"a {done.kind} cannot be shared"
            case MemoryForgotten(approved_by=()) if header.signer != self.founder and any(
                (each.type, each.audience) == (_ADDED, Classification.COMMUNITY)
                and each.signer != header.signer
                for each in targets
            ):
                return "it forgets another member's memory without the group's approval"
            case MemoryAdded() | MemoryRevised() | MemoryMoved() | MemoryForgotten():
                return None
            case MemberRemoved() | KeyRotated():
                return None
        return f"a {header.type} cannot be shared"

    def objection_to_joining(self, signer: str, name: str) -> str | None:
        if signer in self.names:
            return f"its key has joined already, as {self.names[signer]}"
        taken = {each.casefold() for each in (*self.names.values(), FOUNDER, "operator")}
        if name.casefold() in taken or "/" in name:
            return f"the name {name!r} is taken, or has a slash"
        return None

    def apply(self, header: Header, event: Event) -> None:
        match done := event.structure:
            case MemberJoined():
                self.names[header.signer] = done.name
            case MemberRemoved():
                self.removed.add(done.signer)
