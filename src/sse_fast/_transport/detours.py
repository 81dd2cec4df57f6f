"""Generators that run the client's own, and go around it for each part that the `Body` can give.

The client's generator gives the first part and meets the end, so its tracing, errors and clean-up happen as ever. A
response has one detour around httpcore's generators. Where httpx's would only count the bytes, it has a second around
those too. `steps` is the body itself for the first, and a `Counted` for the second.
"""

import sys
from collections.abc import AsyncGenerator, Awaitable, Generator, Iterator
from contextlib import aclosing, closing
from typing import Any

from sse_fast._transport.body import Body

Parts = Generator[bytes, None, None]
AsyncParts = AsyncGenerator[bytes, None]


def detour(stock: Parts, body: Body, steps: Iterator[Any]) -> Parts:
    body.release()  # A body may be iterated again from where another iterator paused.
    with closing(stock):
        try:
            for part in stock:
                body.take()
                yield part
                yield from steps
        finally:
            body.release()
    body.finish()


async def async_detour(stock: AsyncParts, body: Body, steps: Iterator[Any]) -> AsyncParts:
    body.release()
    async with aclosing(stock):
        try:
            part = await _start_as_owner(stock)
            while part is not None:
                body.take()
                yield part
                for step in steps:
                    if type(step) is bytes:
                        yield step
                        continue
                    try:
                        await step
                    except BaseException as error:
                        body.fail(error)
                part = await anext(stock, None)
        finally:
            body.release()
    body.finish()


def _start_as_owner(generator: AsyncParts) -> Awaitable[bytes | None]:
    """Keeps the loop from closing `generator` too, at the same time as the detour around it does."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return anext(generator, None)
    finally:
        sys.set_asyncgen_hooks(*hooks)
