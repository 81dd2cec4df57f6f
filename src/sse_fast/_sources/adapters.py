"""Gives every kind of source one face: its chunks, and a way to close it.

Clients are told apart by what they offer, so that none has to be imported.
"""

from __future__ import annotations

import inspect
import io
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from functools import partial
from types import GeneratorType
from typing import Any

from sse_fast._sources import http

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


def _client_of(source: Any) -> type[http.Response | http.AsyncResponse] | None:
    if hasattr(source, "aiter_bytes") and hasattr(source, "status_code"):
        return http.Httpx
    if hasattr(source, "iter_content") and hasattr(source, "raw"):
        return http.Requests
    if not (hasattr(source, "status") and hasattr(source, "headers")):
        return None
    if hasattr(source, "release_conn"):
        return http.Urllib3
    if hasattr(source, "wait_for_close"):
        return http.Aiohttp
    return http.Urllib if hasattr(source, "read1") else None


def _unwrap(source: Any) -> Any:
    """The httpx response inside an SDK's raw response or stream."""
    for name in ("http_response", "response"):
        inner = getattr(source, name, None)
        if hasattr(inner, "aiter_bytes"):
            return inner
    return source


def open_source(source: Any, events_only: bool) -> Source | http.Response:
    response = _unwrap(source)
    client = _client_of(response)
    if client is None and not hasattr(source, "__aiter__"):
        return Source(source)
    if client is None or not issubclass(client, http.Response) or not client.is_sync(response):
        raise TypeError(f"this {type(source).__name__} is async: use aiter_sse or aiter_chat")
    return client(response, events_only, source)


def open_async_source(source: Any, events_only: bool) -> AsyncIterator[Any] | http.AsyncResponse:
    response = _unwrap(source)
    client = _client_of(response)
    if client is None:
        if inspect.iscoroutinefunction(getattr(source, "read", None)):
            return _read_to_end(getattr(source, "read1", source.read))
        return aiter(source) if hasattr(source, "__aiter__") else each(Source(source))
    if client is http.Httpx and hasattr(response.stream, "__aiter__"):
        client = http.AsyncHttpx
    if not issubclass(client, http.AsyncResponse):
        raise TypeError(f"reading this {type(source).__name__} would block the event loop: use iter_sse or iter_chat")
    return client(response, events_only, source)
