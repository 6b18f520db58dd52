"""The catalog's routes: check the request, call the verb as the caller, and reply."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import anyio
from starlette.requests import Request
from starlette.routing import Route

from doxa.core.call_threads import CallThreads
from doxa.core.errors import InputError, PendingError, UnconfirmedError
from doxa.doors.http import catalog
from doxa.doors.http.fields import checked
from doxa.doors.http.operation import Operation
from doxa.doors.http.repeats import ErasureWatch, Repeats, key_of
from doxa.doors.http.replies import AS_OF, ErrorCode, JsonReply, RefusedError, refusal
from doxa.engine.mask_secrets import as_ref

REPEAT_PAUSE = 0.05  # seconds between a repeat's looks at the first request
REPEAT_PATIENCE = 60  # seconds, after which a repeat is told to come again


@dataclass(frozen=True)
class Backing:
    """What every route of one worker uses."""

    threads: CallThreads
    repeats: Repeats


def routes(backing: Backing) -> list[Route]:
    hosted = catalog.CAPABILITIES.items()
    return [
        *verb_routes(backing, catalog.VERBS),
        *(Route(path, partial(_hosted, backing, ops), methods=["POST"]) for path, ops in hosted),
    ]


def verb_routes(backing: Backing, verbs: Mapping[str, Operation]) -> list[Route]:
    return [Route(path, partial(_verb, backing, verbs[path]), methods=["POST"]) for path in verbs]


async def _verb(backing: Backing, operation: Operation, request: Request) -> JsonReply:
    return await _answer(backing, operation, request, request.state.given, JsonReply)


async def _hosted(backing: Backing, ops: Mapping[str, Operation], request: Request) -> JsonReply:
    def ok(result: object) -> JsonReply:
        return JsonReply({"status": "ok", "result": result})

    match request.state.given:
        case {"op": str(op), "request": given, **rest} if op in ops and not rest:
            return await _answer(backing, ops[op], request, given, ok)
    raise InputError(f'Send {{"op": OP, "request": {{...}}}}, with one of: {", ".join(ops)}.')


async def _answer(
    backing: Backing,
    operation: Operation,
    request: Request,
    given: object,
    reply: Callable[[object], JsonReply],
) -> JsonReply:
    client, key = request.state.client, key_of(request) if operation.writes else None
    if operation.store_wide:
        client.check_at_home()

    def call() -> JsonReply:
        arguments = checked(given, operation.request)
        if key and operation.once_by_ref:
            arguments["ref"] = arguments.get("ref") or as_ref(key)
        try:
            answer = reply(operation.call(client.memory, arguments))
        except (PendingError, UnconfirmedError) as error:  # a repeat must not do it again
            return refusal(error)
        if stale := client.memory.stale:
            answer.headers[AS_OF] = stale.as_of.isoformat(timespec="seconds")
        return answer

    # Erasing or exporting users takes no turn from the writes to the served persona.
    threads, persona = backing.threads, None if operation.store_wide else client.memory.persona
    if not operation.may_wait:
        return await threads.read(call)
    if key is None:
        return await threads.write(call, persona)
    scoped = client.scope, request.scope["path"], key
    watch = ErasureWatch(client.keeper.persona, lambda: client.keeper.ledger.erasures())
    once = partial(
        backing.repeats.once, scoped, request.state.given, call, watch, quotes=operation.quotes
    )
    give_up = time.monotonic() + REPEAT_PATIENCE
    while (answer := await threads.write(once, persona)) is None:
        if time.monotonic() > give_up:
            told = "The first request with this key is still at work. Send it again later."
            raise RefusedError(ErrorCode.unavailable, told)
        await anyio.sleep(REPEAT_PAUSE)
    return answer
