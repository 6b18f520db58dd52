"""The catalog's routes: check the request, call the verb as the caller, and reply."""

from collections.abc import Callable, Mapping
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.routing import Route

from doxa.core.errors import InputError, PendingError, UnconfirmedError
from doxa.doors.http import catalog
from doxa.doors.http.fields import checked
from doxa.doors.http.operation import Operation
from doxa.doors.http.repeats import ErasureWatch, Repeats, key_of
from doxa.doors.http.replies import AS_OF, JsonReply, refusal
from doxa.engine.mask_secrets import as_ref


def routes(repeats: Repeats) -> list[Route]:
    hosted = catalog.CAPABILITIES.items()
    return [
        *verb_routes(repeats, catalog.VERBS),
        *(Route(path, partial(_hosted, repeats, ops), methods=["POST"]) for path, ops in hosted),
    ]


def verb_routes(repeats: Repeats, verbs: Mapping[str, Operation]) -> list[Route]:
    return [Route(path, partial(_verb, repeats, verbs[path]), methods=["POST"]) for path in verbs]


async def _verb(repeats: Repeats, operation: Operation, request: Request) -> JsonReply:
    return await _answer(repeats, operation, request, request.state.given, JsonReply)


async def _hosted(repeats: Repeats, ops: Mapping[str, Operation], request: Request) -> JsonReply:
    def ok(result: object) -> JsonReply:
        return JsonReply({"status": "ok", "result": result})

    match request.state.given:
        case {"op": str(op), "request": given, **rest} if op in ops and not rest:
            return await _answer(repeats, ops[op], request, given, ok)
    raise InputError(f'Send {{"op": OP, "request": {{...}}}}, with one of: {", ".join(ops)}.')


async def _answer(
    repeats: Repeats,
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

    async def work() -> JsonReply:
        return await run_in_threadpool(call)

    if key is None:
        return await work()
    scoped = client.scope, request.scope["path"], key
    watch = ErasureWatch(client.keeper.persona, lambda: client.keeper.ledger.erasures())
    return await repeats.once(scoped, request.state.given, work, watch, quotes=operation.quotes)
