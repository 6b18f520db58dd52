"""Memory for Pydantic AI. It needs the extra `doxa[pydantic-ai]`."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self, Unpack

from doxa.doors.chat_memory import ChatMemory, Handle, MemoryOptions, Message

try:
    from pydantic_ai import AgentRunResult, DeferredToolRequests, RunContext
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import (
        ModelMessage,
        ModelRequest,
        ModelResponse,
        TextContent,
        ToolReturnPart,
        UserPromptPart,
    )
    from pydantic_ai.models import ModelRequestContext
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f'DoxaMemory needs Pydantic AI ({error}). In a checkout: pip install ".[pydantic-ai]"',
        name=error.name,
    ) from error


class DoxaMemory(AbstractCapability[Any]):
    """A capability that gives an agent one user's memory. If that fails, the run goes on without.

    The model is shown what bears on the user's message, and the conversation is stored when the
    run ends. The run's own messages never hold the memories.

    Args:
        memory: A user's handle, on a store or a client, sync or async.
        **options: See `MemoryOptions`.

    Example:
        ```python
        await agent.run("What should I cook?", capabilities=[DoxaMemory(memory.for_user("u1"))])
        ```
    """

    def __init__(self, memory: Handle, **options: Unpack[MemoryOptions]) -> None:
        self._memory = ChatMemory(memory, **options)
        self._block: str | None = None

    @classmethod
    def get_serialization_name(cls) -> None:
        """An open store cannot be written in an agent's spec."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        """Give each run a copy, in which to keep its block from step to step."""
        return copy.copy(self)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Put memory before the user's latest message, in this request only."""
        messages = list(request_context.messages)
        prompts = [
            (number, message, prompt)
            for number, message in enumerate(messages)
            if isinstance(message, ModelRequest)
            for prompt in _prompts(message, ctx)
        ]
        if not prompts:
            return request_context
        number, request, prompt = prompts[-1]
        if self._block is None:
            self._block = await self._memory.block_for(_text(prompt))
        if not self._block:
            return request_context
        parts = list(request.parts)
        parts.insert(parts.index(prompt), UserPromptPart(self._block))
        messages[number] = replace(request, parts=parts)
        return replace(request_context, messages=messages)

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        """Store the conversation."""
        finished = not isinstance(result.output, DeferredToolRequests)
        await self._memory.store(_messages(result.all_messages(), ctx), finished=finished)
        return result


def _messages(messages: Sequence[ModelMessage], ctx: RunContext[Any]) -> Iterator[Message]:
    for message in messages:
        if isinstance(message, ModelResponse):
            yield {"role": "assistant", "content": message.text or ""}
        else:
            for prompt in _prompts(message, ctx):
                yield {"role": "user", "content": _text(prompt)}


def _prompts(request: ModelRequest, ctx: RunContext[Any]) -> list[UserPromptPart]:
    """Return the user's own prompts. The `content` of a tool's result comes as the same part."""
    prompts = [part for part in request.parts if isinstance(part, UserPromptPart)]
    if not any(isinstance(part, ToolReturnPart) for part in request.parts):
        return prompts
    # One run's last results and the next one's prompt are merged into a request of neither run.
    return [each for each in prompts[-1:] if request.run_id is None or each.content == ctx.prompt]


def _text(prompt: UserPromptPart) -> str:
    items = [prompt.content] if isinstance(prompt.content, str) else prompt.content
    texts = (each.content if isinstance(each, TextContent) else each for each in items)
    return "\n".join(each for each in texts if isinstance(each, str))
