"""The responses of each HTTP client: their status and content type, their decoded bytes, and their end.

A chat stream is whole before its HTTP body is, and a connection whose body was not read to the end cannot be used
again. So `close(drain=True)` reads on, for `DRAIN_SECONDS` at the most, wherever the client allows a deadline.
"""

from __future__ import annotations

import threading
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from sse_fast._errors import MalformedStreamError, ProviderError, StreamError, provider_error
from sse_fast._json import parse_or_text

READ_SIZE = 64 * 1024
DRAIN_SECONDS = 0.1
ERROR_BODY_SIZE = 64 * 1024


def _failure(status: int, body: bytearray) -> ProviderError:
    return provider_error(parse_or_text(bytes(body[:ERROR_BODY_SIZE])) or f"HTTP status {status}", status)


def _refusal(status: int, headers: Any, events_only: bool) -> StreamError | None:
    if status >= 300:
        return MalformedStreamError(f"the server answered with status {status}, a redirect that was not followed")
    content_type = headers.get("content-type") or ""
    if events_only and content_type.partition(";")[0].strip().lower() not in ("", "text/event-stream"):
        return MalformedStreamError(f"the server sent the content type {content_type!r}, not text/event-stream")
    return None


class Response:
    def __init__(self, response: Any, events_only: bool, owner: object) -> None:
        self.response = response
        self._owner = owner  # An SDK's wrapper may close the response when it is dropped.
        self.body = self.open_body()
        status = getattr(response, "status_code", None) or response.status
        self.chunks = chain(self._check(status, response.headers, events_only, self.body), self.body)

    @staticmethod
    def _check(status: int, headers: Any, events_only: bool, chunks: Iterator[bytes]) -> Iterator[bytes]:
        if status >= 400:
            body = bytearray()
            with suppress(Exception):  # The status is the news, even if the body breaks off.
                while len(body) < ERROR_BODY_SIZE:
                    body += next(chunks)
            raise _failure(status, body)
        if refusal := _refusal(status, headers, events_only):
            raise refusal
        yield from ()

    @staticmethod
    def is_sync(response: Any) -> bool:
        return True

    def open_body(self) -> Iterator[bytes]:
        raise NotImplementedError

    def drain(self, deadline: float) -> None:
        pass

    def close(self, drain: bool) -> None:
        try:
            if drain:
                with suppress(Exception):  # The answer is whole: a failure now costs only the connection.
                    self.drain(time.monotonic() + DRAIN_SECONDS)
        finally:
            self.response.close()


class Httpx(Response):
    """httpx and httpx2."""

    @staticmethod
    def is_sync(response: Any) -> bool:
        return hasattr(response.stream, "__iter__")

    def open_body(self) -> Iterator[bytes]:
        chunks: Iterator[bytes] = self.response.iter_bytes()
        return chunks

    def drain(self, deadline: float) -> None:
        stream = self.response.extensions.get("network_stream")
        if stream is None or self.response.is_closed or self.response.http_version != "HTTP/1.1":
            return
        # httpcore fixes its read timeout when the body starts, so shorten it where it is used.
        read, thread = stream.read, threading.get_ident()

        def read_briefly(max_bytes: int, timeout: float | None = None) -> Any:
            if threading.get_ident() == thread:  # Another may get the connection before this is undone.
                timeout = deadline - time.monotonic()
                if timeout <= 0:
                    raise TimeoutError
            return read(max_bytes, timeout)

        stream.read = read_briefly
        try:
            for _ in self.body:
                pass
        finally:
            if vars(stream).get("read") is read_briefly:
                del stream.read


class Urllib3(Response):
    def raw(self) -> Any:
        return self.response

    def loaded(self) -> bytes:
        return bytes(self.response.data or b"")

    def open_body(self) -> Iterator[bytes]:
        if self.raw() is None or self.raw().isclosed():  # The client has read it all already.
            return iter((self.loaded(),))
        # The clients' own iterators wait for a full buffer, or for the end, unless the body is chunked.
        return iter(partial(self.raw().read1, READ_SIZE, decode_content=True), b"")

    def drain(self, deadline: float) -> None:
        # urllib3 sets the socket's timeout again for each request.
        while (connection := self.raw().connection) and (left := deadline - time.monotonic()) > 0:
            connection.sock.settimeout(left)
            next(self.body)

    def close(self, drain: bool) -> None:
        super().close(drain)
        if self.raw() is not None:
            self.raw().release_conn()


class Requests(Urllib3):
    def raw(self) -> Any:
        return self.response.raw

    def loaded(self) -> bytes:
        return bytes(self.response.content or b"")


class Urllib(Response):
    """`urllib.request` and `http.client`."""

    def open_body(self) -> Iterator[bytes]:
        return iter(partial(self.response.read1, READ_SIZE), b"")


class AsyncResponse:
    def __init__(self, response: Any, events_only: bool, owner: object) -> None:
        self._response = response
        self._owner = owner
        self.chunks = self._read(response, events_only)

    @classmethod
    async def _read(cls, response: Any, events_only: bool) -> AsyncGenerator[bytes, None]:
        # As a generator, this is closed by the event loop even if the iterator is only dropped.
        try:
            chunks = cls.open_body(response)
            status = getattr(response, "status_code", None) or response.status
            if status >= 400:
                body = bytearray()
                with suppress(Exception):
                    while len(body) < ERROR_BODY_SIZE:
                        body += await anext(chunks)
                raise _failure(status, body)
            if refusal := _refusal(status, response.headers, events_only):
                raise refusal
            async for chunk in chunks:
                yield chunk
        finally:
            await cls.release(response)

    @staticmethod
    def open_body(response: Any) -> AsyncIterator[bytes]:
        raise NotImplementedError

    @staticmethod
    async def release(response: Any) -> None:
        raise NotImplementedError

    async def drain(self) -> None:
        raise NotImplementedError

    async def close(self, drain: bool) -> None:
        try:
            if drain:
                with suppress(Exception):
                    await self.drain()
        finally:
            if not self.chunks.ag_running:  # type: ignore[attr-defined]
                await self.chunks.aclose()
            await self.release(self._response)


class AsyncHttpx(AsyncResponse):
    @staticmethod
    def open_body(response: Any) -> AsyncIterator[bytes]:
        chunks: AsyncIterator[bytes] = response.aiter_bytes()
        return chunks

    @staticmethod
    async def release(response: Any) -> None:
        await response.aclose()

    async def drain(self) -> None:
        import anyio  # httpx needs it too, and it serves trio as well as asyncio.

        with anyio.move_on_after(DRAIN_SECONDS):
            async for _ in self.chunks:
                await anyio.lowlevel.checkpoint()


class Aiohttp(AsyncResponse):
    @staticmethod
    async def open_body(response: Any) -> AsyncIterator[bytes]:
        content = response.content
        if content.at_eof():  # The client has read it all already.
            yield await response.read()
            return
        try:
            while chunk := await content.readany():
                yield chunk
        except Exception:
            # aiohttp raises for a broken connection ahead of the bytes that came before the break.
            for chunk in tuple(getattr(content, "_buffer", ())):
                yield chunk
            raise

    @staticmethod
    async def release(response: Any) -> None:
        response.release()  # It closes the connection unless the body is at its end.

    async def drain(self) -> None:
        import asyncio

        async with asyncio.timeout(DRAIN_SECONDS):
            async for _ in self.chunks:
                await asyncio.sleep(0)
