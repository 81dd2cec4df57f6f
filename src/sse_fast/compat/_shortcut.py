"""Runs an SDK's own stream loop, and goes around it for each frame that repeats one that it has built.

Both read the same events. After each chunk of the SDK's, this reads on for as long as it can clone, and hands the
first frame that it cannot back to the SDK. So errors, end markers and clean-up are always the SDK's own.
"""

from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable, Generator, Iterable, Iterator
from contextlib import aclosing, closing
from typing import Any

from sse_fast._sources.iterators import aread, read
from sse_fast.compat._clone import Cloner
from sse_fast.compat._decoders import SDKDecoder

Sync = Generator[Any, None, None]
Async = AsyncGenerator[Any, None]


class BytesDecoder:
    """The SDKs' `SSEBytesDecoder` protocol."""

    def iter_bytes(self, iterator: Iterable[bytes]) -> Iterator[Any]:
        return read(SDKDecoder(), iterator)

    def aiter_bytes(self, iterator: AsyncIterable[bytes]) -> AsyncIterator[Any]:
        return aread(SDKDecoder(), iterator)


def chunks(events: Sync, sdk_loop: Callable[[Sync], Sync], cloner: Cloner) -> Sync:
    def for_sdk() -> Sync:
        for event in events:
            yield cloner.offer(event)
            while cloner.missed is not None:
                yield cloner.offer(cloner.missed)

    with closing(sdk_loop(for_sdk())) as loop:
        for chunk in loop:
            yield cloner.learn(chunk)
            try:
                for event in events:
                    if (clone := cloner.clone(event)) is None:
                        break
                    yield clone
            except GeneratorExit:
                raise
            except BaseException as error:
                loop.throw(error)
                raise


async def async_chunks(events: Async, sdk_loop: Callable[[Async], Async], cloner: Cloner) -> Async:
    async def for_sdk() -> Async:
        async with aclosing(events):  # When, and with what regard for errors, is for the SDK to say.
            async for event in events:
                yield cloner.offer(event)
                while cloner.missed is not None:
                    yield cloner.offer(cloner.missed)

    async with aclosing(sdk_loop(for_sdk())) as loop:
        async for chunk in loop:
            yield cloner.learn(chunk)
            try:
                async for event in events:
                    if (clone := cloner.clone(event)) is None:
                        break
                    yield clone
            except GeneratorExit:
                raise
            except BaseException as error:
                await loop.athrow(error)
                raise
