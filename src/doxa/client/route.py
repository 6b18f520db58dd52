"""What turns a verb's signature into a call to the server."""

import inspect
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Method = TypeVar("Method", bound=Callable[..., Any])
Result = TypeVar("Result")


@dataclass(frozen=True)
class Route:
    """Where a verb is served, and the shape of its reply."""

    path: str
    result: Any
    """The type that the library's verb returns."""
    writes: bool = False
    under: str | None = None
    """The reply's field for a result that is no record."""
    paged: bool = False
    """Whether the server gives the list in pages."""


class Remote:
    """A group of verbs that run on a server."""

    def __init__(self, send: Callable[[Route, dict[str, Any]], Any]) -> None:
        self._send = send


def served(path: str, **shape: Any) -> Callable[[Method], Method]:
    """Give a method the body that sends its arguments to `path`. `shape` is as in `Route`.

    An argument that the caller leaves out is not sent, so the server's default applies.
    """

    def decorate(method: Method) -> Method:
        signature = inspect.signature(method)
        route = Route(path, signature.return_annotation, **shape)
        spread = [name for name, p in signature.parameters.items() if p.kind is p.VAR_KEYWORD]

        @wraps(method)
        def verb(remote: Remote, /, *args: Any, **kwargs: Any) -> Any:
            given = signature.bind(remote, *args, **kwargs).arguments
            del given["self"]
            for name in spread:
                given |= given.pop(name, {})
            return remote._send(route, given)

        return cast(Method, verb)

    return decorate


def awaited(
    verb: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[Remote, Arguments], Coroutine[Any, Any, Result]]:
    """Make the same verb for a `Remote` whose sending is awaited."""

    @wraps(verb)
    async def call(remote: Remote, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return await cast(Coroutine[Any, Any, Result], verb(remote, *args, **kwargs))

    return call
