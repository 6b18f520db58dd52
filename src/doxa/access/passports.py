"""`Doxa.passports`: what each agent may do."""

import hashlib
import hmac
import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from doxa.core import checks
from doxa.core.enums import Capability, Ending, Level, Role, Space
from doxa.core.errors import InputError, NotFoundError, PassportError
from doxa.core.events import Event, PassportIssued, PolicyEnded, Rights, new_id
from doxa.core.records.memory import Caller, Moment
from doxa.core.records.spaces import Passport
from doxa.engine import policy_records
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.guards import Verbs, operator_only
from doxa.engine.rules.access import Access
from doxa.view.policies import Filed
from doxa.view.view import View

PREFIX = "doxa"
Words = str | Sequence[str] | None


class Passports(Verbs):
    """`Doxa.passports`: what each agent may do."""

    @operator_only
    def issue(
        self,
        name: str,
        level: str = "A1",
        *,
        capabilities: Words = None,
        spaces: Words = None,
        read_only: Words = None,
        projects: Words = None,
        expires: Moment | None = None,
        budget: int | None = None,
        application: bool = False,
    ) -> Passport:
        """Give an agent its rights, in place of any passport that the name holds.

        By default it has every capability, the personal space and every project. Its `token` is
        returned once, and stored only as a hash. The name "operator" gets the operator's role,
        which only an expiry can limit. With `application`, the holder may act for any user and do
        nothing else, and only an expiry can limit that too.
        """
        context, name = self._context, checks.name(name, "name")
        limits = capabilities, spaces, read_only, projects, budget
        if name.casefold() == Role.OPERATOR and (name != Role.OPERATOR or limits != (None,) * 5):
            raise InputError('The "operator" may do everything. Give an agent\'s name to limit it.')
        if application and (name == Role.OPERATOR or (level, *limits) != ("A1", *(None,) * 5)):
            raise InputError(
                "An application's passport takes a name of its own, and an expiry only."
            )
        named = checks.several(projects, "projects", checks.MAX_LABELS)
        rights = Rights(
            checks.word(level, Level),
            tuple(Capability) if capabilities is None else checks.words(capabilities, Capability),
            checks.words(Space.PERSONAL if spaces is None and not read_only else spaces, Space),
            checks.words(read_only, Space),
            None
            if projects is None
            else tuple(checks.name(each, "project name") for each in named),
            policy_records.expiry(context, expires),
            None if budget is None else checks.count(budget, "budget"),
        )
        if both := set(rights.spaces) & set(rights.read_only):
            raise InputError(f"The {both.pop()} space cannot be both writable and read-only.")
        if name == Role.OPERATOR:
            rights = Rights(Level.A2, tuple(Capability), tuple(Space), expires=rights.expires)
        if application:
            rights = Rights(Level.A0, (), (), projects=(), expires=rights.expires, application=True)
        passport_id = new_id()
        token = f"{PREFIX}_{passport_id}_{secrets.token_hex(32)}"
        issued = PassportIssued(passport_id, name, context.stamp_in(None), _digest(token), rights)
        context.write(lambda view: Change([*self._end(view, name, Ending.REPLACED), Event(issued)]))
        return replace(_described(Filed(issued, 0, None, None), context.now()), token=token)

    @operator_only
    def revoke(self, name: str) -> Passport:
        """End a name's passport. Its calls are refused until it is issued another."""
        context, name = self._context, checks.name(name, "name")

        def held(view: View) -> Filed[PassportIssued]:
            if filed := view.policies.latest(PassportIssued, name):
                return filed
            raise NotFoundError(
                f"{name} holds no passport. To take away a local agent's default rights, "
                "issue it one, and then revoke that."
            )

        context.read(held)
        context.write(lambda view: Change(self._end(view, name, Ending.REVOKED)))
        return _described(context.read(held), context.now())

    @operator_only
    def all(self) -> list[Passport]:
        """List each name's latest passport."""
        filed = self._context.read(lambda view: view.policies.all(PassportIssued))
        latest = {each.policy.subject: each for each in filed}
        return [_described(latest[name], self._context.now()) for name in sorted(latest)]

    def _end(self, view: View, name: str, ending: Ending) -> list[Event]:
        held, stamp = view.policies.in_force(PassportIssued, name), self._context.stamp_in(None)
        return [Event(PolicyEnded(filed.policy.id, ending, stamp)) for filed in held]


def holder(context: Context, token: object) -> Caller:
    """Whose token it is. An error never quotes it."""
    parts = token.strip().split("_") if isinstance(token, str) and token.isascii() else []

    def look(view: View) -> Caller:
        filed = view.policies.get(PassportIssued, parts[1]) if len(parts) == 3 else None
        if filed is None or not hmac.compare_digest(filed.policy.digest, _digest("_".join(parts))):
            raise PassportError(
                "That is not a passport of this persona. `doxa passport issue NAME` makes one."
            )
        name = filed.policy.subject
        role = Role.OPERATOR if name == Role.OPERATOR else Role.AGENT
        caller = Caller(name, role, filed.policy.id, application=filed.policy.rights.application)
        Access(view, caller, context.now()).check_passport()
        return caller

    return context.persona.read(look)


def _digest(token: str) -> str:
    """A token is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode()).hexdigest()


def _described(filed: Filed[PassportIssued], now: datetime) -> Passport:
    issued, rights = filed.policy, filed.policy.rights
    return Passport(
        id=issued.id,
        name=issued.subject,
        level=rights.level,
        capabilities=list(rights.capabilities),
        spaces=list(rights.spaces),
        read_only=list(rights.read_only),
        projects=None if rights.projects is None else list(rights.projects),
        expires=rights.expires,
        budget=rights.budget,
        issued_at=issued.stamp.time,
        state=policy_records.state(filed, rights.expires, now),
        application=rights.application,
    )
