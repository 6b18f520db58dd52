"""`Doxa.team`: the people who share a persona, each with a personal key of their own."""

from dataclasses import dataclass

from doxa.access.keys import Keys
from doxa.core import checks
from doxa.core.enums import Classification
from doxa.core.errors import AccessError, InputError, NotFoundError
from doxa.core.events import Event, MemberJoined, MemberRemoved
from doxa.core.records.verification import Ignored
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.ledger.team import Roster
from doxa.view.view import View


@dataclass(frozen=True)
class Member:
    """One person in a team."""

    name: str
    """The name under which they joined."""
    signer: str
    """The Ed25519 public key that their events carry."""
    founder: bool
    """Whether they wrote the persona's first event."""
    removed: bool
    """Whether the founder has removed them."""
    you: bool
    """Whether this machine's key is theirs."""


class Team:
    """`Doxa.team`: the people who share a persona, each with a personal key of their own."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._signer = context.store.founding_key().signer

    def join(self, name: str) -> Member:
        """Join the team under a name.

        The founder, who wrote the persona's first event, joins first. That starts the team.
        """
        context, name = self._context, checks.name(name, "name")

        def decide(view: View) -> Change:
            roster = view.team.roster
            if roster.names.get(self._signer) == name and roster.has(self._signer):
                return Change()
            if objection := roster.objection_to_joining(self._signer, name):
                raise InputError(f"Cannot join: {objection}. `doxa team list` shows the members.")
            return Change([Event(MemberJoined(name, context.stamp_in(None)))])

        context.write(decide)
        return self._named(name)

    def members(self) -> list[Member]:
        """List the members, in the order in which they joined."""
        roster = self._roster()
        return [
            Member(name, key, key == roster.founder, key in roster.removed, key == self._signer)
            for key, name in roster.names.items()
        ]

    def remove(self, name: str) -> Member:
        """Remove a member, and rotate the group's key. Send the new key to the others."""
        context, member = self._context, self._named(checks.name(name, "name"))
        if self._roster().founder != self._signer:
            raise AccessError("Only the team's founder can remove a member.")
        if member.founder:
            raise InputError("The founder cannot be removed.")
        if not member.removed:
            Keys(context).add_generation(Classification.COMMUNITY)
            removal = MemberRemoved(member.signer, context.stamp_in(None))
            context.write(lambda view: Change([Event(removal)]))
        return self._named(member.name)

    def ignored(self) -> list[Ignored]:
        """List the events that their signers had no right to write."""
        return self._context.read(lambda view: view.team.ignored())

    def _roster(self) -> Roster:
        return self._context.read(lambda view: view.team.roster)

    def _named(self, name: str) -> Member:
        for member in self.members():
            if member.name.casefold() == name.casefold():
                return member
        raise NotFoundError(f"No member is called {checks.shown(name)}. See `doxa team list`.")
