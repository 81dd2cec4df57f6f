"""The async loop of an encoder. It is not compiled, because the interpreter's own async generators are the faster."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from typing import Any

from sse_fast._errors import StreamError


async def relay(events: AsyncIterator[Any], encoder: Any) -> AsyncGenerator[bytes, None]:
    encode = encoder.encode
    try:
        try:
            async for event in events:
                if part := encode(event):
                    yield part
                    if encoder.error is not None:
                        break
                elif encoder.ended:  # Reading on after `Done` has let the source keep its connection.
                    break
        except StreamError as error:
            last = encoder.fail(error)
        else:
            last = encoder.finish()
    finally:
        await close_events(events)
    if last:
        yield last


async def close_events(events: Any) -> None:
    if hasattr(events, "aclose"):
        await events.aclose()


async def as_async(events: Iterator[Any]) -> AsyncGenerator[Any, None]:
    try:
        for event in events:
            yield event
    finally:
        if hasattr(events, "close"):
            events.close()
