"""Carries tokens out of models that run somewhere inside an `invoke`."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextvars import ContextVar, copy_context
from typing import Any

from sse_fast.runnable._chunks import Message, Value


class Relay:
    """A bounded hand-over: a model waits in `send` while the reader is `WINDOW` tokens behind."""

    WINDOW = 16

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.closed = False
        self._queue: asyncio.Queue[Message[Any] | None] = asyncio.Queue()
        self._room = asyncio.Event()

    async def send(self, message: Message[Any]) -> None:
        if self.closed:
            return
        if asyncio.get_running_loop() is not self.loop:  # A graph's sync node, on a thread.
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self.send(message), self.loop))
            return
        self._queue.put_nowait(message)
        while self._queue.qsize() >= self.WINDOW and not self.closed:
            self._room.clear()
            await self._room.wait()

    async def run(self, work: Callable[[], Coroutine[Any, Any, Any]]) -> AsyncGenerator[Any, None]:
        """The tokens sent during `work`, then its `Value`. Leaving early cancels it, and waits for it to end."""
        context = copy_context()
        context.run(current_relay.set, self)
        task = asyncio.create_task(work(), context=context)
        task.add_done_callback(lambda _: self._queue.put_nowait(None))
        try:
            while (message := await self._queue.get()) is not None:
                if self._queue.empty():
                    self._room.set()
                yield message
        finally:
            self.closed = True
            self._room.set()
            if task.cancel():
                await asyncio.wait([task])
            if not task.cancelled():
                task.exception()  # The reader may have left without hearing of it.
        yield Value(task.result())


current_relay: ContextVar[Relay | None] = ContextVar("current_relay", default=None)
