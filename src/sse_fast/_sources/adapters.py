"""Gives every kind of source one face: its chunks, and a way to close it.

Clients are told apart by what they offer, so that none has to be imported.
"""

from __future__ import annotations

import inspect
import io
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from functools import partial
from types import GeneratorType
from typing import Any

from sse_fast._sources import async_http, http, sync_http

_BUFFERS = (bytes, bytearray, memoryview, str)  # A str gets as far as the decoder, which says why it is wrong.


class Source:
    """Anything but a response. A generator is closed; a file stays its owner's."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self.chunks: Iterator[Any]
        if isinstance(source, _BUFFERS):
            self.chunks = iter((source,))
        elif isinstance(source, io.TextIOBase):
            raise TypeError("a source gives bytes, not str: open the file in binary mode")
        elif read := getattr(source, "read1", None) or getattr(source, "read", None):
            # Unlike iterating, this neither waits for a line end nor holds an endless line.
            self.chunks = iter(partial(read, http.READ_SIZE), b"")
        else:
            self.chunks = iter(source)

    def close(self, drain: bool) -> None:
        if isinstance(self._source, GeneratorType) and not self._source.gi_running:
            self._source.close()


async def _read_to_end(read: Any) -> AsyncGenerator[Any, None]:
    while chunk := await read(http.READ_SIZE):
        yield chunk


async def each(source: Source) -> AsyncGenerator[Any, None]:
    try:
        for chunk in source.chunks:
            yield chunk
    finally:
        source.close(False)


def client_of(source: Any) -> type[sync_http.Response | async_http.AsyncResponse] | None:
    if hasattr(source, "aiter_bytes") and hasattr(source, "status_code"):
        return sync_http.Httpx if hasattr(source.stream, "__iter__") else async_http.AsyncHttpx
    if hasattr(source, "iter_content") and hasattr(source, "raw"):
        return sync_http.Requests
    if not (hasattr(source, "status") and hasattr(source, "headers")):
        return None
    if hasattr(source, "release_conn"):
        return sync_http.Urllib3
    if hasattr(source, "wait_for_close"):
        return async_http.Aiohttp
    return sync_http.Urllib if hasattr(source, "read1") else None


def _unwrap(source: Any) -> Any:
    """The HTTP client's response inside an SDK's response or stream, or else `source`."""
    for name in ("http_response", "response"):
        inner = getattr(source, name, None)
        if hasattr(inner, "aiter_bytes"):
            return inner
    stream: Any = source.get("stream", source.get("body")) if isinstance(source, dict) else source
    if not hasattr(stream, "_raw_stream"):
        return source
    if getattr(getattr(stream, "_event_generator", None), "gi_suspended", False):
        raise ValueError("this boto3 stream has been read from, and boto3 holds bytes of it: pass it unread")
    return stream._raw_stream


def open_source(source: Any) -> Source | sync_http.Response:
    response = source
    client = client_of(source) or client_of(response := _unwrap(source))
    if client is None and not hasattr(source, "__aiter__"):
        return Source(source)
    if client is None or not issubclass(client, sync_http.Response):
        raise TypeError(f"this {type(source).__name__} is async: use aiter_sse or aiter_chat")
    return client(response, source)


def open_async_source(source: Any) -> AsyncIterator[Any] | async_http.AsyncResponse:
    response = source
    client = client_of(source) or client_of(response := _unwrap(source))
    if client is None:
        if inspect.iscoroutinefunction(getattr(source, "read", None)):
            return _read_to_end(getattr(source, "read1", source.read))
        return aiter(source) if hasattr(source, "__aiter__") else each(Source(source))
    if client is sync_http.Httpx and hasattr(response.stream, "__aiter__"):  # A body in memory can be read both ways.
        client = async_http.AsyncHttpx
    if not issubclass(client, async_http.AsyncResponse):
        raise TypeError(f"reading this {type(source).__name__} would block the event loop: use iter_sse or iter_chat")
    return client(response, source)


async def entered(source: Any, stack: AsyncExitStack) -> Any:
    """What a request gave, awaited and entered as far as it needs."""
    if inspect.isawaitable(source):
        source = await source
    return await stack.enter_async_context(source) if isinstance(source, AbstractAsyncContextManager) else source
