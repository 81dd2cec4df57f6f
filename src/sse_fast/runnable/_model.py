"""A model as a step."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, aclosing
from typing import Any

from sse_fast import ChatAccumulator, ChatResponse, StreamError, aiter_chat, replay
from sse_fast._sources.adapters import Source, each
from sse_fast.runnable._chunks import Message, Value
from sse_fast.runnable._core import Chunks, Input, Runnable, caller
from sse_fast.runnable._relay import current_relay


class ChatModel(Runnable[Input, ChatResponse]):
    """`request(input)`, the user's own function, opens a streaming request; `options` are `ChatDecoder`'s.

    It may give anything that `aiter_chat` reads, an async context manager for such a source, or anything that
    `replay` takes.
    """

    def __init__(self, request: Callable[..., Any], name: str | None = None, **options: Any) -> None:
        self._request = caller(request)
        self._options = options
        if name is not None:
            self.name = name

    async def invoke(self, input: Input, ctx: Any = None) -> ChatResponse:
        relay = current_relay.get()
        async with aclosing(self._messages_mode(input, ctx)) as chunks:
            async for chunk in chunks:
                if relay is not None and isinstance(chunk, Message):
                    await relay.send(chunk)
        assert isinstance(chunk, Value) and isinstance(chunk.value, ChatResponse)
        return chunk.value

    async def _messages_mode(self, input: Input, ctx: Any) -> Chunks:
        accumulator, name = ChatAccumulator(), self.name
        async with AsyncExitStack() as stack:
            source = await self._request(input, ctx)
            if isinstance(source, AbstractAsyncContextManager):
                source = await stack.enter_async_context(source)
            events: Any
            if isinstance(source, ChatResponse | dict) or hasattr(source, "model_dump"):
                events = aclosing(each(Source(replay(source))))
            else:
                events = aiter_chat(source, **self._options)
            try:
                async for event in await stack.enter_async_context(events):
                    accumulator.add(event)
                    yield Message(event, name)
            except StreamError as error:
                accumulator._blame(error)
                raise
        yield Value(accumulator._result())
