"""Runs an SDK's own stream loop, and goes around it for each frame that repeats one that it has built.

Both read the same events. After each chunk of the SDK's, this reads on for as long as it can clone, and hands the
first frame that it cannot back to the SDK. So errors, end markers and clean-up are always the SDK's own.
"""

from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from contextlib import aclosing
from typing import Any

from sse_fast._sources.iterators import aread, read
from sse_fast._transport.body import Counted
from sse_fast._transport.waiter import Waiter
from sse_fast.compat._clone import Cloner
from sse_fast.compat._decoders import SDKDecoder
from sse_fast.compat._repeats import Repeats

Async = AsyncGenerator[Any, None]


class BytesDecoder:
    """The SDKs' `SSEBytesDecoder` protocol, for one stream."""

    def __init__(self) -> None:
        self.lines = SDKDecoder()

    def iter_bytes(self, iterator: Iterable[bytes]) -> Iterator[Any]:
        return read(self.lines, iterator)

    def aiter_bytes(self, iterator: AsyncIterable[bytes]) -> AsyncIterator[Any]:
        return aread(self.lines, iterator)


def twin_of(stream: Any) -> Any:
    twin = object.__new__(type(stream))
    vars(twin).update(vars(stream))
    vars(twin).pop("_iterator", None)
    return twin


class Reading:
    """What one stream is read with. `steps` is its body, where that can be read around the SDK and httpx.

    It works on two copies of the stream, so that the stream stays as it was and no generator is part of a cycle.
    """

    def __init__(self, stream: Any, stock_loop: Callable[[Any], Any], steps: Counted | None) -> None:
        reader, self._looper, self._stock_loop = twin_of(stream), twin_of(stream), stock_loop
        decoder = reader._decoder = BytesDecoder()
        self.events = reader._iter_events()
        self.cloner = Cloner(stream._cast_to)
        self._looper._client = self.cloner.stand_in_for(stream._client)
        self.steps: Any = steps
        self.repeats = () if steps is None else Repeats(decoder.lines, steps, self.cloner)

    def sdk_loop(self, events: Any) -> Any:
        self._looper._iter_events = lambda: events
        return self._stock_loop(self._looper)


Begin = Callable[[Any], Reading | None]


def for_sdk(events: Iterator[Any], cloner: Cloner) -> Iterator[Any]:
    """For `_sync_shortcut`. Most streams end by closing it, which takes microseconds if it is compiled."""
    for event in events:
        yield cloner.offer(event)
        while cloner.missed is not None:
            yield cloner.offer(cloner.missed)


async def async_chunks(stream: Any, begin: Begin, stock_loop: Callable[[Any], Async]) -> Async:
    """`begin` is asked at the first read, when a subclass has set all that it will. None means the stock loop."""
    if (reading := begin(stream)) is None:
        async with aclosing(stock_loop(stream)) as loop:
            async for chunk in loop:
                yield chunk
        return
    del stream
    events, cloner = reading.events, reading.cloner

    async def async_for_sdk() -> Async:
        async with aclosing(events):  # When, and with what regard for errors, is for the SDK to say.
            async for event in events:
                yield cloner.offer(event)
                while cloner.missed is not None:
                    yield cloner.offer(cloner.missed)

    async with aclosing(reading.sdk_loop(async_for_sdk())) as loop:
        async for chunk in loop:
            yield cloner.learn(chunk)
            try:
                for step in reading.repeats:
                    if type(step) is not Waiter:
                        yield step
                        continue
                    try:
                        await step
                    except BaseException as error:
                        reading.steps.body.fail(error)
                if cloner.missed is None:
                    async for event in events:
                        if (clone := cloner.clone(event)) is None:
                            break
                        yield clone
            except GeneratorExit:
                raise
            except BaseException as error:
                await loop.athrow(error)
                raise
