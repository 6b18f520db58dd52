"""Put an agent's call in the operator's queue."""

from typing import Any

import msgspec

from doxa.core import checks
from doxa.core.enums import Capability, Encoding
from doxa.core.errors import AccessError, InputError, PendingError
from doxa.core.events import Content, Event, RequestFiled, new_id
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.mask_secrets import masked_document
from doxa.engine.rules.access import NeedsOperatorError
from doxa.view.view import View

MOST_WAITING = 200  # requests of one agent


def file(
    context: Context,
    verb: str,
    capability: Capability,
    arguments: dict[str, Any],
    need: NeedsOperatorError,
) -> PendingError:
    """The same call made again is the same request."""
    try:
        plain = msgspec.to_builtins({k: v for k, v in arguments.items() if v is not None})
    except (TypeError, UnicodeError) as error:
        raise InputError(
            f"{need} To wait for that, its arguments must be plain: {error}."
        ) from None
    plain = {name: checks.document(value, name) for name, value in plain.items()}
    if capability is Capability.WRITE and arguments.get("mask", True):
        sealed = str(plain.get("encoding", Encoding.JSON)).strip().lower() != Encoding.JSON
        opaque = ("encryption", "body") if sealed else ("encryption",)
        plain |= {name: masked_document(plain[name])[0] for name in plain if name not in opaque}
    content = Content(msgspec.json.encode(plain, order="sorted").decode())
    caller, fresh = context.caller, new_id()

    def decide(view: View) -> Change[str]:
        waiting = view.policies.in_force(RequestFiled, caller.name)
        for filed in waiting:
            if filed.policy.verb == verb and view.event(filed.position).content == content:
                return Change(result=filed.policy.id)
        if len(waiting) >= MOST_WAITING:
            raise AccessError(
                f"{need} {caller.name} has {MOST_WAITING} requests waiting, which is the limit."
            )
        known = fresh, caller.name, context.stamp_in(None)
        request = RequestFiled(*known, verb, need.spaces, caller.claimed)
        return Change([Event(request, content)], result=fresh)

    request_id = context.write(decide).result
    return PendingError(
        f"{need} It waits as request {request_id}: see `doxa approvals`.", request_id
    )
