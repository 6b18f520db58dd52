"""What stands before every verb: the caller's capability, its budget, and the queue."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from doxa.core import right_of_way
from doxa.core.enums import Capability, Role
from doxa.core.errors import AccessError
from doxa.engine import approval_queue, common_persona
from doxa.engine.context import Context
from doxa.engine.persona_pool import is_user
from doxa.engine.rules.access import NeedsOperatorError
from doxa.view.view import View

Arguments = ParamSpec("Arguments")
Holder = TypeVar("Holder", bound="Verbs")
Method = TypeVar("Method", bound=Callable[..., Any])
Result = TypeVar("Result")

_READING = Capability.READ, Capability.CACHE, Capability.INDEX


class Verbs:
    """A group of verbs."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def _with(self, context: Context) -> Self:
        handle = copy.copy(self)
        handle._context = context
        return handle


def needs(capability: Capability, queued_as: str | None = None) -> Callable[[Method], Method]:
    """Require `capability` of an agent.

    If `queued_as` names the method, a call that needs approval is queued and raises `PendingError`.
    """

    def decorate(method: Method) -> Method:
        @wraps(method)
        def verb(holder: Verbs, /, *args: Any, **kwargs: Any) -> Any:
            persona = holder._context.persona
            role = right_of_way.reading() if capability in _READING else persona.as_writer()
            with common_persona.unchanged(holder._context), persona.one_call(), role:
                result = admitted(holder, args, kwargs)
            if isinstance(notices := getattr(result, "notices", None), list):
                notices += (n for n in persona.notices if n not in notices)
            return result

        def admitted(holder: Verbs, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            context = holder._context
            if context.caller.role is Role.OPERATOR:
                return method(holder, *args, **kwargs)
            context.read(lambda view: _admit(context, view, capability))
            if queued_as is None:
                return method(holder, *args, **kwargs)
            try:
                return method(holder._with(replace(context, verb=queued_as)), *args, **kwargs)
            except NeedsOperatorError as need:
                names = list(inspect.signature(method).parameters)[1:]
                given = dict(zip(names, args, strict=False)) | kwargs
                raise approval_queue.file(context, queued_as, capability, given, need) from None

        return cast(Method, verb)

    return decorate


def operator_only(
    method: Callable[Concatenate[Holder, Arguments], Result],
) -> Callable[Concatenate[Holder, Arguments], Result]:
    @wraps(method)
    def verb(holder: Holder, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        check_operator(holder._context, f"use {_title(method)}")
        with common_persona.unchanged(holder._context):
            return method(holder, *args, **kwargs)

    return verb


def operator_or_application(
    method: Callable[Concatenate[Holder, Arguments], Result],
) -> Callable[Concatenate[Holder, Arguments], Result]:
    """The method reaches a user's persona, and nothing else."""

    @wraps(method)
    def verb(holder: Holder, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        context = holder._context
        if not (context.caller.application or context.caller.role is Role.OPERATOR):
            raise AccessError(f"Only the operator or an application can use {_title(method)}.")
        context.check_passport()
        return method(holder, *args, **kwargs)

    return verb


def store_wide(
    method: Callable[Concatenate[Holder, Arguments], Result],
) -> Callable[Concatenate[Holder, Arguments], Result]:
    """It reaches beyond its persona, which a user's handle must not."""

    @wraps(method)
    def verb(holder: Holder, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if is_user(holder._context.persona.name):
            raise AccessError(
                f"A user's handle cannot use {_title(method)}, which concerns the whole store."
            )
        return method(holder, *args, **kwargs)

    return verb


def check_operator(context: Context, act: str) -> None:
    if context.caller.role is not Role.OPERATOR:
        raise AccessError(f"Only the operator can {act}.")
    context.check_passport()


def check_operator_offline(agent: str | None, passport: str | None) -> None:
    """Refuse an agent, where the store is not opened and so no passport can be looked up."""
    if agent is not None or passport:
        raise AccessError("Only the operator can do this, with no --as and no passport.")


def _title(method: Callable[..., Any]) -> str:
    """Its path from a `Doxa`."""
    group, _, name = method.__qualname__.rpartition(".")
    return (
        name
        if group in ("Doxa", "Groups") or group.endswith("Verbs")
        else f"{group.lower()}.{name}"
    )


def _admit(context: Context, view: View, capability: Capability) -> None:
    access = context.access(view)
    access.require(capability)
    access.spend()
