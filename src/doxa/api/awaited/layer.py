"""Turn a method of the library into an awaited one, with the same signature and docstring."""

import threading
from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from dataclasses import replace
from functools import partial, wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast
from weakref import WeakKeyDictionary

from doxa.api.client import Doxa
from doxa.core.call_threads import CallThreads

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Group = TypeVar("Group", bound="AsyncVerbs")
Handle = TypeVar("Handle", bound="AsyncVerbs")

_sessions: ContextVar[WeakKeyDictionary["AsyncVerbs", list[str | None]]] = ContextVar(
    "doxa.sessions"
)
"""For each handle, the session that this task started last, if any. Later subtasks inherit it."""


class Once(Generic[Result]):
    """Makes its value on the first call that succeeds, on whichever thread that is."""

    def __init__(self, make: Callable[[], Result]) -> None:
        self.made: Result | None = None
        self._make, self._lock = make, threading.Lock()

    def __call__(self) -> Result:
        with self._lock:
            if self.made is None:
                self.made = self._make()
            return self.made


class AsyncVerbs:
    """Stands for a `Doxa` or one of its groups, which is made only once a call needs it."""

    def __init__(self, make: Callable[[], Any], threads: CallThreads) -> None:
        self._plain, self._threads = Once(make), threads

    def _in_task(self) -> Callable[[], Any]:
        """Gives what it stands for, in the calling task's session."""
        plain, started = self._plain, self._started()
        if not started:
            return plain
        session = started[-1]
        return lambda: plain()._with(replace(plain()._context, session=session))

    def _started(self) -> list[str | None]:
        return sessions.get(self, []) if (sessions := _sessions.get(None)) else []

    def _derived(self, kind: type[Group], derive: Callable[[Any], Any]) -> Group:
        made, parent = object.__new__(kind), self._in_task()
        AsyncVerbs.__init__(made, lambda: derive(parent()), self._threads)
        return made

    async def _read(self, call: Callable[[Any], Result]) -> Result:
        plain = self._in_task()
        return await self._threads.read(lambda: call(plain()))

    async def _write(self, call: Callable[[Any], Result]) -> Result:
        plain, made = self._in_task(), self._plain.made or await self._threads.read(self._plain)
        return await self._threads.write(lambda: call(plain()), made._context.persona.name)


def reads(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]]:
    """The method, awaited on a thread that no write can take."""

    @wraps(method)
    async def verb(self: AsyncVerbs, /, *args: Any, **kwargs: Any) -> Result:
        return await self._read(lambda plain: method(plain, *args, **kwargs))

    return verb


def writes(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]]:
    """The same for one that writes, or that takes the lock for writing."""

    @wraps(method)
    async def verb(self: AsyncVerbs, /, *args: Any, **kwargs: Any) -> Result:
        return await self._write(lambda plain: method(plain, *args, **kwargs))

    return verb


def starts_session(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]]:
    """The same for one that puts its handle in a session. That holds for the calling task alone."""

    @wraps(method)
    def verb(self: AsyncVerbs, /, *args: Any, **kwargs: Any) -> Coroutine[Any, Any, Result]:
        def on_a_copy(plain: Doxa) -> tuple[Result, str | None]:
            own = plain._with(plain._context)
            return method(own, *args, **kwargs), own.session

        async def start() -> Result:
            result, session = await self._write(on_a_copy)
            started[:] = [session]
            return result

        # Before the coroutine runs, since `wait_for` and `gather` run it in a task of its own.
        started = self._started().copy()
        _sessions.set(WeakKeyDictionary({**_sessions.get({}), self: started}))
        return start()

    return verb


def makes_handle(
    method: Callable[Concatenate[Doxa, Arguments], Doxa],
) -> Callable[Concatenate[Handle, Arguments], Handle]:
    """It is not awaited, so the method runs with the new handle's first call."""

    @wraps(method)
    def verb(self: Handle, /, *args: Any, **kwargs: Any) -> Handle:
        return self._derived(type(self), lambda plain: method(plain, *args, **kwargs))

    return verb


def arguments_of(
    original: Callable[Concatenate[Any, Arguments], object],
) -> Callable[[Callable[..., Result]], Callable[Concatenate[Any, Arguments], Result]]:
    """Give a method the signature and the docstring of another."""
    return wraps(original, assigned=["__doc__"])


class Value(property, Generic[Result]):
    """One of the library's properties, by the name that it is assigned to."""

    def __init__(self, owner: type, get: Callable[[str, Any], Result]) -> None:
        self._owner, self._get = owner, get

    def __set_name__(self, holder: type, name: str) -> None:
        original = getattr(self._owner, name)
        super().__init__(wraps(original.fget)(partial(self._get, name)), doc=original.__doc__)

    def __get__(self, instance: Any, owner: type | None = None, /) -> Result:  # type: ignore[override]
        return cast(Result, super().__get__(instance, owner))


def group(kind: type[Group]) -> Value[Group]:
    """The group of `Doxa` that has this name, with its methods awaited."""
    return Value(Doxa, lambda name, self: self._derived(kind, lambda p: getattr(p, name)))


def value(owner: type = Doxa) -> Value[Any]:
    """The property of this name, as it is."""
    return Value(owner, lambda name, self: getattr(self._in_task()(), name))
