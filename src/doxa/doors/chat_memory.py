"""What the adapters for agent frameworks share: recall before a reply, and store after it."""

import inspect
import logging
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Protocol, TypedDict, Unpack

import anyio

from doxa.core import checks
from doxa.core.errors import DoxaError, InputError

log = logging.getLogger("doxa")

WINDOW = 40  # turns that are sent to `add`: enough to make up for a short outage
TIMEOUT = 10  # seconds: room for a store to load its models, and about as long as people wait


class Handle(Protocol):
    """A `Doxa`, an `AsyncDoxa` or a client of either kind, usually from `for_user`."""

    @property
    def add(self) -> Callable[..., Any]: ...
    @property
    def context(self) -> Callable[..., Any]: ...
    @property
    def profile(self) -> Callable[..., Any]: ...


class Message(TypedDict):
    """One turn, as `add` takes it."""

    role: str
    content: str


class MemoryOptions(TypedDict, total=False):
    """How an adapter uses memory."""

    conversation: str | None
    """Your own name for the chat. Without one, all of a user's chats count as one."""
    project: str | None
    """The project that the turns belong to. By default they are global."""
    budget: int
    """The most characters of memory in a prompt. By default, 2,000."""
    wait: bool
    """Whether facts are formed before the run ends. By default they are formed just after."""
    timeout: float
    """The most seconds to wait for memory, before the run and again after it. By default, 10."""


class ChatMemory:
    """One user's memory for an agent's runs. A failure is logged, and never raised."""

    def __init__(self, memory: Handle, **options: Unpack[MemoryOptions]) -> None:
        if not all(hasattr(memory, verb) for verb in ("add", "context", "profile")):
            raise InputError(f"Give a handle from `for_user`, not {checks.shown(memory)}.")
        if unknown := options.keys() - MemoryOptions.__optional_keys__:
            known = ", ".join(MemoryOptions.__annotations__)
            raise InputError(f"{min(unknown)} is not an option. Use any of: {known}.")
        self._memory, self._options = memory, options

    async def block_for(self, message: str) -> str:
        """Return the user's profile and what bears on their message, as text for a prompt."""
        memory = self._memory
        search = partial(memory.context, message, profile=True)
        found = await self._tolerantly(search if message.strip() else memory.profile, "budget")
        return found.text if found else ""

    async def store(self, messages: Iterable[Message], *, finished: bool) -> None:
        """Store the conversation. What the assistant said in a run that is not `finished` waits."""
        turns = _turns(messages)
        if not finished and turns and turns[-1]["role"] == "assistant":
            turns.pop()
        add = partial(self._memory.add, turns[-WINDOW:], wait=False)
        await self._tolerantly(add, "conversation", "wait")

    async def _tolerantly(self, verb: Callable[..., Any], *taken: str) -> Any:
        """Call the verb with the project and the `taken` options. Return None if it fails."""
        options = {k: v for k, v in self._options.items() if k in ("project", *taken)}
        call, timeout = partial(verb, **options), self._options.get("timeout", TIMEOUT)
        try:
            with anyio.fail_after(timeout):
                if inspect.iscoroutinefunction(call):
                    return await call()
                return await anyio.to_thread.run_sync(call, abandon_on_cancel=True)
        except TimeoutError:
            cause = f"It took over {timeout} s."
        except DoxaError as error:
            cause = str(error)
        except Exception as error:  # noqa: BLE001 - its message might quote the user
            cause = f"It raised {type(error).__name__}."
        log.warning("Memory failed, and the reply goes on without it. %s", cause)
        return None


def _turns(messages: Iterable[Message]) -> list[Message]:
    """Of an assistant's several messages in a row, such as around tool calls, keep the last text.

    So a history lines up with the stored one, whether an application keeps every step of a run or
    only its reply.
    """
    turns: list[Message] = []
    for message in messages:
        if message["role"] == "assistant":
            if not message["content"].strip():
                continue
            if turns and turns[-1]["role"] == "assistant":
                turns.pop()
        turns.append(message)
    return turns
