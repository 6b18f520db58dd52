"""`Doxa.approvals`: the queue of what needs the operator."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from operator import attrgetter
from typing import Any

import msgspec

from doxa.core.enums import Ending, Role, Space
from doxa.core.errors import InputError, NotFoundError
from doxa.core.events import ApprovalRemembered, Content, Event, PolicyEnded, RequestFiled, new_id
from doxa.core.files import exclusively
from doxa.core.records.forgetting import Forgotten
from doxa.core.records.memory import Caller, Ids, Moment
from doxa.core.records.spaces import Approval, Decided, Request
from doxa.engine import policy_records
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.guards import Verbs, operator_only
from doxa.engine.rules.access import is_current, passport_of
from doxa.view.policies import Filed
from doxa.view.view import View

_FORGETS = "forget", "forget_where"


class Approvals(Verbs):
    """`Doxa.approvals`: the queue of agents' calls that wait for the operator."""

    def __init__(self, context: Context, handle: Callable[[Context], object]) -> None:
        super().__init__(context)
        self._handle = handle

    def waiting(self) -> list[Request]:
        """List the requests that wait, oldest first. An agent sees only its own."""

        def look(view: View) -> list[Request]:
            return [
                _request(view, f) for f in view.policies.in_force(RequestFiled, view.sight.agent)
            ]

        return self._context.read(look)

    def get(self, request_id: str) -> Request:
        """Return one request, whatever its state."""
        return self._context.read(lambda view: _request(view, _find(view, request_id)))

    @operator_only
    def preview(self, request_id: str) -> Forgotten | None:
        """Return what a request to forget would erase now, or None for any other request."""
        filed, request = self._open(request_id)
        return self._run(filed, request, dry_run=True) if request.verb in _FORGETS else None

    @operator_only
    def approve(
        self,
        request_id: str,
        reason: str | None = None,
        *,
        approved_by: Ids = None,
        remember: bool = False,
        expires: Moment | None = None,
    ) -> Decided:
        """Approve a request, and make its call as the agent, within that agent's passport.

        If the call fails, the request goes on waiting. `remember` also approves the agent's later
        calls of this verb in these spaces, until `expires`.
        """
        with self._turn():
            return self._approve(request_id, reason, approved_by, remember, expires)

    @operator_only
    def reject(self, request_id: str, reason: str | None = None) -> Request:
        """Refuse a request, and erase its arguments."""
        with self._turn():
            _, request = self._open(request_id)
            return self._close(request.id, Ending.REJECTED, policy_records.reasoned(reason), [])

    @operator_only
    def remembered(self) -> list[Approval]:
        """List the remembered approvals that are in force."""
        now = self._context.now()

        def look(view: View) -> list[Approval]:
            held = view.policies.in_force(ApprovalRemembered)
            return [_approval(view, f) for f in held if is_current(view, f.policy, now)]

        return self._context.read(look)

    @operator_only
    def revoke(self, approval_id: str) -> None:
        """Take back a remembered approval."""

        def decide(view: View) -> Change:
            filed = policy_records.find(
                view, ApprovalRemembered, approval_id, "remembered approval"
            )
            ended = PolicyEnded(filed.policy.id, Ending.REVOKED, self._context.stamp_in(None))
            return Change([] if filed.ending else [Event(ended)])

        self._context.write(decide)

    def _turn(self) -> AbstractContextManager[None]:
        """A request is carried out and then closed. Nobody else may decide it in between."""
        return exclusively(self._context.store.folder(self._context.persona.name) / "approvals")

    def _approve(
        self,
        request_id: str,
        reason: str | None,
        approved_by: Ids,
        remember: bool,
        expires: Moment | None,
    ) -> Decided:
        context, (filed, request) = self._context, self._open(request_id)
        why, until = policy_records.reasoned(reason), policy_records.expiry(context, expires)
        if remember and not why:
            raise InputError("To remember an approval, give its reason.")
        if remember and request.verb in _FORGETS and Space.COMMUNITY in request.spaces:
            raise InputError("The group approves each forget, so this cannot be remembered.")
        if (until and not remember) or (approved_by and request.verb not in _FORGETS):
            raise InputError("Give expires only with remember, and approved_by only for a forget.")
        result = self._run(filed, request, **{"approved_by": approved_by} if approved_by else {})
        held = context.read(lambda view: passport_of(view, request.agent))
        scope = request.verb, tuple(request.spaces), until, held, filed.claimed
        standing = ApprovalRemembered(new_id(), request.agent, context.stamp_in(None), *scope)
        decided = self._close(request.id, Ending.APPROVED, why, [Event(standing, why)] * remember)
        kept = (each for each in self.remembered() if each.id == standing.id)
        return Decided(decided, result, next(kept, None))

    def _open(self, request_id: str) -> tuple[RequestFiled, Request]:
        filed = self._context.read(lambda view: _find(view, request_id))
        if filed.ending:
            raise InputError(f"Request {filed.policy.id} was {filed.ending} already.")
        return filed.policy, self.get(request_id)

    def _run(self, filed: RequestFiled, request: Request, **more: Any) -> Any:
        agent = Caller(request.agent, Role.AGENT, claimed=filed.claimed)
        handle = self._handle(replace(self._context, caller=agent, session=None, approved=True))
        # What was learned since it was proposed is more recent, and must not be replaced by it.
        dated = {"at": request.at} if request.verb == "learn" else {}
        return attrgetter(request.verb)(handle)(**dated | request.arguments | more)

    def _close(
        self, request_id: str, ending: Ending, why: Content | None, more: list[Event]
    ) -> Request:
        def decide(view: View) -> Change:
            filed = _find(view, request_id)
            ended = PolicyEnded(request_id, ending, self._context.stamp_in(None))
            return Change([] if filed.ending else [Event(ended, why, (filed.position,)), *more])

        self._context.write(decide)
        return self.get(request_id)


def _find(view: View, request_id: str) -> Filed[RequestFiled]:
    filed = policy_records.find(view, RequestFiled, request_id, "request")
    if view.sight.agent not in (None, filed.policy.subject):
        raise NotFoundError(f"No request has the id {request_id!r}. List them to see their ids.")
    return filed


def _request(view: View, filed: Filed[RequestFiled]) -> Request:
    request = filed.policy
    return Request(
        id=request.id,
        agent=request.subject,
        verb=request.verb,
        arguments=msgspec.json.decode(policy_records.words_at(view, filed.position) or "{}"),
        spaces=list(request.spaces),
        at=request.stamp.time,
        state=filed.ending or "waiting",
        reason=policy_records.words_at(view, filed.ended),
    )


def _approval(view: View, filed: Filed[ApprovalRemembered]) -> Approval:
    given = filed.policy
    return Approval(
        id=given.id,
        agent=given.subject,
        verb=given.verb,
        spaces=list(given.spaces),
        reason=policy_records.words_at(view, filed.position),
        issuer=given.stamp.author,
        issued_at=given.stamp.time,
        expires=given.expires,
    )
