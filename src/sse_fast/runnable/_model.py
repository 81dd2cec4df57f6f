"""A model as a step."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, aclosing
from typing import Any

from sse_fast import ChatAccumulator, ChatResponse, StreamError, StreamTimeoutError, aiter_chat, iter_chat, replay
from sse_fast._chat.names import DialectName
from sse_fast._sources.adapters import Source, each, entered
from sse_fast._sources.deadlines import Deadline
from sse_fast.runnable._chunks import Message, Value
from sse_fast.runnable._core import Chunks, Input, Runnable, caller
from sse_fast.runnable._relay import current_relay

_SHORTEST_WAIT = 0.001


class ChatModel(Runnable[Input, ChatResponse]):
    """`request(input)`, the user's own function, opens a streaming request; the options are `aiter_chat`'s.

    It may give anything that `aiter_chat` reads, an async context manager for such a source, or anything that
    `replay` takes. The wait for the first event includes the request.
    """

    def __init__(
        self,
        request: Callable[..., Any],
        name: str | None = None,
        *,
        dialect: DialectName | None = None,
        lenient: bool = False,
        think_tags: bool = False,
        max_event_size: int = 64 << 20,
        loads: Callable[[bytes], Any] | None = None,
        first_event_timeout: float | None = None,
        idle_timeout: float | None = None,
    ) -> None:
        self._request = caller(request)
        self._timeouts = first_event_timeout, idle_timeout
        self._options: dict[str, Any] = {
            "dialect": dialect,
            "lenient": lenient,
            "think_tags": think_tags,
            "max_event_size": max_event_size,
            "loads": loads,
            "idle_timeout": idle_timeout,
        }
        iter_chat((), first_event_timeout=first_event_timeout, **self._options)  # It refuses a wrong option.
        if name is not None:
            self.name = name

    async def invoke(self, input: Input, ctx: Any = None) -> ChatResponse:
        """Makes the request, and returns the whole response."""
        relay = current_relay.get()
        async with aclosing(self._messages_mode(input, ctx)) as chunks:
            async for chunk in chunks:
                if relay is not None and isinstance(chunk, Message):
                    await relay.send(chunk)
        assert isinstance(chunk, Value) and isinstance(chunk.value, ChatResponse)
        return chunk.value

    async def _open(self, input: Input, ctx: Any, stack: AsyncExitStack, deadline: Deadline | None) -> Any:
        """Makes the request, and gives its events as an async context manager."""
        try:
            async with asyncio.timeout(None if deadline is None else deadline.left()) as waiting:
                source = await entered(await self._request(input, ctx), stack)
        except TimeoutError as error:
            if deadline is not None and waiting.expired():
                raise deadline.error() from error
            raise
        if _is_finished(source):
            return aclosing(each(Source(replay(source, think_tags=self._options.get("think_tags", False)))))
        left = None if deadline is None else max(deadline.left(), _SHORTEST_WAIT)
        return aiter_chat(source, first_event_timeout=left, **self._options)

    async def _messages_mode(self, input: Input, ctx: Any) -> Chunks:
        accumulator, name, event, deadline = ChatAccumulator(), self.name, None, None
        if any(self._timeouts):
            deadline = Deadline(*self._timeouts)
            deadline.start()
        async with AsyncExitStack() as stack:
            try:
                async for event in await stack.enter_async_context(await self._open(input, ctx, stack, deadline)):
                    accumulator.add(event)
                    yield Message(event, name)
            except StreamError as error:
                if event is None and deadline is not None and isinstance(error, StreamTimeoutError):
                    error.args = deadline.error().args  # The iterator knew only of the time that the request left it.
                if error.partial is None:
                    accumulator._blame(error)
                raise
        yield Value(accumulator._result())


def _is_finished(source: Any) -> bool:
    """Whether it is a response for `replay`, and no source of bytes."""
    first = source[0] if isinstance(source, list) and source else None  # Gemini's body may be an array.
    return isinstance(source, ChatResponse | dict | str) or isinstance(first, dict) or hasattr(source, "model_dump")
