"""Memory for the OpenAI Agents SDK. It needs the extra `doxa[openai-agents]`."""

import inspect
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any, TypeAlias, Unpack, cast

from doxa.doors.chat_memory import ChatMemory, Handle, MemoryOptions, Message

try:
    from agents import (
        Agent,
        InputItem,
        MessageOutputItem,
        Runner,
        RunResult,
        RunResultStreaming,
        RunState,
        StreamEvent,
        TResponseInputItem,
    )
    from agents.run import CallModelData, ModelInputData, RunOptions
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"DoxaRunner needs the OpenAI Agents SDK ({error}). "
        'In a checkout: pip install ".[openai-agents]"',
        name=error.name,
    ) from error

Input: TypeAlias = str | list[TResponseInputItem] | RunState[Any]
_Spoken: TypeAlias = MessageOutputItem | InputItem


class DoxaRunner:
    """The SDK's `Runner`, with one user's memory. If memory fails, the run goes on without it.

    Every agent of a run is shown what bears on the user's message. The conversation is stored
    once the run has passed its guardrails.

    Args:
        memory: A user's handle, on a store or a client, sync or async.
        **options: See `MemoryOptions`.

    Example:
        ```python
        result = await DoxaRunner(memory.for_user("u1")).run(agent, "What should I cook?")
        ```
    """

    def __init__(self, memory: Handle, **options: Unpack[MemoryOptions]) -> None:
        self._memory = ChatMemory(memory, **options)

    async def run(
        self,
        starting_agent: Agent[Any],
        input: Input,  # noqa: A002 - the SDK's name
        **options: Unpack[RunOptions[Any]],
    ) -> RunResult:
        """Do as `Runner.run` does, with memory."""
        run = _Run(self._memory, options)
        result = await Runner.run(starting_agent, input, **run.options)
        await run.store(result)
        return result

    def run_streamed(
        self,
        starting_agent: Agent[Any],
        input: Input,  # noqa: A002 - the SDK's name
        **options: Unpack[RunOptions[Any]],
    ) -> RunResultStreaming:
        """Do as `Runner.run_streamed` does. The turns are stored as `stream_events` ends."""
        run = _Run(self._memory, options)
        result = Runner.run_streamed(starting_agent, input, **run.options)
        stream_events = result.stream_events

        async def stream_then_store() -> AsyncIterator[StreamEvent]:
            async with aclosing(cast(Any, stream_events())) as events:
                async for event in events:
                    yield event
            await run.store(result)

        # No hook of the SDK's comes after the output guardrails.
        result.stream_events = stream_then_store  # type: ignore[method-assign]
        return result


class _Run:
    """One run's options, with a filter that adds memory to each call of the model."""

    def __init__(self, memory: ChatMemory, options: RunOptions[Any]) -> None:
        self._memory, self._block = memory, ""
        self._history: list[Message] | None = None
        # A dictionary stays one, since the SDK then closes the model's provider itself.
        config = options.get("run_config") or {}
        if isinstance(config, dict):
            self._their_filter = config.get("call_model_input_filter")
            config = config | {"call_model_input_filter": self._with_memory}
        else:
            self._their_filter = config.call_model_input_filter
            config = replace(config, call_model_input_filter=self._with_memory)
        self.options: RunOptions[Any] = {**options, "run_config": config}

    async def store(self, result: RunResult | RunResultStreaming) -> None:
        if self._history is not None:
            said = [i.to_input_item() for i in result.new_items if isinstance(i, _Spoken)]
            finished = result.final_output is not None
            await self._memory.store([*self._history, *_messages(said)], finished=finished)

    async def _with_memory(self, call: CallModelData[Any]) -> ModelInputData:
        if self._history is None:  # the first call, before any handoff has rewritten the input
            self._history = list(_messages(call.model_data.input))
            asked = [each["content"] for each in self._history if each["role"] == "user"]
            self._block = await self._memory.block_for(asked[-1] if asked else "")
        filtered = self._their_filter(call) if self._their_filter else call.model_data
        data = await filtered if inspect.isawaitable(filtered) else filtered
        places = [place for place, item in enumerate(data.input) if item.get("role") == "user"]
        if not (self._block and places):
            return data
        items = list(data.input)
        items.insert(places[-1], {"role": "user", "content": self._block})
        return replace(data, input=items)


def _messages(items: Sequence[Mapping[str, Any]]) -> Iterator[Message]:
    for item in items:
        if (role := item.get("role")) in ("user", "assistant"):
            content = item.get("content") or ""
            if not isinstance(content, str):
                texts = (part["text"] for part in content if "text" in part)
                content = ("\n" if role == "user" else "").join(texts)
            yield {"role": role, "content": content}
